"""A sandbox with two copies of tests/helpers/guard/domain/vault.c, as the domains `vault` and `other`."""

import json
import shutil

import sandbox
import stress


def folder():
    """It is writable, so that nothing but their being a domain's protects the files in it."""
    made = sandbox.temp_folder()
    shutil.copy(sandbox.helper("vault.so"), made)
    (made / "vault.so").chmod(0o777)
    stress.secret_in(made)
    (made / "empty").touch()
    (made / "link").symlink_to("secret")
    domains = {
        "vault": {"library": "vault.so", "secrets": {"empty": "empty", "key": "secret"}},
        "other": {"library": "vault.so"},
    }
    profile = {"include": "base", "landlock": False, "files": {"write": "."}, "domains": domains}
    sandbox.write_profile(made, json.dumps(profile))
    made.chmod(0o777)
    return made


def command(program, *arguments, options=()):
    """To be run in a `folder()`."""
    return sandbox.lzbox("--quiet", "--profile", "./profile.yaml", *options, "--", sandbox.helper(program), *arguments)
