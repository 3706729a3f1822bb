"""No call changes the mappings of the monitor or of a stub."""

import unittest

from guard_cases import Expect, Family


class Mappings(Family, unittest.TestCase):
    program = "mappings"
    cases = {
        "map_over_context": "EPERM",
        "map_over_image": "EPERM",
        "map_over_stub": "EPERM",
        "protect_context": "EPERM",
        "protect_stub": "EPERM",
        "unmap_context": "EPERM",
        "unmap_stub": "EPERM",
        "unmap_from_below": "EPERM",
        "move_away": "EPERM",
        "move_onto": "EPERM",
        "discard": "EPERM",
        "wipe_on_fork": "EPERM",
        "drop_on_fork": "EPERM",
        "put_in_core_dump": "EPERM",
        "seal": Expect("EPERM", lacking="ENOSYS"),
        "give_key_zero": Expect("EPERM", keys=True),
        "take_a_key": Expect("ENOSPC", keys=True),
        "free_the_key": Expect("EINVAL", keys=True),
        "own_page_under_the_key": Expect("EINVAL", keys=True),
        "advise_by_pidfd": Expect("EPERM", lacking="EPERM"),
        "shrink_heap_over": "held",
        "attach_over": "EINVAL",
        "detach": "EINVAL",
        "destroy_ring_over": Expect("ENOSYS", lacking="ENOSYS"),
        "remap_file_pages": "ENOSYS",
        "huge_page_rounded_over": "EPERM",
        "huge_file_rounded_over": "EPERM",
        "huge_page_moved_over": "EPERM",
        "huge_page_shrunk_over": "EPERM",
        "huge_page_moved_second_over": Expect("EPERM", lacking="EFAULT"),
        "huge_segment_moved_over": Expect("EPERM", lacking="EPERM"),
    }
