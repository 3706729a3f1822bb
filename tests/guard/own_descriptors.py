"""No thread can replace a descriptor of the monitor's, or have a call use one in place of a closed number."""

import resource
import unittest

import firing
import sandbox
import stress

ROOM = 8192  # the monitor's numbers lie below such a limit, where the program can name them


class OwnDescriptors(unittest.TestCase):
    def race(self, way, tries=8000):
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        if hard < ROOM:
            self.skipTest("the hard limit on descriptors is too low to name the monitor's")
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
        folder, work = sandbox.temp_folder(), sandbox.temp_folder()
        profile, secret = stress.profile(folder, write=[work]), stress.secret_in(folder)
        command = [sandbox.helper("own_descriptors"), way, stress.scaled(tries, 500), secret]
        result = sandbox.run(sandbox.lzbox("--quiet", "--profile", profile, "--", *command), cwd=work)
        self.assertEqual(result.returncode, 0, result.stderr)
        counts = stress.counts(result.stdout)
        self.assertEqual(counts["hit"], 0)
        return counts["made"] / command[2]

    @firing.without("monitor/core/pin.c", "            turn_take(task_self(), TURN_PROGRAM);\n", "")
    def test_while_it_is_new(self):
        self.assertEqual(self.race("low"), 1)

    @firing.without("monitor/core/pin.c", "pin->fd == pin->last ? find(pin, PIN_OWN, 0) : NULL", "NULL")
    def test_at_its_high_number(self):
        self.assertEqual(self.race("high"), 1)

    @firing.without("monitor/calls/descriptor.c", "own = pins_first_own(from, last);", "own = (int64_t)last + 1;")
    def test_by_closing_a_range(self):
        self.assertEqual(self.race("range"), 1)

    @firing.without("monitor/core/pin.c", "AS_MONITOR(SYS_fcntl, fd, F_GETFD) >= 0", "true")
    def test_by_naming_a_closed_number(self):
        self.assertEqual(self.race("closed", 100_000), 0)
