"""Starts another Python process that sees this same eccbench, installed or not."""

import os
import sys
from pathlib import Path

from eccbench.files import PACKAGE


def module_command(module: str, *arguments: str) -> list[str]:
    """The command that runs a module. It works from any folder."""
    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    entries = dict.fromkeys([PACKAGE.parent, *(Path(entry).resolve() for entry in inherited)])
    path = os.pathsep.join(map(str, entries))
    # env takes a path with "=" for one more variable, unless another program stands before it.
    python = ["nice", "-n", "0", sys.executable] if "=" in sys.executable else [sys.executable]
    return ["env", f"PYTHONPATH={path}", *python, "-P", "-m", module, *arguments]
