"""coreutils, which between them use most of the path calls."""

import unconfined


class Coreutils(unconfined.SameAsNative):
    def expect_script(self, script, ending, **options):
        self.expect_same(["sh", "-ec", script], ending, **options)

    def test_copy_move_and_remove_a_tree(self):
        script = """
            mkdir -p a/b/c
            echo text >a/b/file
            ln a/b/file a/hard
            ln -s b/file a/soft
            mkfifo a/fifo
            install -m 640 a/soft a/installed
            truncate -s 3 a/installed
            touch -h -d 2001-02-03 a/* a/b/*
            cp -a a copy
            mv copy moved
            chmod -R go= moved
            stat -c '%N %A %h %y' moved/* moved/b/*
            realpath --relative-to=. moved/soft
            rm -r a moved
            ls -a
        """
        for as_user in (False, True):
            with self.subTest(as_user=as_user):
                self.expect_script(script, "moved/b/file\n.\n..\n", as_user=as_user)

    def test_filters(self):
        script = """
            seq 20000 >numbers
            sort -r --parallel=2 -S 100K -T . numbers | sha256sum
            split -n 2 numbers && cat xaa xab | dd bs=1k status=none | wc -l
        """
        self.expect_script(script, "20000\n")

    def test_error_messages(self):
        script = "! cat missing; ! mkdir .; ! rmdir ..; ! ln -s a .; ! ls /dev/null/x; echo end"
        self.expect_script(f"exec 2>&1; {script}", "Not a directory\nend\n")

    def test_identity_and_environment(self):
        self.expect_script("id; uname -sm; nproc; nice nice; umask; env -i A=b env", "A=b\n")

    def test_timeout_kills_its_child(self):
        self.expect_same(["timeout", "0.1", "sleep", "1000"], "", status=124)

    def test_sees_only_its_own_descriptors(self):
        self.expect_same(["ls", "/proc/self/fd"], "0\n1\n2\n3\n")
