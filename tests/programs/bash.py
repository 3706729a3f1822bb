"""bash: pipelines, redirections, jobs and traps."""

import unconfined


class Bash(unconfined.SameAsNative):
    def expect_script(self, script, ending, **options):
        self.expect_same(["bash", "-c", script], ending, **options)

    def test_pipeline(self):
        script = "seq 5000 | grep 7 | sort -rn | tr 7 x | tail -n 2; echo ${PIPESTATUS[*]}"
        self.expect_script(script, "1x\nx\n0 0 0 0 0\n", paths=unconfined.PATHS)

    def test_pipeline_as_an_ordinary_user(self):
        self.expect_script("echo text | tee file | cat - file", "text\ntext\n", as_user=True)

    def test_writer_dies_of_sigpipe(self):
        self.expect_script("yes | head -n 1; echo ${PIPESTATUS[*]}", "y\n141 0\n")

    def test_standard_input(self):
        self.expect_script("read -r word; cat; echo $word", "second\nfirst\n", input="first\nsecond\n")

    def test_redirections(self):
        script = """
            exec 7>file; echo one >&7; exec 7>&-
            cat <<<two >>file
            echo three >/dev/stderr
            diff <(cat file) <(printf 'one\\ntwo\\n') && echo "$(<file)"
        """
        self.expect_script(script, "one\ntwo\n")

    def test_many_subshells(self):
        self.expect_script("for i in {1..40}; do n=$(echo $((n + i))); done; echo $n", "820\n")

    def test_jobs_and_traps(self):
        script = """
            trap 'echo caught' USR1
            trap 'echo leaving' EXIT
            kill -USR1 $$
            (exit 3) & wait $!; echo $?
            coproc cat; echo ping >&${COPROC[1]}; read -r reply <&${COPROC[0]}; echo $reply
            cat=$COPROC_PID; kill $cat; wait $cat; exit $?
        """
        self.expect_script(script, "caught\n3\nping\nleaving\n", status=143)

    def test_commands_that_cannot_run(self):
        script = """
            echo 'echo no first line' >script
            ./missing; echo $?; ./script; echo $?
            chmod +x script; ./script
        """
        self.expect_script(script, "127\n126\nno first line\n")
