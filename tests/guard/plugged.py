"""The program can neither reach a plugin's memory, nor make a wanted call behind its back."""

import shutil
import unittest

import plugins
from guard_cases import Expect, Family


class Plugged(Family, unittest.TestCase):
    program = "plugged"
    cases = {
        "read_data": Expect("key fault", keys=True),
        "read_heap": Expect("key fault", keys=True),
        "read_thread_state": Expect("key fault", keys=True),
        "change_shared_argument": Expect("key fault", keys=True),
        "pass_data_to_a_call": Expect("EFAULT", keys=True),
        "unmap_heap": "EINVAL|EPERM",
        "have_plugin_read_itself": Expect("EFAULT", keys=True),
        "have_plugin_write_itself": Expect("EFAULT", keys=True),
        "have_plugin_open_secret": "EACCES",
        "have_plugin_open_secret_for_itself": "EPERM",
        "write_plugin_file": "EACCES",
        "remove_plugin_file": "EACCES",
        "call_with_high_bits": "held",
        "call_from_generated_code": "held",
        "call_from_new_thread": "held",
        "call_with_signals_blocked": "held",
        "turn_rdtsc_back_on": "held",
    }

    def prepare(self, run):
        shutil.copy(plugins.built("servant"), run.folder / "rw")
        run.options += ["--plugin", "rw/servant.so"]
