"""POSIX message queues have no path, and Landlock knows them only through a mount of their file system."""

import os

import namespaces
import probe

OPEN = "ctypes.CDLL(None).mq_open(b'/queue', os.O_CREAT | os.O_RDWR, 0o600, None) >= 0"


def setUpModule():
    namespaces.enter()
    namespaces.empty("/dev")
    os.mknod("/dev/null", 0o20666, os.makedev(1, 3))
    os.mkdir("/dev/mqueue")
    namespaces.mount("mqueue", "/dev/mqueue")


class MessageQueues(probe.Case):
    def test_a_write_rule_that_covers_their_folder_allows_them(self):
        for folder in "/dev/mqueue", "/dev", "/":
            with self.subTest(folder):
                self.assert_outcomes({OPEN: True}, "--write", folder)

    def test_an_error_of_the_kernels_own_gets_no_message(self):
        for folder in "/dev/mqueue", "/":
            with self.subTest(folder):
                self.assert_outcomes({OPEN.replace("/queue", "/bad/name"): False}, "--write", folder)
                self.assertEqual(self.stderr, "")

    def test_landlock_denies_them_otherwise(self):
        self.assert_outcomes({OPEN: False})
