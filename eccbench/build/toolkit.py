"""Finds the compilers and NVIDIA's other programs."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Collection
from functools import cache
from pathlib import Path

from eccbench.errors import EccbenchError


def _search_path() -> str:
    """CUDA_HOME, then PATH, then NVIDIA's wheels."""
    home = [f"{folder}/bin"] if (folder := os.environ.get("CUDA_HOME")) else []
    wheels = [str(Path(entry, "nvidia", "cu13", "bin")) for entry in sys.path]
    return os.pathsep.join([*home, *os.get_exec_path(), *wheels])


def find(program: str) -> str | None:
    return shutil.which(program, path=_search_path())


def require(program: str) -> str:
    if found := find(program):
        return found
    remedy = (
        "Install it with the system's package manager."
        if program == "g++"
        else "Set CUDA_HOME to a CUDA toolkit, or install eccbench with its dependencies."
    )
    raise EccbenchError(f"{program} was not found. {remedy}")


def run(
    program: str, *arguments: str | Path, without: Collection[str] = ()
) -> subprocess.CompletedProcess[str]:
    """Runs one of them so that it finds its helpers, with both output streams in `stdout`.

    `without` names the variables that it must not see.
    """
    variables = {name: value for name, value in os.environ.items() if name not in without}
    return subprocess.run(
        [require(program), *arguments],
        env=variables | {"PATH": _search_path(), "LC_ALL": "C"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )


@cache
def version(program: str) -> str:
    """Such as "nvcc 13.0.88"."""
    output = run(program, "--version").stdout
    if found := re.search(r"\d+(\.\d+){2,}", output):
        return f"{program} {found[0]}"
    raise EccbenchError(f"{require(program)} does not run: {output.strip()}")


@cache
def architectures() -> list[str]:
    return re.findall(r"sm_\d+", run("nvcc", "--list-gpu-code").stdout)


def require_architecture(target: str, card: str) -> None:
    if target not in architectures():
        old = int(target.removeprefix("sm_")) < 75
        raise EccbenchError(
            f"{version('nvcc')} cannot compile for the {card} ({target}). Set CUDA_HOME to "
            + (
                "a CUDA 12 toolkit, such as conda-forge's cuda-nvcc 12.9."
                if old
                else "a newer one."
            )
        )
