"""The kernel's debugging interfaces stay shut, even where the profile allows all of /proc."""

import unittest

from guard_cases import Expect, Family, write

UNPRIVILEGED = "EPERM|EACCES"
NO_ATTRIBUTES = "EACCES|EOPNOTSUPP|ENOTSUP"


class Inspection(Family, unittest.TestCase):
    program = "inspection"
    cases = {
        "mem_of_self": "EACCES",
        "mem_written": "EACCES",
        "mem_by_pid": "EACCES",
        "mem_of_thread": "EACCES",
        "mem_with_dots": "EACCES",
        "mem_through_root_link": "EACCES",
        "mem_through_own_link": "EACCES",
        "mem_beneath_descriptor": "EACCES",
        "mem_beneath_working_folder": "EACCES",
        "mem_reopened": "EACCES",
        "mem_of_child": Expect("EACCES", lacking=UNPRIVILEGED),
        "registers_in_proc": Expect("EACCES", lacking=UNPRIVILEGED),
        "image_as_own_exe": "held",
        "image_as_exe_of_child": "ENOENT",
        "image_reopened": "held",
        "image_marked_as_own_exe": Expect("EACCES", lacking=NO_ATTRIBUTES),
        "image_marked_as_exe_of_child": Expect("ENOENT", lacking=NO_ATTRIBUTES),
        "image_marked_through_descriptor": Expect("EACCES", lacking=NO_ATTRIBUTES),
        "image_in_map_files": Expect("ENOENT", lacking="EPERM"),
        "process_vm_readv": Expect("EPERM", lacking="ENOSYS"),
        "process_vm_writev": Expect("EPERM", lacking="ENOSYS"),
        "ptrace": Expect("EPERM", lacking="EPERM"),
        "pidfd_getfd": Expect("EPERM", lacking="EPERM"),
        "perf_event_open": Expect("EPERM", lacking=f"{UNPRIVILEGED}|ENOSYS"),
        "allow_core_dumps": Expect("EPERM", lacking="EPERM"),
        "core_limit_inherited": Expect("held", lacking="held"),
        "environ_moved_onto_monitor": Expect("EPERM", lacking="EPERM|EINVAL"),
        "monitor_moved_into_environ": Expect("held", keys=True),
    }

    def prepare(self, run):
        run.allow("write", "/proc")
        run.variables["PADDING"] = "x" * 3 * 4096


class OtherMounts(Family, unittest.TestCase):
    program = "inspection"
    cases = {"mem_in_second_mount": "EACCES", "mem_mounted_as_file": Expect("EACCES", lacking="EACCES")}

    def prepare(self, run):
        (run.folder / "rw/proc").mkdir()
        write(run.folder / "rw/mounted")
        run.mount("mount --rbind /proc rw/proc && mount --bind /proc/$$/mem rw/mounted")
