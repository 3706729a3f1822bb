"""Under a real profile, a path leads where it does natively, or fails as it does."""

import unittest

import sandbox

TABLE = (sandbox.SOURCE / "tests/helpers/programs/sources/path_table.py").read_text()
PLAIN = "include: base\nfiles:\n  write: ${CWD}\n  read: /\n  exec: [/usr, '${CWD}']\n"
VIRTUAL = PLAIN + "  deny: '**/*.key'\n  hide_metadata: true\n  redirect: {/no/such: /dev/null}\n"
PROFILES = {"plain": PLAIN, "virtual": VIRTUAL}


class PathResolution(unittest.TestCase):
    def run_in_new_folder(self, command, as_user):
        folder = sandbox.temp_folder()
        if as_user:
            sandbox.give_to_user(folder)
        result = sandbox.run(command, cwd=folder, as_user=as_user)
        sandbox.run(["rm", "-rf", *folder.iterdir()])  # Python cannot remove a very deep tree
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout.replace(str(folder), "FOLDER").splitlines()

    def compare(self, *command, options=(), as_user=True):
        native = self.run_in_new_folder(command, as_user)
        self.assertTrue(native)
        for name, text in PROFILES.items():
            with self.subTest(name):
                profile = sandbox.write_profile(sandbox.temp_folder(), text)
                confined = self.run_in_new_folder(sandbox.lzbox("--profile", profile, *options, *command), as_user)
                self.assertEqual([pair for pair in zip(native, confined, strict=True) if pair[0] != pair[1]][:8], [])

    def compare_table(self, table, **options):
        self.compare("/usr/bin/python3", "-IS", "-c", TABLE, table, **options)

    def test_openat2_with_each_limit(self):
        self.compare_table("limits")

    def test_calls_past_path_max(self):
        self.compare_table("deep")

    def test_below_a_folder_that_cannot_be_searched(self):
        self.compare_table("closed")

    def test_the_order_of_errors(self):
        self.compare_table("bad_arguments")

    def test_tools_on_a_tree_past_path_max(self):
        levels = "/".join(["long" * 50] * 45)
        self.compare("sh", "-ec", f"mkdir -p t/{levels}; find t | wc; chmod -R go= t; rm -rf t; ls -A")

    def test_the_running_program_through_a_rename_and_an_unlink(self):
        script = """import os, sys
def look():
    print(os.readlink('/proc/self/exe'), len(open('/proc/self/exe', 'rb').read()), flush=True)
look(); os.rename('copy', 'moved'); look(); os.unlink('moved'); look()
os.execv('/proc/self/exe', ['/usr/bin/python3', '-c', 'import os; print("again"); os.stat("/proc/self/exe")'])"""
        self.compare("sh", "-ec", 'cp /usr/bin/python3 copy; exec ./copy -IS -c "$0"', script)

    def require_root(self):
        if not sandbox.IS_ROOT:
            self.skipTest("chroot needs root")

    def test_calls_after_a_chroot(self):
        self.require_root()
        self.compare_table("in_root", options=["--capability", "sys_chroot"], as_user=False)

    def test_a_chroot_lasts_across_exec_and_a_change_of_user(self):
        self.require_root()
        busybox = sandbox.require_program("busybox")
        inside = "/busybox cat /../name; pwd; cd /bin; /busybox realpath ../name; /busybox stat -c %s /name"
        script = f"chmod 700 .; mkdir -p j/bin; echo jail >j/name; cp {busybox} j; "
        script += f"/usr/sbin/chroot --userspec 65534:65534 j /busybox sh -c '{inside}'"
        self.compare("sh", "-ec", script, options=["--capability", "all"], as_user=False)
