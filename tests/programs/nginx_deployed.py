"""nginx is confined inside a container's seccomp filter, and without Landlock. Both are played by an outer filter."""

import errno
import re
import unittest

import nginx_site
import outer_filter
import sandbox

TABLE = (sandbox.SOURCE / "abi/syscalls.def").read_text()
NUMBERS = {name: int(number) for number, name in re.findall(r"^[A-Z_]+\((\d+), (\w+)", TABLE, re.MULTILINE)}

# What container engines commonly keep from a process that has no capability. Some allow a few of these.
FORBIDDEN = """
    acct add_key bpf chroot clock_settime delete_module fanotify_init finit_module fsconfig fsmount fsopen fspick
    get_mempolicy init_module io_uring_enter io_uring_register io_uring_setup ioperm iopl kcmp kexec_file_load
    kexec_load keyctl mbind migrate_pages mount mount_setattr move_mount move_pages open_by_handle_at open_tree
    perf_event_open pidfd_getfd pivot_root process_madvise process_vm_readv process_vm_writev ptrace quotactl reboot
    request_key set_mempolicy setdomainname sethostname setns settimeofday swapoff swapon syslog umount2 unshare
    userfaultfd vhangup vmsplice
""".split()
# clone3 hides its flags from a filter. The others are newer than many profiles.
UNKNOWN = ["clone3", *(name for name, number in NUMBERS.items() if number > NUMBERS["futex_waitv"])]


def answering(error, names):
    return [step for name in names for step in outer_filter.lacking(NUMBERS[name], action=outer_filter.ERRNO | error)]


CONTAINER = answering(errno.EPERM, FORBIDDEN) + answering(errno.ENOSYS, UNKNOWN)
NO_LANDLOCK = answering(errno.ENOSYS, ["landlock_create_ruleset"])


class Deployed(unittest.TestCase):
    def expect_confined(self, machine, profile=""):
        """The ordinary user has no capability."""
        site = nginx_site.Site()
        site.write("conf/profile.yaml", site.profile.read_bytes() + profile.encode())
        (site.www / "leak").symlink_to(site.write("private/secret", b"secret"))
        with site.serve(sandbox.lzbox(*site.lzbox_options()), preexec_fn=outer_filter.installer(machine)) as server:
            self.assertEqual(nginx_site.get(server.port), (200, nginx_site.PAGE))
            self.assertEqual(nginx_site.get(server.port, "/leak").status, 403)
            self.assertRegex(server.stderr(), r"\Alzbox: denied read \S+/private/secret ")

    def test_in_a_container(self):
        self.expect_confined(CONTAINER)

    def test_in_a_container_without_landlock(self):
        self.expect_confined(CONTAINER + NO_LANDLOCK, "landlock: false\nsignal_outside: true\n")

    def test_threads_and_children_start_in_a_container(self):
        script = "import subprocess, threading; threading.Thread(target=subprocess.run, args=[['echo', 'ran']]).start()"
        command = sandbox.lzbox("--exec", "/usr/bin", "/usr/bin/python3", "-Ic", script)
        result = sandbox.run(command, as_user=True, preexec_fn=outer_filter.installer(CONTAINER))
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "ran\n", ""))
