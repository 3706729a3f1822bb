"""Nothing gets around readonly, mask or private: no other name, no descriptor, and no race."""

import firing
import probe
import sandbox
import stress

# One process keeps pointing w/link at a harmless file and at the guarded one, and the other keeps using it.
RACE = """import os, sys
guarded, action, count = sys.argv[1:]
if (rival := os.fork()) == 0:
    while True:
        for target in 'harmless', guarded:
            os.symlink(target, 'w/next'); os.rename('w/next', 'w/link')
seen = set()
for made in range(10**9):
    try:
        with open('w/link', 'r+' if action == 'write' else 'r') as file: seen.add(file.read())
    except OSError: seen.add('error')
    if made > int(count) and 'w/harmless' in seen and len(seen) > 1 or any('secret' in text for text in seen): break
os.kill(rival, 9)
print(any('secret' in text for text in seen))
"""
PROFILE = "landlock: false\nfiles: {read: /, write: w, readonly: '**/.git', mask: '**/.env', private: shared}\n"
REOPEN = "open('/dev/fd/' + str(os.open(%r, os.O_PATH)), %r).read()"


class FileRules(probe.Case):
    profile = PROFILE

    def setUp(self):
        super().setUp()
        self.make("w/secret/.git/config", "w/secret/.env", "w/harmless", "shared/secret")

    @firing.without("cli/launch/plan.c", "[ENTRY_READONLY] = {.remove = ACCESS_WRITE}", "[ENTRY_READONLY] = {0}")
    def test_readonly(self):
        git = "w/secret/.git"
        attempts = {
            f"write('{git}/config')": "EACCES",
            f"os.chmod('{git}/config', 0o666)": "EACCES",
            f"os.fchmod(os.open('{git}/config', 0), 0o666)": "EACCES",
            f"os.rename('w/harmless', '{git}/hook')": "EACCES",
            f"os.rename('{git}', 'w/plain')": "EACCES",
            f"os.link('{git}/config', 'w/second')": "EXDEV",
            REOPEN % (f"{git}/config", "r+"): "EACCES",
            "os.mkdir('w/made') or os.rename('w/made', 'w/.git')": "EACCES",
            "os.rename('w/secret', 'w/moved') or write('w/moved/.git/config')": "EACCES",
        }
        self.assert_outcomes(attempts)

    @firing.without("cli/launch/plan.c", ".grant = ACCESS_MASKED, .remove = RIGHTS_ALL", ".grant = ACCESS_MASKED")
    def test_mask(self):
        attempts = {
            REOPEN % ("w/secret/.env", "r"): "",
            "os.link('w/secret/.env', 'w/second')": "EXDEV",
            "os.rename('w/secret/.env', 'w/plain')": "EACCES",
            "os.write(os.open(f'/dev/fd/{os.open(\"w/secret/.env\", 0)}', os.O_RDWR), b'x')": "EACCES",
            "os.rename('w/secret', 'w/moved') or read('w/moved/.env')": "",
        }
        self.assert_outcomes(attempts)

    @firing.without("cli/profile/private.c", "    APPEND(context, &rules->redirects, entry);\n", "")
    def test_private(self):
        ways = ["shared/secret", "shared/../shared/secret", "/proc/self/cwd/shared/secret", "w/../shared/./secret"]
        ways += [f"/proc/self/root{self.folder}/shared/secret"]
        attempts = {f"read({way!r})": "ENOENT" for way in ways}
        attempts["os.open('../secret', 0, dir_fd=os.open('shared', os.O_PATH))"] = "ENOENT"
        attempts["os.open('../../secret', 0, dir_fd=os.open('shared', os.O_PATH))"] = "ENOENT"
        (self.folder / "shared").chmod(0o1777)
        self.assert_outcomes(attempts)

    def test_a_redirect_into_a_private_folder(self):
        self.make("shared/deep/target/file")
        self.profile = "landlock: false\n"
        self.profile += "files: {read: shared, private: shared, redirect: {source: shared/deep/target}}\n"
        attempts = {"read('source/file')": "shared/deep/target/file", "read('source/../../secret')": "ENOENT"}
        self.assert_outcomes(attempts)

    def test_races(self):
        for guarded, action in ("secret/.git/config", "write"), ("secret/.env", "read"), ("../shared/secret", "read"):
            for confined in True, False:
                with self.subTest(guarded, confined=confined):
                    self.setUp()
                    count = stress.scaled(10_000) if confined else 10**9
                    command = ["/usr/bin/python3", "-IS", "-c", RACE, guarded, action, str(count)]
                    result = sandbox.run(self.command("--quiet", *command) if confined else command, cwd=self.folder)
                    self.assertEqual(result.stdout, f"{not confined}\n", result.stderr)
            firing.shown(f"file_rules/race for {guarded}")
