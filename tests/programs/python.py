"""Debian's python3: a large program that is not position-independent, with extension modules."""

import textwrap

import unconfined


class Python(unconfined.SameAsNative):
    def expect_script(self, script, ending, **options):
        self.expect_same(["/usr/bin/python3", "-Ic", textwrap.dedent(script)], ending, **options)

    def test_start_up_and_exit_status(self):
        script = "import sys; print(sys.executable); sys.exit(3)"
        self.expect_script(script, "/usr/bin/python3\n", status=3, paths=unconfined.PATHS)

    def test_extension_modules(self):
        script = """
            import ctypes, decimal, hashlib, os, sqlite3, zlib
            print(hashlib.sha256(zlib.decompress(zlib.compress(b"text"))).hexdigest())
            print(decimal.Decimal(2).sqrt(), ctypes.CDLL(None).getpid() == os.getpid())
            print(*sqlite3.connect("file").execute("create table t as select 42").connection.execute("select * from t"))
        """
        self.expect_script(script, "True\n(42,)\n")

    def test_threads_and_processes(self):
        script = """
            import multiprocessing, subprocess, threading
            threads = [threading.Thread(target=subprocess.run, args=[["echo", "child"]]) for _ in range(3)]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
            with multiprocessing.Pool(2) as pool:
                print(sum(pool.map(abs, range(-100, 0))))
        """
        self.expect_script(script, "child\n" * 3 + "5050\n")

    def test_signals_and_sockets(self):
        script = """
            import signal, socket
            with socket.create_server(("127.0.0.1", 0)) as server:
                client = socket.create_connection(server.getsockname())
                signal.signal(signal.SIGALRM, lambda *_: client.send(b"woken"))
                signal.setitimer(signal.ITIMER_REAL, 0.01)
                print(server.accept()[0].recv(5))
        """
        self.expect_script(script, "b'woken'\n")
