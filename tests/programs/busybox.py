"""Static busybox: it has no ld.so and no symbols, and runs its applets through /proc/self/exe."""

from pathlib import Path

import sandbox
import unconfined


class Busybox(unconfined.SameAsNative):
    def setUp(self):
        self.busybox = sandbox.require_program("busybox")
        if b"/ld-linux" in Path(self.busybox).read_bytes()[:4096]:
            self.skipTest("busybox is not static; run scripts/install-packages test")

    def expect_script(self, script, ending, **options):
        # With no PATH, only its own applets can run.
        self.expect_same([self.busybox, "sh", "-ec", f"PATH=/nonexistent; {script}"], ending, **options)

    def test_pipeline(self):
        script = "seq 100 | awk '{n += $1} END {print n}' | gzip | gunzip"
        self.expect_script(script, "5050\n", paths=unconfined.PATHS)

    def test_files(self):
        script = """
            mkdir -p a/b; for i in $(seq 30); do echo $i >a/b/$i; done; ln -s b/30 a/link
            tar cf archive a; rm -r a; tar xf archive
            find a | sort | md5sum; cat a/link
        """
        self.expect_script(script, "30\n", as_user=True)

    def test_knows_its_own_file(self):
        self.expect_same([self.busybox, "readlink", "/proc/self/exe"], "/busybox\n")

    def test_exit_status(self):
        self.expect_script("trap 'echo caught; exit 9' TERM; kill $$", "caught\n", status=9)
