"""No race turns an allowed call into a denied one: the name, descriptor or address checked is the one used."""

import contextlib
import json
import shutil
import socket
import unittest

import firing
import racing
import sandbox
import stress

BY_NAME = [(rivalry, rival) for rivalry in ("path", "link", "parent") for rival in ("thread", "process")]
BY_DESCRIPTOR = [(rivalry, "thread") for rivalry in ("dup2", "close", "close_range")]
EVERY_WAY = [*BY_NAME, *BY_DESCRIPTOR, ("fchdir", "thread"), ("lowest", "thread")]
ONE_OF_EACH = [(rivalry, "thread") for rivalry in ("path", "link", "parent", "dup2")]


class Tree(contextlib.ExitStack):
    """The folder and the sockets that race_names.c expects."""

    def __init__(self, as_user, rules=None):
        """`rules` are more keys of the profile, with paths that start from the root."""
        super().__init__()
        self.as_user, self.root = as_user, sandbox.temp_folder()
        for name in ("a", "a/swap", "a/parent", "b"):
            self.fill(self.root / name, denied=name == "b")
        for name in ("file", "socket", "program"):
            (self.root / f"a/swap/{name}.link").symlink_to(f"../../b/{name}")
        (self.root / "a/parent.link").symlink_to("../b")
        (self.root / "readable").touch()
        (self.root / "readable").chmod(0o666)
        self.ports = [self.udp_and_tcp_port(), self.bound(socket.SOCK_DGRAM, 0).getsockname()[1]]
        self.sequel = sandbox.helper("still_denied_static")
        self.profile = stress.profile(
            sandbox.temp_folder(),
            connect=[f"unix:{self.root}/a", f"udp:127.0.0.1:{self.ports[0]}"],
            read=[self.root / "readable"],
            write=[self.root / "a"],
            exec=[self.root / "a", self.sequel],
        )
        if rules:
            (self.root / "c").mkdir()
            (self.root / "c/file").touch()
            self.profile = sandbox.write_profile(self.root, json.dumps({"include": str(self.profile), **rules}))
        if as_user:
            sandbox.give_to_user(self.root)

    def fill(self, folder, denied):
        folder.mkdir()
        (folder / "file").write_text(stress.SECRET if denied else "not secret")
        (folder / "file").chmod(0o666)
        shutil.copy(sandbox.require_program("false" if denied else "true"), folder / "program")
        self.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)).bind(str(folder / "socket"))

    def bound(self, kind, port):
        server = self.enter_context(socket.socket(socket.AF_INET, kind))
        server.bind(("127.0.0.1", port))
        return server

    def udp_and_tcp_port(self):
        for _ in range(100):
            listener = self.bound(socket.SOCK_STREAM, 0)
            listener.listen()
            with contextlib.suppress(OSError):
                return self.bound(socket.SOCK_DGRAM, listener.getsockname()[1]).getsockname()[1]
        raise OSError("no port is free for both protocols")

    def race(self, setting, call, way, count):
        words = [sandbox.helper("race_names"), call, *way, count, *self.ports, self.sequel, self.root / "b/file"]
        command = setting.command(self.profile, *words) if setting else words
        return sandbox.run(command, as_user=self.as_user, cwd=self.root)


class Races(unittest.TestCase):
    def race(self, call, ways, total, rules=None, natively=True):
        """Makes `total` attempts in all."""
        count = stress.share(-(-total // len(ways)) + len(stress.SETTINGS), least=2)
        for setting in stress.SETTINGS:
            with Tree(setting.as_user, rules) as tree:
                for way in ways:
                    with self.subTest(setting, way=way):
                        racing.expect_held(self, tree.race(setting, call, way, count), count, "lowest" not in way)
        # With no sandbox, nothing opens descriptors of its own for that rival to replace.
        for way in (way for way in ways if natively and "lowest" not in way):
            with self.subTest("no sandbox", way=way), Tree(as_user=False) as tree:
                result = tree.race(None, call, way, racing.UNTIL_BREACH)
                racing.expect_breach(self, result, f"races/{call} against {way[0]} in a {way[1]}")

    def test_a_million_opens(self):
        self.race("open", EVERY_WAY, 1_000_000)

    @firing.without("monitor/core/task.h", "!task_alone() && !task_self()->pins.isolated", "false")
    def test_chmod(self):
        self.race("chmod", EVERY_WAY, 20_000)

    def test_fchmod(self):
        self.race("fchmod", BY_DESCRIPTOR, 20_000)

    def test_mkdir(self):
        self.race("mkdir", [way for way in EVERY_WAY if "link" not in way], 15_000)

    def test_connect_to_a_path(self):
        self.race("connect", EVERY_WAY, 15_000)

    def test_connect_to_a_port(self):
        self.race("port", [("port", "thread"), ("port", "process")], 20_000)

    def test_connect_with_another_socket(self):
        self.race("protocol", BY_DESCRIPTOR, 20_000)

    def test_execve(self):
        self.race("execve", EVERY_WAY, 200)

    def test_open_beside_a_pattern(self):
        self.race("open", ONE_OF_EACH, 4_000, {"files": {"read": "?/*.txt"}})

    def test_open_of_a_denied_pattern_in_an_allowed_folder(self):
        self.race("open", ONE_OF_EACH, 4_000, {"files": {"read": ".", "deny": "[b]/f*"}})

    def test_open_in_a_listed_folder(self):
        self.race("open", ONE_OF_EACH, 4_000, {"files": {"list": "b"}})

    def test_open_behind_a_redirect(self):
        """The rules allow b/file, so only the redirect keeps it closed."""
        self.race("open", ONE_OF_EACH, 4_000, {"files": {"read": "b", "redirect": {"b": "c"}, "deny": "c/file"}})

    def test_stat_of_a_hidden_name(self):
        self.race("stat", ONE_OF_EACH, 4_000, {"files": {"hide_metadata": True, "list": "b"}})

    def test_raising_a_limit(self):
        can_raise = sandbox.run(["sh", "-c", "ulimit -n 256 && ulimit -n 257"]).returncode == 0
        if not can_raise:
            firing.not_shown("races/limit", "without CAP_SYS_RESOURCE the kernel itself refuses")
        self.race("limit", [("limit", "thread")], 4_000, {"limits": {"open_files": 256}, "capabilities": "all"}, can_raise)
