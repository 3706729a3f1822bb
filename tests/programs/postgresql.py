"""PostgreSQL: initdb, then pgbench against a server, with its shared memory, signals and Unix socket."""

import os
import signal
import unittest
from pathlib import Path

import sandbox
import servers
import unconfined

sandbox.require_real_processor()

BOOKS_BALANCE = """select count(*), sum(delta) = (select sum(abalance) from pgbench_accounts)
    from pgbench_history"""


def programs():
    for initdb in Path("/usr/lib/postgresql").glob("*/bin/initdb"):
        return initdb.parent
    raise unittest.SkipTest("PostgreSQL is not installed; run scripts/install-packages test")


class PostgreSQL(unconfined.SameAsNative):
    def life(self, prefix):
        folder, tools = sandbox.temp_folder(), programs()
        sandbox.give_to_user(folder)

        def run(name, *arguments):
            return servers.client(prefix, [tools / name, *arguments], folder)

        def ready():
            return "ready to accept connections" in (folder / "output").read_text()

        run("initdb", "--no-sync", "--auth=peer", "data")
        server = [*prefix, tools / "postgres", "-D", "data", "-k", folder, "-h", "", "-F"]
        database = ["-h", folder, "postgres"]
        with servers.running(server, folder, ready, signal.SIGINT):
            run("pgbench", "--initialize", *database)
            run("pgbench", "--client=4", "--jobs=2", "--transactions=50", *database)
            return run("psql", "-XAtc", BOOKS_BALANCE, *database)

    def test_every_transaction_is_booked(self):
        self.expect_both(self.life, "200|t\n")


class Learned(unittest.TestCase):
    """LZBOX_TEST_SCALE=50 makes the second load 100,000 transactions."""

    def setUp(self):
        self.folder, self.tools = sandbox.temp_folder(), programs()
        sandbox.give_to_user(self.folder)
        servers.client([], [self.tools / "initdb", "--no-sync", "--auth=peer", "data"], self.folder)

    def run_tool(self, name, *arguments):
        return servers.client([], [self.tools / name, *arguments, "-h", self.folder, "postgres"], self.folder)

    def serving(self, *options):
        server = sandbox.lzbox(*options, self.tools / "postgres", "-D", "data", "-k", self.folder, "-h", "", "-F")
        log = self.folder / "output"
        return servers.running(server, self.folder, lambda: "ready to accept" in log.read_text(), signal.SIGINT)

    def test_a_short_load_teaches_a_profile_for_a_long_one(self):
        with self.serving("--learn", "learned.yaml"):
            self.run_tool("pgbench", "--initialize")
            self.run_tool("pgbench", "--transactions=10")
        text = (self.folder / "learned.yaml").read_text()
        self.assertLess(len(text.splitlines()), 30, text)
        each = 500 * int(os.environ.get("LZBOX_TEST_SCALE", "1"))
        with self.serving("--profile", "./learned.yaml"):
            self.run_tool("pgbench", "--no-vacuum", "--client=4", f"--transactions={each}")
            for statement in [
                "checkpoint",
                "select pg_switch_wal()",
                "create database second",
                "set work_mem = 64; select count(*) from (select * from pgbench_accounts order by filler, abalance) s",
                "drop database second",
            ]:
                self.run_tool("psql", "-Xc", statement)
            self.assertEqual(self.run_tool("psql", "-XAtc", BOOKS_BALANCE), f"{10 + 4 * each}|t\n")
        self.assertNotIn("lzbox:", (self.folder / "output").read_text(), text)
