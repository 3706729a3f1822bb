"""The shipped profile cargo: a build with a dependency that has a build script."""

import hashlib
import json
import os
from pathlib import Path

import workshop

MANIFEST = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
BUILD = """fn main() {{
    println!("cargo:rerun-if-changed={probe}");
    assert!(std::process::Command::new("{probe}").status().unwrap().success());
}}"""
CONFIGURATION = '[source.crates-io]\nreplace-with = "local"\n[source.local]\nregistry = "sparse+{}/"\n'


class Cargo(workshop.Case):
    PROFILE = "cargo"

    def test_build(self):
        self.use("cargo")
        version = self.cargo_of_the_caller()
        if version < (1, 68):
            self.skipTest("cargo before 1.68 cannot fetch an index over plain HTTP")
        files = {"Cargo.toml": MANIFEST.format("greeting"), "build.rs": BUILD.format(probe=self.probe), ".env": ""}
        crate = workshop.tarred("greeting-1.0.0", {**files, "src/lib.rs": 'pub const WORD: &str = "hello";'})
        entry = dict(name="greeting", vers="1.0.0", deps=[], features={}, cksum=hashlib.sha256(crate).hexdigest())
        index = {"config.json": json.dumps({"dl": self.url}), "gr/ee/greeting": json.dumps(entry)}
        workshop.write(self.served, {**index, "greeting/1.0.0/download": crate})
        workshop.write(self.home, {".cargo/config.toml": CONFIGURATION.format(self.url)})
        manifest = MANIFEST.format("app") + '[dependencies]\ngreeting = "1"\n'
        workshop.write(
            self.project, {"Cargo.toml": manifest, "src/main.rs": 'fn main() { print!("{}", greeting::WORD) }'}
        )

        self.assertEqual(self.job("cargo", "run"), "hello")
        self.probe.touch()
        self.assert_contained("cargo", "build", "--offline")

    def cargo_of_the_caller(self):
        """Lets the test's home folder use the caller's rustup, if there is one. Returns cargo's version."""
        self.environment["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
        installed = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"), "bin")
        if (installed / "rustup").exists():
            programs = self.home / ".cargo/bin"
            (programs / "rustup").write_bytes((installed / "rustup").read_bytes())
            (programs / "rustup").chmod(0o755)
            for name in "cargo", "rustc":
                (programs / name).symlink_to("rustup")
            self.environment["PATH"] = f"{programs}:{os.defpath}"
        return tuple(map(int, self.natively("cargo", "--version").split()[1].split(".")[:2]))
