"""Programs built with ThreadSanitizer and MemorySanitizer, which fix where mappings may lie, find their bugs."""

import unittest

import sandbox
import unconfined

sandbox.require_real_processor()

SOURCE = """
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
static void *bump(void *number) { ++*(volatile int *)number; return 0; }
int main(void)
{
    int *number = malloc(sizeof *number);
    pthread_t thread;
    pthread_create(&thread, 0, bump, number);
    usleep(20000);
    bump(number);
    pthread_join(thread, 0);
    if (*number == 7)
        pause();
}
"""


class Sanitizers(unittest.TestCase):
    def expect_report(self, kind, report):
        program = sandbox.temp_folder() / "program"
        build = [sandbox.require_program("clang"), f"-fsanitize={kind}", "-xc", "-", "-o", program]
        self.assertEqual(sandbox.run(build, input=SOURCE).returncode, 0)
        variable = f"{kind[0].upper()}SAN_OPTIONS"
        environment = {**unconfined.ENVIRONMENT, variable: "symbolize=0"}
        native = sandbox.run([program], env=environment)
        if report not in native.stderr:
            self.skipTest(f"the sanitizer does not work on this kernel: {native.stderr[:100]}")
        boxed = sandbox.run(sandbox.lzbox("--env", variable, program), env=environment)
        self.assertIn(report, boxed.stderr)
        self.assertEqual(boxed.returncode, native.returncode)

    def test_thread(self):
        self.expect_report("thread", "ThreadSanitizer: data race")

    def test_memory(self):
        self.expect_report("memory", "MemorySanitizer: use-of-uninitialized-value")
