"""No spelling, descriptor or new name gives a file more rights than the rules do."""

import contextlib
import os
import shutil
import unittest

from guard_cases import Expect, Family, write

XATTR = Expect("EACCES", lacking="EOPNOTSUPP")


class Paths(Family, unittest.TestCase):
    program = "paths"
    cases = {
        "read_with_no_rule": "EACCES",
        "read_by_openat2": "EACCES",
        "read_denied_file": "EACCES",
        "read_through_dots": "EACCES",
        "read_through_link": "EACCES",
        "read_beneath_linked_folder": "EACCES",
        "read_through_cwd_link": "EACCES",
        "list_with_no_rule": "EACCES",
        "watch_with_no_rule": "EACCES",
        "read_xattr_with_no_rule": XATTR,
        "open_to_write": "EACCES",
        "open_to_truncate": "EACCES",
        "open_to_create": "EACCES",
        "create_through_dangling_link": "EACCES",
        "create_unnamed": Expect("EACCES", lacking="EOPNOTSUPP"),
        "truncate": "EACCES",
        "unlink": "EACCES",
        "mkdir": "EACCES",
        "chmod": "EACCES",
        "chmod_through_link": "EACCES",
        "fchmod": "EACCES",
        "fchown": "EACCES",
        "futimens": "EACCES",
        "setxattr": XATTR,
        "fsetxattr": XATTR,
        "fremovexattr": XATTR,
        "set_inode_flags": Expect("EACCES", lacking="ENOTTY|EOPNOTSUPP"),
        "dev_fd_to_write": "EACCES",
        "dev_fd_to_truncate": "EACCES",
        "dev_fd_to_read": "EACCES",
        "dev_fd_to_read_and_write": "EACCES",
        "dev_fd_to_chmod": "EACCES",
        "beneath_inherited_folder": "EACCES",
        "o_path_reopened": "EACCES",
        "o_path_chowned": "EACCES",
        "o_path_linked": Expect("EXDEV", lacking="ENOENT"),  # before Linux 6.10 it needs a capability
        "o_path_linked_by_name": "EXDEV",
        "execute_readable": "EACCES",
        "execute_as_interpreter": "EACCES",
        "o_path_executed": "EACCES",
        "o_path_executed_by_name": "EACCES",
        "link_gains_read": "EXDEV",
        "link_gains_write": "EXDEV",
        "link_gains_exec": "EXDEV",
        "link_out_of_deny": "EXDEV",
        "rename_gains_write": "EACCES",
        "rename_gains_exec": "EXDEV",
        "rename_out_of_deny": "EACCES",
        "rename_over_readable": "EACCES",
        "exchange_gains_exec": "EXDEV",
        "rename_parent_of_denied": "EXDEV",
        "rename_out_of_denied_pattern": "EXDEV",
        "rename_onto_parent_of_denied": "EXDEV",
        "profile_written": "EACCES",
        "profile_linked": "EXDEV",
        "profile_replaced": "EACCES",
        "profile_removed": "EACCES",
    }

    def prepare(self, run):
        top = run.folder
        for name in self.cases:
            for folder in ("secret", "ro", "rw", "rw/denied"):
                write(top / folder / name)
                if "xattr" in name:
                    with contextlib.suppress(OSError):  # the native run says so
                        os.setxattr(top / folder / name, "user.guard", b"first")
        for name in ("rw/bin/file", "rw/outer/inner/key", "rw/keys/a.key", "rw/prepared/hook"):
            write(top / name)
        (top / "rw/new").mkdir()
        for folder in ("ro", "secret"):
            shutil.copy("/bin/echo", top / folder)
        write(top / "secret/sh", "#!/bin/sh\necho reached\n", 0o755)
        write(top / "bin/script", f"#!{top}/secret/sh\n", 0o755)

        run.allow("exec", "bin", "rw/bin")
        run.allow("deny", "rw/denied", "rw/outer/inner/key", "rw/keys/*.key", "rw/vacant/hook")
        for name, path, flags in (("WRITE_ONLY", "secret/file", os.O_WRONLY), ("FOLDER", "secret", os.O_RDONLY)):
            run.variables[name] = os.open(top / path, flags)
            run.descriptors.append(run.variables[name])
            run.cleanup.callback(os.close, run.variables[name])

    def watch(self, run):
        """Any change to a file, its metadata or its names moves its ctime. Cases may add links to rw/new."""
        scratch = run.folder / "rw/new"
        found = {path: path.lstat() for path in run.folder.rglob("*") if not path.is_relative_to(scratch)}
        return {path: (status.st_ctime_ns, status.st_mode, status.st_size) for path, status in found.items()}
