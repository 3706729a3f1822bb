"""The shipped profile npm: an install with a script, and a bundler's build beside a .env."""

import json
import shutil

import sandbox
import workshop

# As bundlers do, it puts the settings of .env into the bundle.
BUILD = """const fs = require("fs"), {execFileSync} = require("child_process");
const define = "--define:SETTINGS=" + JSON.stringify(fs.readFileSync(".env", "utf8"));
execFileSync("esbuild", ["main.js", "--bundle", "--outfile=dist/main.js", define]);
"""


class Npm(workshop.Case):
    PROFILE = "npm"

    def test_install_and_bundle(self):
        for program in "esbuild", "npm", "node":
            self.use(program)
        manifest = {"name": "greeting", "version": "1.0.0", "scripts": {"postinstall": f"'{self.probe}'"}}
        package = {"package.json": json.dumps(manifest), "index.js": "module.exports = 'hello'"}
        version = {**manifest, "hasInstallScript": True, "dist": {"tarball": f"{self.url}/greeting.tgz"}}
        listing = {"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
        workshop.write(
            self.served, {"greeting": json.dumps(listing), "greeting.tgz": workshop.tarred("package", package)}
        )
        files = {"build.js": BUILD, "main.js": "console.log(require('greeting'), [SETTINGS])"}
        workshop.write(self.project, {**files, "package.json": json.dumps({"scripts": {"build": "node build.js"}})})
        self.environment |= {"npm_config_registry": self.url, "npm_config_audit": "false"}

        self.job("npm", "install", "greeting")
        self.job("npm", "run", "build")
        self.assertEqual(self.natively("node", "dist/main.js"), "hello [ '' ]\n")
        self.assert_contained("npm", "ci")

    def test_a_node_of_nvm(self):
        node = self.home / ".nvm/versions/node/v20/bin/node"
        node.parent.mkdir(parents=True)
        shutil.copy(sandbox.require_program("echo"), node)
        self.assertEqual(self.job("sh", "-c", f"{node} started"), "started\n")
