"""The builds under the shipped profiles maven, go and pip that take too long for CI, and ImageMagick."""

import glob
import os
import unittest
from pathlib import Path

import sandbox
import workshop

DEBIAN = Path("/usr/share/maven-repo")
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>example</groupId><artifactId>app</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency>
<groupId>commons-io</groupId><artifactId>commons-io</artifactId><version>debian</version>
</dependency></dependencies></project>"""
GO_TEST = """package app
import ("net/http"; "net/http/httptest"; "testing")
func TestServer(t *testing.T) {
    if _, err := http.Get(httptest.NewServer(http.NotFoundHandler()).URL); err != nil { t.Fatal(err) }
}
"""


class Maven(workshop.Case):
    PROFILE = "maven"

    def test_build(self):
        self.use("mvn")
        plugins = glob.glob(f"{DEBIAN}/org/apache/maven/plugins/maven-compiler-plugin/*/*.jar")
        if not plugins:
            raise unittest.SkipTest("Maven's compiler plugin is not installed; run scripts/install-packages slow")
        goal = f"org.apache.maven.plugins:maven-compiler-plugin:{Path(plugins[0]).parent.name}:compile"
        # Debian's own repository of jars is served from loopback.
        for name in os.listdir(DEBIAN):
            (self.served / name).symlink_to(DEBIAN / name)
        source = "class App { Object reader = org.apache.commons.io.IOUtils.class; }"
        files = {"pom.xml": POM, "src/main/java/App.java": source, "settings.xml": workshop.maven_settings(self.url)}
        workshop.write(self.project, files)

        maven = ["mvn", "-B", "-q", "-s", "settings.xml", goal]
        self.job(*maven)
        (self.project / "target/classes/App.class").unlink()
        self.assert_contained(*maven, "-Dmaven.compiler.fork", f"-Dmaven.compiler.executable={self.probe}")


class Go(workshop.Case):
    PROFILE = "go"

    def test_a_test_with_a_server(self):
        self.use("go")
        self.environment["GOROOT"] = self.natively("go", "env", "GOROOT").strip()
        workshop.write(self.project, {"go.mod": "module app\ngo 1.19\n", "app_test.go": GO_TEST})
        self.assertRegex(self.job("go", "test"), "^PASS")


class Pip(workshop.Case):
    PROFILE = "pip"

    def test_a_venv_with_its_own_pip_builds_in_isolation(self):
        for wheel in Path("/usr/share/python-wheels").glob("setuptools-*.whl"):
            workshop.write(self.served, {f"setuptools/{wheel.name}": wheel.read_bytes()})
        for wheel in Path("/usr/share/python-wheels").glob("wheel-*.whl"):
            workshop.write(self.served, {f"wheel/{wheel.name}": wheel.read_bytes()})
        if not (self.served / "wheel").exists():
            raise unittest.SkipTest("python3-wheel-whl is not installed; run scripts/install-packages slow")
        package = {"pyproject.toml": '[project]\nname = "plain"\nversion = "1"\n', "plain.py": "print('imported')"}
        workshop.write(self.served, {"plain/plain-1.tar.gz": workshop.tarred("plain-1", package)})
        self.job("python3", "-m", "venv", ".venv")
        self.job(".venv/bin/pip", "install", "--index-url", self.url, "plain")
        self.assertEqual(self.job(".venv/bin/python", "-c", "import plain"), "imported\n")


class ImageMagick(unittest.TestCase):
    def test_its_policy_holds_under_base(self):
        command = [sandbox.require_program("convert-im6"), "-list", "policy"]
        native, confined = sandbox.run(command), sandbox.run(sandbox.lzbox(*command))
        self.assertIn("/etc/ImageMagick-6/policy.xml", native.stdout)
        self.assertEqual((confined.stdout, confined.stderr), (native.stdout, ""))
