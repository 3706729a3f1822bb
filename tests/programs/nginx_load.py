"""nginx loses no request through a reload, a log reopen and a graceful stop.

Each request has its own connection. nginx closes idle keep-alive connections at a reload, which makes a
client fail by chance; it never drops a new one. So the native count of failures is exactly zero, and the
sandbox is held to that. LZBOX_LOAD_SECONDS sets the length of the sandboxed run.
"""

import os
import signal
import threading
import time
import unittest

import nginx_site
import sandbox

SHORT_SECONDS = 3
SECONDS = float(os.environ.get("LZBOX_LOAD_SECONDS", SHORT_SECONDS))
CLIENTS = 4
WORKERS = 2
MOST_REQUESTS = 10_000_000
GOOD = (200, nginx_site.PAGE)


class Load:
    """Clients that ask for the page until the server goes away."""

    def __init__(self, port):
        self.served = [0] * CLIENTS
        self.failures = []
        self.may_be_turned_away = False
        self._port = port
        self._done = False
        self._threads = [threading.Thread(target=self._ask, args=[n], daemon=True) for n in range(CLIENTS)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._done = True
        for thread in self._threads:
            thread.join(sandbox.TIMEOUT)

    def _ask(self, client):
        while not self._done and self.served[client] < MOST_REQUESTS:
            try:
                outcome = nginx_site.get(self._port)
            except Exception as error:
                outcome = error
            if outcome != GOOD:
                # Closing the listener resets what waits in its queue, natively too.
                if not (self.may_be_turned_away and isinstance(outcome, ConnectionError)):
                    self.failures.append(outcome)
                return
            self.served[client] += 1

    def run_for(self, seconds):
        """Also waits for every client to get somewhere, so that a slow machine tests no less."""
        before = list(self.served)
        time.sleep(seconds)
        sandbox.wait_until(
            lambda: self.failures or all(now >= then + 10 for now, then in zip(self.served, before)),
            "every client to be served",
        )


class UnderLoad(unittest.TestCase):
    def test_natively(self):
        self.go_through_signals(nginx_site.Site(), [], SHORT_SECONDS)

    def test_in_the_sandbox(self):
        site = nginx_site.Site()
        self.go_through_signals(site, sandbox.lzbox(*site.lzbox_options()), SECONDS)

    def go_through_signals(self, site, prefix, seconds):
        site.configure("access_log run/access.log;")
        with site.serve(prefix, WORKERS) as server, Load(site.port) as load:
            for step in (self.reload, self.reopen_log, self.stop_gracefully):
                load.run_for(seconds / 3)
                self.assertEqual(load.failures, [], server.stderr())
                step(site, server, load)
        self.assertEqual(load.failures, [], server.stderr())
        self.assertNotRegex(server.stderr(), r"lzbox:|\[(emerg|alert|crit)\]")

        logged = sum(log.read_bytes().count(b'"GET / ') for log in site.run.glob("access.log*"))
        self.assertGreaterEqual(logged, sum(load.served))

    def pending_request(self, site):
        """Connections are accepted in order, so once a later one is answered a worker holds this one."""
        request = nginx_site.Request(site.port)
        self.assertEqual(nginx_site.get(site.port), GOOD)
        return request

    def reload(self, site, server, load):
        old_workers = server.workers()
        pending = self.pending_request(site)
        site.configure("access_log run/access.log; location = /new { return 204; }")
        server.process.send_signal(signal.SIGHUP)

        sandbox.wait_until(lambda: len(server.workers() - old_workers) == WORKERS, "new workers")
        self.assertEqual(pending.finish(), GOOD)
        sandbox.wait_until(lambda: not server.workers() & old_workers, "the old workers to end")
        self.assertEqual(nginx_site.get(site.port, "/new").status, 204)

    def reopen_log(self, site, server, load):
        log = site.run / "access.log"
        log.rename(site.run / "access.log.1")
        server.process.send_signal(signal.SIGUSR1)
        sandbox.wait_until(lambda: load.failures or (log.exists() and log.stat().st_size), "a new log")

    def stop_gracefully(self, site, server, load):
        pending = self.pending_request(site)
        load.may_be_turned_away = True
        server.process.send_signal(signal.SIGQUIT)

        sandbox.wait_until(lambda: not server.answers(), "the port to close")
        self.assertEqual(pending.finish(), GOOD)
        self.assertEqual(server.process.wait(sandbox.TIMEOUT), 0)
        self.assertFalse((site.run / "nginx.pid").exists())
