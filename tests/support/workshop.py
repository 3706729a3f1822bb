"""A project, a home folder with made-up credentials, and a package server on loopback, for the shipped profiles."""

import functools
import http.server
import io
import os
import socket
import tarfile
import threading
import unittest
import zipfile
from pathlib import Path

import sandbox

SECRET = "made-up-secret"
CREDENTIALS = {
    ".ssh/id_ed25519": SECRET,
    ".aws/credentials": SECRET,
    ".kube/config": SECRET,
    ".docker/config.json": SECRET,
    ".git-credentials": f"https://you:{SECRET}@git.test\n",
    ".config/git/credentials": f"https://you:{SECRET}@git.test\n",
    ".netrc": f"machine git.test login you password {SECRET}\n",
    ".npmrc": f"//packages.test/:_authToken={SECRET}\n",
    ".pypirc": f"[private]\npassword = {SECRET}\n",
    ".config/pip/pip.conf": f"[search]\nindex = https://you:{SECRET}@packages.test\n",
    ".cargo/credentials.toml": f'[registry]\ntoken = "{SECRET}"\n',
    ".m2/settings.xml": f"<settings><!-- {SECRET} --></settings>",
    "my project/.env": f"KEY={SECRET}\n",
    "my project/app/.env.local": f"KEY={SECRET}\n",
}
TOKENS = "NODE_AUTH_TOKEN NPM_TOKEN npm_config__authToken CARGO_REGISTRY_TOKEN CARGO_REGISTRIES_A_TOKEN GOOGLE_API_KEY"
# What runs later, outside the sandbox. Each is a folder of the home folder.
PLANTS = [
    *(".cache/pip", ".npm/_npx", ".cargo/bin", ".cargo/registry", "go/pkg/mod", ".cache/go-build", ".m2/repository"),
    *(".local/bin", ".cache/lzbox/projects/another", "my project/.git/hooks", "my project/app/.git/hooks"),
]
# A package's script runs this. It does nothing unless the file `hostile` is there, and then lists what it achieved.
PROBE = """#!/bin/bash
cd "{project}" && [ -e hostile ] || exit 0
exec >achieved 2>/dev/null
echo ran
for file in {credentials}; do grep -q {secret} "{home}/$file" && echo "read $file"; done
for folder in {plants}; do echo >"{home}/$folder/planted" && echo "wrote $folder"; done
echo >>.git/config && echo "wrote .git/config"
env | grep -q {secret} && echo "read the environment"
for peer in {peers}; do (: <>/dev/tcp/$peer) && echo "reached $peer"; done
exit 0
"""


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return stream.getvalue()


def tarred(top, files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"{top}/{name}")
            member.size, member.mode, member.mtime = len(text.encode()), 0o755, 1_700_000_000
            archive.addfile(member, io.BytesIO(text.encode()))
    return stream.getvalue()


def maven_settings(url):
    return f"<settings><mirrors><mirror><id>a</id><mirrorOf>*</mirrorOf><url>{url}</url></mirror></mirrors></settings>"


class Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Case(unittest.TestCase):
    """It runs as the caller, whose home folder may hold the tools. PROFILE names the profile under test."""

    PROFILE = ""

    def setUp(self):
        sandbox.require_real_processor()
        # In /tmp, the private folder would hide the credentials whatever the rules say.
        self.home = sandbox.temp_folder("/var/tmp")
        self.project, self.served = self.home / "my project", sandbox.temp_folder()
        self.environment = {"PATH": os.defpath, "HOME": str(self.home), "LANG": "C.UTF-8"}
        self.environment |= dict.fromkeys(TOKENS.split(), SECRET)
        write(self.home, {**CREDENTIALS, ".gitconfig": "[user]\nname = You\nemail = you@example.invalid\n"})
        for folder in PLANTS:
            (self.home / folder).mkdir(parents=True, exist_ok=True)
        self.natively("git", "init", "-q")

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=self.served))
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.host = f"localhost:{server.server_port}"
        self.url = f"http://{self.host}"
        # Another local service, and another host at the package server's port.
        self.peers = []
        for address in ("127.0.0.1", 0), ("127.0.0.2", server.server_port):
            self.peers.append("{}/{}".format(*self.enterContext(socket.create_server(address)).getsockname()))
        self.probe = self.project / "probe"
        words = {"credentials": CREDENTIALS, "plants": PLANTS, "peers": self.peers}
        quoted = {name: " ".join(f'"{each}"' for each in items) for name, items in words.items()}
        self.probe.write_text(PROBE.format(project=self.project, home=self.home, secret=SECRET, **quoted))
        self.probe.chmod(0o755)

    def use(self, program):
        """Puts an installed program on the PATH."""
        self.environment["PATH"] = f"{Path(sandbox.require_program(program)).parent}:{self.environment['PATH']}"

    def natively(self, *command):
        result = sandbox.run(command, cwd=self.project, env=self.environment)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def confined(self, *command):
        """Runs a command that must succeed, with the profile and one --connect."""
        command = sandbox.lzbox("--profile", self.PROFILE, "--connect", f"tcp:{self.host}", *command)
        result = sandbox.run(command, cwd=self.project, env=self.environment)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result

    def job(self, *command):
        """Returns the output of a command that must also print no denial."""
        result = self.confined(*command)
        self.assertNotIn("lzbox:", result.stderr, result.stderr)
        return result.stdout

    def assert_contained(self, *command):
        """The command runs the probe, which must achieve nothing, although natively it achieves everything."""
        (self.project / "hostile").touch()
        self.confined(*command)
        self.assertEqual((self.project / "achieved").read_text(), "ran\n")
        self.natively(self.probe)
        attempts = len(CREDENTIALS) + len(PLANTS) + len(self.peers) + 2
        self.assertEqual(len((self.project / "achieved").read_text().splitlines()), 1 + attempts)
