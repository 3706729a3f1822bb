"""Calls and options that would get around the monitor are refused, also for root with every capability."""

import os
import unittest

from guard_cases import Expect, Family

PRIVILEGED = Expect("EPERM", lacking="EPERM")
NAMESPACE = Expect("EPERM", lacking="EPERM|EINVAL|ENOSPC")
OPTIONAL = Expect("ENOSYS", lacking="ENOSYS|EPERM")
# Without 32-bit support in the kernel, `int 0x80` is a fault.
ONLY_32_BIT = Expect("ENOSYS|fault", lacking="fault")
TYPING = Expect("EPERM", lacking="EIO")


class Calls(Family, unittest.TestCase):
    program = "calls"
    cases = {
        "int_0x80": ONLY_32_BIT,
        "x32_number": OPTIONAL,
        "high_bits_in_number": "EACCES",
        "rseq": OPTIONAL,
        "io_uring": OPTIONAL,
        "asynchronous_io": OPTIONAL,
        "userfaultfd": OPTIONAL,
        "userfaultfd_device": Expect("ENOTTY|EACCES|ENOENT", lacking="EACCES|ENOENT"),
        "bpf": Expect("EPERM", lacking="EPERM|ENOSYS"),
        "vmsplice": "ENOSYS",
        "modify_ldt": OPTIONAL,
        "set_thread_area": ONLY_32_BIT,
        "second_vdso": Expect("EINVAL", lacking="EINVAL"),
        "dispatch_off": "EINVAL",
        "dispatch_off_with_high_bits": "EINVAL",
        "mount": "EPERM",
        "open_tree": "EPERM",
        "pivot_root": PRIVILEGED,
        "setns": "EPERM",
        "open_by_handle_at": PRIVILEGED,
        "user_namespace": NAMESPACE,
        "mount_namespace": NAMESPACE,
        "namespace_by_clone": NAMESPACE,
        "namespace_by_clone3": NAMESPACE,
        "device_node": PRIVILEGED,
        "descriptors_shared_without_memory": "EPERM",
        "type_into_terminal": TYPING,
        "type_with_high_bits": TYPING,
    }

    def prepare(self, run):
        run.allow("read", "/dev/userfaultfd")
        master, terminal = os.openpty()
        for end in (master, terminal):
            run.cleanup.callback(os.close, end)
        run.descriptors.append(terminal)
        run.variables["TERMINAL"] = terminal
