"""lighttpd, which links libnettle, serves a file and runs a CGI script."""

import signal

import nginx_site
import sandbox
import servers
import unconfined

sandbox.require_real_processor()

CONFIGURATION = """
server.bind = "127.0.0.1"
server.port = {port}
server.document-root = "{folder}"
server.upload-dirs = ("{folder}")
server.modules = ("mod_cgi")
cgi.assign = (".sh" => "/bin/sh")
"""
CONTENT = bytes(range(256)) * 1024


class Lighttpd(unconfined.SameAsNative):
    def life(self, prefix):
        folder, port = sandbox.temp_folder(), sandbox.free_port()
        (folder / "conf").write_text(CONFIGURATION.format(port=port, folder=folder))
        (folder / "file").write_bytes(CONTENT)
        (folder / "echo.sh").write_text('printf "Content-Type: text/plain\\n\\n%s" "$QUERY_STRING"')
        command = [*prefix, sandbox.require_program("lighttpd"), "-D", "-f", "conf"]
        # After SIGTERM its status depends on whether a connection was still closing.
        with servers.running(command, folder, lambda: servers.accepts(port), signal.SIGINT):
            scripts = [nginx_site.get(port, f"/echo.sh?{n}") for n in range(12)]
            intact = nginx_site.get(port, "/file") == (200, CONTENT)
            return intact, nginx_site.get(port, "/no").status, scripts

    def test_serves_files_and_scripts(self):
        self.expect_both(self.life, (True, 404, [(200, b"%d" % n) for n in range(12)]))
