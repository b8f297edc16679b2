"""Running one of our modules as a new program, since a process with threads cannot fork safely."""

import os
import sys


def command(module: str, *arguments: str) -> list[str]:
    """The command line. `-P` keeps files in the current folder from shadowing our imports."""
    return [sys.executable, "-P", "-m", module, *arguments]


def environment() -> dict[str, str]:
    """The environment in which the program finds the same packages as this process."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
