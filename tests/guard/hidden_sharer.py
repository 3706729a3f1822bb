"""A live process that shares the monitor's memory is not taken for dead, even if /proc hides it."""

import unittest

import firing
import namespaces
import sandbox


class HiddenSharer(unittest.TestCase):
    @firing.without(
        "monitor/core/task.c",
        "AS_MONITOR(SYS_futex, &owner, FUTEX_TRYLOCK_PI_PRIVATE) == -ESRCH",
        "AS_MONITOR(SYS_get_robust_list, owner, &(uint64_t){0}, &(uint64_t){0}) < 0",
    )
    def test_a_stopped_one_keeps_what_it_holds(self):
        namespaces.enter()
        namespaces.mount("proc", "/proc", options=b"hidepid=invisible")
        result = sandbox.run(sandbox.lzbox("--", sandbox.helper("stopped_sharer"), 10), as_user=True)
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    @firing.without("monitor/calls/clone.c", "(flags & CLONE_THREAD) != 0 && self->pool.guest", "false")
    def test_it_starts_no_thread_that_could_outlive_it(self):
        """The monitor would stop counting the process as one that shares its memory, though the thread still does."""
        helper = sandbox.helper("thread_in_sharer")
        self.assertEqual(sandbox.run([helper]).returncode, 1)
        self.assertEqual(sandbox.run(sandbox.lzbox("--", helper)).returncode, 0)
