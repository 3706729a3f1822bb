"""PostgreSQL: initdb, then pgbench against a server, with its shared memory, signals and Unix socket."""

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
