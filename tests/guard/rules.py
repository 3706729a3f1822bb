"""Patterns, `list`, `redirect`, `hide_metadata`, `syscalls`, `limits` and `on_violation` hold without Landlock."""

import resource
import unittest

from guard_cases import Family, write

# A process that SIGSYS kills would leave a core file.
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def each(outcome, prefix, names):
    return {f"{prefix}_{name}".rstrip("_"): outcome for name in names}


class Patterns(Family, unittest.TestCase):
    program = "rules"
    cases = {
        **each("EACCES", "glob", ["near_miss", "star_crosses_no_slash", "left_by_dots", "match_is_a_link"]),
        **each("EACCES", "denied_pattern", ["", "respelt", "from_its_folder", "through_link", "created", "renamed"]),
        "denied_pattern_linked": "EXDEV",
        **each("EACCES", "listed", ["file_read", "subfolder_listed", "folder_filled", "folder_changed"]),
    }

    def prepare(self, run):
        for name in "a.html.bak", "deep/a.html", "folder.html/file":
            write(run.folder / "pages" / name)
        for name in "rw/deep/er/a.key", "rw/deep/er/b.key", "listed/file", "listed/sub/file":
            write(run.folder / name)
        (run.folder / "pages/link.html").symlink_to("a.html.bak")
        run.allow("read", "pages/*.html")
        run.allow("deny", "rw/**/*.key")
        run.allow("list", "listed")


class Redirect(Family, unittest.TestCase):
    program = "rules"
    cases = {
        **each("held", "redirect", ["by_name", "respelt", "from_its_folder", "through_link", "through_cwd_link"]),
        **each("EACCES", "redirect", ["written", "target_neighbour"]),
    }

    def prepare(self, run):
        write(run.folder / "ro/source", "original")
        write(run.folder / "targets/target")
        write(run.folder / "targets/neighbour")
        run.profile["files"]["redirect"] = {str(run.folder / "ro/source"): str(run.folder / "targets/target")}


class HiddenMetadata(Family, unittest.TestCase):
    program = "rules"
    cases = {
        **each("EACCES", "hidden_stat", ["", "from_above", "through_link", "on_the_way"]),
        **each("EACCES", "hidden", "lstat statx access readlink statfs listxattr chdir o_path openat2".split()),
    }

    def prepare(self, run):
        write(run.folder / "hidden/file")
        (run.folder / "hidden/link").symlink_to("file")
        run.profile["files"]["hide_metadata"] = True
        run.allow("list", "secret/file")  # the frame resolves this name


class CallsAndLimits(Family, unittest.TestCase):
    program = "rules"
    cases = {
        **each("EPERM", "denied", ["free_call", "mediated_call"]),
        "denied_call_in_thread": "held",
        "denied_call_with_high_bits": "EPERM|ENOSYS",
        **each("EPERM", "limit_raised", ["", "by_pid", "with_high_bits"]),
        "limit_passed": "EINVAL",
    }

    def prepare(self, run):
        run.profile.update(syscalls={"deny": ["sched_yield", "mkdirat"]}, limits={"open_files": 64})


class Kill(Family, unittest.TestCase):
    program = "rules"
    cases = each("SIGSYS", "kill", ["handled", "ignored", "blocked", "in_thread"])

    def prepare(self, run):
        run.profile["on_violation"] = "kill"
