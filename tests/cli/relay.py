"""Where lzbox stays as a parent, it stands between the caller and the program, and neither can tell."""

import contextlib
import os
import pty
import signal
import subprocess

import probe
import sandbox

# Real-time signals queue, so one that came twice would be counted twice. SIGRTMAX is delivered last.
COUNTER = """
import signal
wanted = {signal.SIGINT, signal.SIGRTMIN, signal.SIGRTMAX}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while (number := signal.sigwait(wanted)) != signal.SIGRTMAX:
    print(int(number), flush=True)
"""


class Relay(probe.Case):
    @contextlib.contextmanager
    def started(self, script, prefix=(), **options):
        command = [*prefix, *self.command("--trace=reboot", "--trace-file", "trace", "/usr/bin/python3", "-I", "-c", script)]
        with sandbox.start(command, cwd=self.folder, stdout=subprocess.PIPE, text=True, **options) as process:
            self.assertEqual(process.stdout.readline(), "ready\n")
            yield process

    def test_the_wait_status_is_the_programs(self):
        for script, status in [("exit 0", 0), ("exit 7", 7), ("kill -TERM $$", -15), ("kill -KILL $$", -9)]:
            with self.subTest(script):
                result = self.lzbox("--trace=reboot", "--trace-file", "trace", "sh", "-c", script)
                self.assertEqual((result.returncode, result.stderr), (status, ""))

    def test_a_signal_arrives_once(self):
        for send in os.kill, os.killpg:
            with self.subTest(send), self.started(COUNTER) as process:
                send(process.pid, signal.SIGRTMIN)
                process.send_signal(signal.SIGRTMAX)
                self.assertEqual(process.stdout.read(), f"{int(signal.SIGRTMIN)}\n")

    def test_ctrl_c_arrives_once(self):
        master, terminal = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, terminal)
        adopt = ["/bin/sh", "-c", f'exec "$@" <{os.ttyname(terminal)}', "sh"]
        with self.started(COUNTER, adopt) as process:
            os.write(master, b"\x03")
            self.assertEqual(process.stdout.readline(), "2\n")
            process.send_signal(signal.SIGRTMAX)
            self.assertEqual(process.stdout.read(), "")

    def test_a_stop_is_mirrored(self):
        script = "import os, sys; print('ready', flush=True); os.kill(os.getpid(), int(sys.argv[1])); print('on')"
        for number in signal.SIGSTOP, signal.SIGTSTP:
            # A group in this session, since SIGTSTP does not stop an orphaned one.
            command = self.command("--trace=reboot", "--trace-file", "trace", "/usr/bin/python3", "-I", "-c", script, int(number))
            options = dict(cwd=self.folder, stdout=subprocess.PIPE, process_group=0)
            with self.subTest(number), subprocess.Popen(command, **options) as process:
                status = os.waitpid(process.pid, os.WUNTRACED)[1]
                process.send_signal(signal.SIGCONT)
                self.assertEqual((os.WIFSTOPPED(status), os.WSTOPSIG(status)), (True, number))
                self.assertEqual((process.stdout.read(), process.wait()), (b"ready\non\n", 0))

    def test_killing_lzbox_kills_the_program(self):
        with self.started(COUNTER) as process:
            process.kill()
            self.assertEqual(process.stdout.read(), "")

    def test_a_pipe_closes_when_the_program_closes_it(self):
        script = "import os; os.write(1, b'ready\\n'); os.close(1); os.read(0, 1)"
        with self.started(script, stdin=subprocess.PIPE) as process:
            self.assertEqual((process.stdout.read(), process.poll()), ("", None))
