"""Once its hot sites are rewritten, nginx serves without a SIGSYS. strace counts them from outside."""

import unittest

import nginx_site
import sandbox

# A site is rewritten after 8 trapped calls.
WARM_UP = 32
REQUESTS = 100


class SteadyState(unittest.TestCase):
    def count_traps(self, *options):
        site = nginx_site.Site()
        site.configure("access_log run/access.log;")
        trace = site.run / "trace"
        # As the parent, strace needs no privilege; attaching to a running worker may.
        strace = [sandbox.require_program("strace"), "-f", "-o", trace, "--trace=none", "--signal=SIGSYS"]

        def traps_after(requests):
            """strace writes its line before it lets the worker go on, so none is late."""
            for _ in range(requests):
                self.assertEqual(nginx_site.get(site.port), (200, nginx_site.PAGE))
            return trace.read_text().count("--- SIGSYS ")

        with site.serve(strace + sandbox.lzbox(*site.lzbox_options(), *options)):
            before = traps_after(WARM_UP)
            return traps_after(REQUESTS) - before

    def test_no_request_traps(self):
        self.assertEqual(self.count_traps(), 0)

    def test_no_request_traps_when_every_call_is_intercepted(self):
        self.assertEqual(self.count_traps("--intercept", "all"), 0)

    def test_every_request_traps_without_rewriting(self):
        self.assertGreaterEqual(self.count_traps("--rewrite", "off"), REQUESTS)
