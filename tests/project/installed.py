"""What `cmake --install` and the Debian package put down works with the source and build folders out of sight."""

import os
import re
import unittest

import namespaces
import nginx_site
import sandbox

FILES = [
    "bin/lzbox",
    "bin/lzbox-cc",
    "bin/lzbox-c++",
    "share/man/man1/lzbox.1",
    "share/man/man5/lzbox-profile.5",
    "share/bash-completion/completions/lzbox",
    "share/lzbox/profile.schema.json",
    "share/lzbox/gdb.py",
    "share/doc/lzbox/LICENSE",
    "share/doc/lzbox/NOTICE",
    *(f"share/lzbox/profiles/{path.name}" for path in sandbox.SOURCE.glob("profiles/*.yaml")),
    *(f"include/lzbox/{path.name}" for path in sandbox.SOURCE.glob("include/lzbox/*.h")),
    *(f"share/lzbox/plugins/{path.name}" for path in sandbox.SOURCE.glob("plugins/*.[ch]")),
]
FREESTANDING = "-O2 -shared -fPIC -nostdlib -fno-stack-protector -mgeneral-regs-only".split()
DOMAIN = """
#include <lzbox/domain_library.h>
long secret_size(void) { size_t size = 0; lz_domain_secret("key", &size); return size; }
"""
CALLER = """
#include <lzbox/domain.h>
int main(void) { return lz_domain_call(lz_domain_find("mine", "secret_size"), 0, 0, 0, 0); }
"""


def must(*command, **options):
    result = sandbox.run(command, **options)
    if result.returncode != 0:
        raise AssertionError(f"{command} ended with {result.returncode}: {result.stdout}{result.stderr}")
    return result.stdout


def setUpModule():
    sandbox.require_real_processor()
    namespaces.enter()


class Installed:
    """Mixed into a TestCase whose `install` fills a folder and returns the prefix."""

    @classmethod
    def setUpClass(cls):
        cls.prefix = cls.install(sandbox.temp_folder())
        cls.lzbox = [cls.prefix / "bin/lzbox", *sandbox.OPTIONS]

    def setUp(self):
        self.site, self.folder = nginx_site.Site(), sandbox.temp_folder()
        self.addCleanup(self.site.close)
        self.enterContext(namespaces.hidden(sandbox.BUILD))
        self.enterContext(namespaces.hidden(sandbox.SOURCE))
        self.assertEqual(os.listdir(sandbox.SOURCE), [])

    def test_the_files_are_in_their_usual_places(self):
        self.assertEqual([name for name in FILES if not (self.prefix / name).is_file()], [])

    def test_it_confines_nginx(self):
        (self.site.www / "leak").symlink_to(self.site.write("private/secret", b"secret"))
        with self.site.serve([*self.lzbox, *self.site.lzbox_options()]) as server:
            self.assertEqual(nginx_site.get(server.port), (200, nginx_site.PAGE))
            self.assertEqual(nginx_site.get(server.port, "/leak").status, 403)

    def test_it_builds_a_plugin_with_a_libc(self):
        plugin = self.folder / "mine.so"
        must(self.prefix / "bin/lzbox-cc", "-o", plugin, self.prefix / "share/lzbox/plugins/example.c")
        self.expect_example_plugin(plugin)

    def compile(self, output, *words, source=None):
        must("cc", "-I", self.prefix / "include", "-o", self.folder / output, "-x", "c", *words, input=source)
        return self.folder / output

    def expect_example_plugin(self, plugin):
        result = sandbox.run([*self.lzbox, "--plugin", plugin, "cat", "/missing"], cwd=self.folder)
        self.assertIn("/missing: error 2", result.stderr)

    def test_it_loads_a_shipped_plugin(self):
        self.expect_example_plugin("example")

    def test_a_plugin_builds_against_its_headers(self):
        source = self.prefix / "share/lzbox/plugins/example.c"
        self.expect_example_plugin(self.compile("mine.so", *FREESTANDING, source))

    def test_a_domain_builds_against_its_headers(self):
        self.compile("mine.so", *FREESTANDING, "-", source=DOMAIN)
        caller = self.compile("caller", "-", source=CALLER)
        (self.folder / "key").write_text("seven!!")
        text = "include: base\ndomains: {mine: {library: ./mine.so, secrets: {key: ./key}}}\n"
        if not sandbox.KEYS:
            self.skipTest("it builds, but a domain needs protection keys to run")
        result = sandbox.run([*self.lzbox, "--profile", sandbox.write_profile(self.folder, text), caller])
        self.assertEqual((result.returncode, result.stderr), (7, ""))


class UnderAPrefix(Installed, unittest.TestCase):
    @staticmethod
    def install(folder):
        must("cmake", "--install", sandbox.BUILD, "--prefix", folder / "any prefix", umask=0o022)
        return folder / "any prefix"


class FromThePackage(Installed, unittest.TestCase):
    @classmethod
    def install(cls, folder):
        sandbox.require_program("dpkg-shlibdeps")
        must("cpack", "-G", "DEB", "--config", sandbox.BUILD / "CPackConfig.cmake", "-B", folder, umask=0o022)
        [cls.package] = folder.glob("*.deb")
        must("dpkg-deb", "--extract", cls.package, folder / "root")
        return folder / "root/usr"

    def test_it_depends_on_just_the_libraries_that_it_loads(self):
        needed = re.findall(r"NEEDED.*\[(lib\w+)\.so\.([\d.]+)\]", must("readelf", "-d", self.lzbox[0]))
        depends = must("dpkg-deb", "--field", self.package, "Depends").split(",")
        self.assertCountEqual([item.split()[0] for item in depends], ["".join(name).lower() for name in needed])
