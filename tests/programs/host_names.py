"""Host-name rules work with the resolver of each runtime, against a DNS server of the test's own."""

import re
import subprocess
import unittest

import compilers
import name_server
import sandbox
import unconfined

sandbox.require_real_processor()

SERVER = name_server.start()
name_server.start_greeter(8080)
RULES = ["--connect", "tcp:api.test:8080", "--connect", "tcp:*.cdn.test:8080"]


class Resolvers(unittest.TestCase):
    def expect_names(self, *command, cwd=None):
        SERVER.zone = {"api.test": ["127.0.1.1"], "edge.test": ["127.0.2.1", "127.0.2.1"], "a.b.cdn.test": "edge.test"}
        SERVER.zone["other.test"] = ["127.0.3.1"]
        SERVER.names.clear()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with sandbox.start(sandbox.lzbox(*RULES, *command), cwd=cwd, text=True, **pipes) as client:

            def greeting(host):
                print(host, file=client.stdin, flush=True)
                return client.stdout.readline().strip()

            self.assertEqual(greeting("api.test"), "127.0.1.1")
            self.assertEqual(greeting("A.b.CDN.test"), "127.0.2.1")
            SERVER.zone["api.test"] = ["127.0.1.2"]
            self.assertEqual(greeting("api.test"), "127.0.1.2")
            self.assertEqual(greeting("other.test"), "failed")
            errors = client.communicate(timeout=sandbox.TIMEOUT)[1]
        self.assertEqual(client.returncode, 0, errors)
        self.assertEqual(SERVER.names, {"api.test", "a.b.cdn.test"})
        self.assertEqual(re.findall(r"denied (?:bind|connect) (\S+)", errors), ["tcp:other.test:*"])
        self.assertIn("--connect 'tcp:other.test:*'", errors)

    def test_glibc(self):
        folder = unconfined.folder_with("greeted.c")
        subprocess.run([sandbox.require_program("cc"), "greeted.c"], cwd=folder, check=True)
        self.expect_names(folder / "a.out")

    def test_musl(self):
        self.expect_names(compilers.musl("sources/greeted.c", "-static"))

    def test_go(self):
        self.expect_names(compilers.go("greeted.go"))

    def test_node(self):
        for resolver in ("getaddrinfo", "c-ares"):
            with self.subTest(resolver):
                node = [sandbox.require_program("node"), "greeted.js", resolver]
                self.expect_names("--profile", "node", *node, cwd=unconfined.folder_with("greeted.js"))

    def test_java(self):
        folder = unconfined.folder_with("Greeted.java")
        subprocess.run([sandbox.require_program("javac"), "Greeted.java"], cwd=folder, check=True)
        java = [sandbox.require_program("java"), "-XX:-UsePerfData", "-cp", folder, "Greeted"]
        self.expect_names("--read", folder, "--read", "/etc/java-*", *java, cwd=folder)
