"""The .NET SDK, which maps its generated code twice, builds and runs a program under a profile."""

import json
import shutil
import unittest
from pathlib import Path

import namespaces
import sandbox

PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
<OutputType>Exe</OutputType><TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
<UseAppHost>false</UseAppHost><NuGetAudit>false</NuGetAudit>
</PropertyGroup></Project>"""
NO_SOURCES = "<configuration><packageSources><clear/></packageSources></configuration>"
PROGRAM = """using System.Linq;
System.Console.WriteLine(Enumerable.Range(1, 3000000).AsParallel().Select(n => (long)n % 1000).Sum());"""


def installation():
    """The folder of `dotnet`, and the one that holds its libraries."""
    if found := shutil.which("dotnet"):
        root = Path(found).resolve().parent
        return root, root.parent
    prefix = Path.home() / ".cache/lzbox/dotnet"
    if not (prefix / "lib/dotnet").exists():
        create = [sandbox.require_program("micromamba"), "create", "-yq", "-p", prefix, "-c", "conda-forge"]
        sandbox.run([*create, "dotnet-sdk", "dotnet-runtime"], timeout=900).check_returncode()
    return prefix / "lib/dotnet", prefix / "lib"


class Dotnet(unittest.TestCase):
    def test_build_and_run(self):
        root, libraries = installation()
        namespaces.enter()
        for sandboxed in False, True:
            home = sandbox.temp_folder()
            (home / "app").mkdir()
            for name, text in {"app.csproj": PROJECT, "nuget.config": NO_SOURCES, "main.cs": PROGRAM}.items():
                (home / "app" / name).write_text(text)
            profile = {
                "version": 1,
                "include": "base",
                # The runtime keeps its named mutexes in /tmp/.dotnet, whatever TMPDIR says.
                "files": {"read": [str(libraries), "/proc", "/sys/fs/cgroup"], "write": [str(home), "/tmp/.dotnet"],
                          "exec": [str(root), "/bin/sh"]},
                "network": {"bind": f"unix:{home}", "connect": f"unix:{home}"},
                "env": {"keep": ["DOTNET_*", "TMPDIR"]},
            }
            path = sandbox.write_profile(sandbox.temp_folder(), json.dumps(profile))
            prefix = sandbox.lzbox("--profile", path, "--") if sandboxed else []
            switches = ("CLI_TELEMETRY_OPTOUT", "NOLOGO", "SYSTEM_GLOBALIZATION_INVARIANT")
            variables = {"HOME": str(home), "TMPDIR": str(home), "PATH": "/usr/bin:/bin"}
            variables |= {f"DOTNET_{name}": "1" for name in switches}
            for words in ["build", "--disable-build-servers", "-o", "out"], ["out/app.dll"]:
                result = sandbox.run([*prefix, root / "dotnet", *words], cwd=home / "app", env=variables)
                self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
            self.assertEqual(result.stdout, "1498500000\n")
