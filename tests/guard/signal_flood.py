"""A million queued signals reach threads that are making calls: all of them, in order, and as the program."""

import unittest

import firing
import monitor_code
import sandbox
import stress

stress.require_keys()


class SignalFlood(unittest.TestCase):
    @firing.without("sigstack/arrive.c", "    hold(info);\n    signal_state()", "    signal_state()")
    def test_a_million_signals(self):
        folder, count = sandbox.temp_folder(), stress.share(1_000_000)
        profile, secret = stress.profile(folder), stress.secret_in(folder)
        # No subtests: a lost signal shows only after a long wait, and one is enough.
        for setting in stress.SETTINGS:
            helper = sandbox.helper("flooded_static")
            result = setting.run(profile, helper, count, secret, input=monitor_code.as_input([]))
            self.assertEqual(result.returncode, 0, f"{setting}: {result.stderr}")
            seen = stress.counts(result.stdout)
            self.assertGreaterEqual(seen["sent"], count)
            self.assertEqual(seen["handled"], seen["sent"])
