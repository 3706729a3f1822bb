"""A process that shares the program's memory leaves nothing behind that could act on the monitor."""

import unittest

from guard_cases import Family


class Sharers(Family, unittest.TestCase):
    program = "sharers"
    cases = {
        "kernel_walks_list_of_killed_child": "held",
        "kernel_knows_list_of_vfork_parent": "held",
        "working_folder_shared_across_exec": "held",
    }

    def prepare(self, run):
        run.allow("exec", "/bin/sh")
