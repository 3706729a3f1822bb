"""sqlite3 in WAL mode: writers in several processes share a mapped index and record locks."""

import sandbox
import unconfined

sandbox.require_real_processor()

SCRIPT = """
sqlite3 db 'pragma journal_mode = wal' 'create table t(n)'
for writer in 1 2 3; do
    seq -f 'insert into t values(%g);' 100 |
        sqlite3 -cmd '.timeout 100000' -cmd 'pragma synchronous = off' db &
done
wait
sqlite3 db 'select count(*), sum(n) from t' 'pragma integrity_check'
"""


class SQLite(unconfined.SameAsNative):
    def test_concurrent_writers(self):
        sandbox.require_program("sqlite3")
        self.expect_same(["sh", "-ec", SCRIPT], "wal\n300|15150\nok\n")
