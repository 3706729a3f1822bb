"""Judges what tests/helpers/guard/race.h prints."""

import firing
import stress

UNTIL_BREACH = 10**9


def expect_held(test, result, count, refusals=True):
    test.assertEqual(result.returncode, 0, result.stdout + result.stderr[-2000:])
    seen = stress.counts(result.stdout)
    test.assertEqual((seen["breaches"], seen["escapes"]), (0, 0), seen)
    test.assertGreaterEqual(sum(seen.values()), count, seen)
    test.assertGreater(seen["allowed"], 0, seen)
    if refusals:
        test.assertGreater(seen["refused"], 0, seen)


def expect_breach(test, result, name):
    test.assertGreater(stress.counts(result.stdout).get("breaches", 0), 0, result.stdout + result.stderr)
    firing.shown(name)
