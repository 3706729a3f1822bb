"""Whatever goes through the program's pointers runs under the program's PKRU."""

import unittest

import firing
import sandbox
from guard_cases import Expect, Family

KEY_FAULT = Expect("key fault", keys=True)
BAD_ADDRESS = Expect("EFAULT", keys=True)


class Pointers(Family, unittest.TestCase):
    program = "pointers"
    cases = {
        "load_code": KEY_FAULT,
        "load_data": KEY_FAULT,
        "load_context": KEY_FAULT,
        "store_data": KEY_FAULT,
        "store_context": KEY_FAULT,
        "store_selector": KEY_FAULT,
        "free_call_reads": BAD_ADDRESS,
        "free_call_writes": BAD_ADDRESS,
        "mediated_call_reads": BAD_ADDRESS,
        "mediated_call_writes": BAD_ADDRESS,
        "emulated_call_reads": BAD_ADDRESS,
        "emulated_call_writes": BAD_ADDRESS,
        "link_text_into_monitor": BAD_ADDRESS,
        "path_in_monitor": BAD_ADDRESS,
        "futex_stores": BAD_ADDRESS,
        "futex_compares": BAD_ADDRESS,
        "tid_address": "held",
        "robust_list": "EFAULT",
        "clone_clears_tid": "held",
        "clone_sets_child_tid": Expect("held", keys=True),
        "clone_sets_parent_tid": Expect("held", keys=True),
    }

    if sandbox.KEYS:
        # The stand-ins have no key, so only this shows that the cases aim at the right pages.
        @firing.without("abi/keys.h", "PKRU_PROGRAM 0x55555524", "PKRU_PROGRAM 0x55555500")
        def test_it_is_the_keys_that_hold(self):
            self.expect_held("load_context", "store_selector")
