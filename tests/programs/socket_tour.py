"""Under narrow network rules, what the rules allow works as it does natively, with the same errors."""

import difflib
import unittest

import namespaces
import sandbox

RULES = """
include: base
on_violation: kill
files: {write: .}
network:
  bind: ["udp:127.0.0.1:5000", "udp:0.0.0.0:5353", "tcp:[::]:8000", "unix:."]
  connect: ["udp:127.0.0.1:*", "udp:224.0.0.251:5353", "tcp:127.0.0.1:*", "unix:."]
"""


class SocketTour(unittest.TestCase):
    def test_same_as_native(self):
        namespaces.enter()
        folder = sandbox.temp_folder()
        program = sandbox.helper("socket_tour")
        native = sandbox.run([program], cwd=folder)
        self.assertEqual((native.returncode, native.stderr), (0, ""))
        self.assertNotIn("receive(client, NULL, NULL): EAGAIN", native.stdout)
        for profile in (sandbox.write_profile(folder, RULES), "unconfined"):
            with self.subTest(profile):
                result = sandbox.run(sandbox.lzbox("--profile", profile, program), cwd=folder)
                self.assertEqual((result.returncode, result.stderr), (0, ""))
                difference = difflib.unified_diff(native.stdout.splitlines(), result.stdout.splitlines(), n=1)
                self.assertTrue(result.stdout == native.stdout, "\n".join(difference))

    def test_multiprocessing_finds_its_manager_by_the_name_of_its_socket(self):
        folder = sandbox.temp_folder()
        script = "import multiprocessing as m\nwith m.Manager() as manager: print(manager.list([1, 2]))"
        rules = ["--write", folder, "--bind", f"unix:{folder}", "--connect", f"unix:{folder}"]
        rules += ["--env", f"TMPDIR={folder}"]
        result = sandbox.run(sandbox.lzbox("--profile", "python", *rules, "/usr/bin/python3", "-c", script), cwd=folder)
        self.assertEqual((result.returncode, result.stdout), (0, "[1, 2]\n"), result.stderr)

    def test_names_inside_a_chroot(self):
        if not sandbox.IS_ROOT:
            self.skipTest("chroot needs root")
        script = """
import os, socket
os.chroot(".")
server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
server.bind("/server"), server.listen(), client.bind("/client"), client.connect(server.getsockname())
print(server.getsockname(), client.getpeername(), server.accept()[1])
"""
        folder = sandbox.temp_folder()
        profile = sandbox.write_profile(folder, f"{RULES}capabilities: sys_chroot")
        result = sandbox.run(sandbox.lzbox("--profile", profile, "/usr/bin/python3", "-IS", "-c", script), cwd=folder)
        self.assertEqual(result.stdout, "/server /server /client\n", result.stderr)

    def test_names_in_a_private_folder(self):
        script = "import multiprocessing as m\nwith m.Manager() as manager: print(manager.list([1]), manager.address)"
        rules = ["--private", "/tmp", "--bind", "unix:/tmp", "--connect", "unix:/tmp"]
        result = sandbox.run(sandbox.lzbox("--profile", "python", *rules, "/usr/bin/python3", "-c", script), cwd="/usr")
        self.assertRegex(result.stdout, r"^\[1\] /tmp/pymp-[^/]+/[^/]+\n$", result.stderr)
