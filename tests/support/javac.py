"""Compiles the Java test programs."""

import sandbox
import unconfined

SOURCES = ["BannedConstant.java", "Tour.java"]


def compile_all(prefix=()):
    """The folder of the class files."""
    folder = unconfined.folder_with(*SOURCES)
    command = [*prefix, sandbox.require_program("javac"), *SOURCES]
    result = sandbox.run(command, cwd=folder, env=unconfined.ENVIRONMENT)
    if result.returncode != 0:
        raise AssertionError(f"javac ended with {result.returncode}: {result.stdout}{result.stderr}")
    return folder


def expect_native_classes(test, runs):
    """The code that the JVM generates differs from run to run, and holds banned bytes by chance."""

    def classes(prefix):
        return {path.name: path.read_bytes() for path in compile_all(prefix).glob("*.class")}

    native = classes([])
    test.assertEqual(len(native), len(SOURCES))
    for run in range(runs):
        test.assertEqual(classes(unconfined.prefix()), native, f"run {run}")
