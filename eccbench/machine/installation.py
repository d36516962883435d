"""Installs CUDA 12 where the driver or a card cannot use CUDA 13, which comes with the package.

NVIDIA's wheels of CUDA 12 have no nvcc, so the compiler comes from conda-forge. Nothing here
needs root, and nothing is written outside the Python environment but pip's own cache.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from eccbench import toolkit
from eccbench.backends import driver
from eccbench.child_process import module_command
from eccbench.errors import EccbenchError

_BINDINGS = "cuda-bindings==12.9.11"
_INSTALLER = "py-rattler==0.30.0"
# CUDA 13's disassembler does not read sm_70.
_PACKAGES = ("cuda-version=12.9", "cuda-nvcc-impl=12.9.86", "cuda-cuobjdump", "cuda-nvdisasm")
_OFFLINE = "For a node with no network, see docs/clusters.md."


class Needs(NamedTuple):
    """What is still to be installed."""

    toolkit: bool
    bindings: bool


def _installed() -> list[Path]:
    return [folder for folder in toolkit.cuda12_folders() if folder.is_dir()]


def _reason_for_cuda12() -> str | None:
    """Returns None if CUDA 13 fits the driver and every GPU. Raises NoGpuError without a GPU."""
    cards = driver.describe_all()
    if (version := driver.cuda_version())[0] < 13:
        return "The driver is for CUDA {}.{}.".format(*version)
    only_cuda12 = range(toolkit.OLDEST_ARCHITECTURE, toolkit.OLDEST_OF_CUDA13)
    for card in cards:
        if toolkit.architecture_number(card.target) in only_cuda12:
            return f"CUDA 13 cannot compile for the {card.name} ({card.target})."
    return None


def needs_of_machine(*, asked_for: bool) -> Needs:
    """A toolkit in CUDA_HOME stays in use, unless the user asks for CUDA 12."""
    installed, newer_bindings = bool(_installed()), driver.bindings_major() >= 13
    # What was set up stays: other machines may share the installation.
    if asked_for or installed:
        return Needs(toolkit=not installed, bindings=newer_bindings)
    try:
        reason = _reason_for_cuda12()
    except driver.NoGpuError:
        reason = None
    if not reason:
        return Needs(toolkit=False, bindings=False)
    if toolkit.is_from_cuda_home():
        return Needs(toolkit=False, bindings=not driver.bindings_can_time())
    print(reason, file=sys.stderr)
    return Needs(toolkit=True, bindings=newer_bindings)


def _pip_install(requirement: str) -> None:
    print(f"Installing {requirement}.", file=sys.stderr)
    if subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", requirement]).returncode:
        raise EccbenchError(f"pip could not install {requirement}. The cause is above. {_OFFLINE}")


def from_conda_forge(packages: Sequence[str], prefix: Path, cache: Path) -> None:
    command = module_command("eccbench.machine.conda_forge", str(prefix), str(cache), *packages)
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    if done.returncode < 0:
        raise EccbenchError(
            f"The installer for conda-forge was stopped by signal {-done.returncode}. "
            f"{done.stderr}".strip()
        )
    if done.returncode:
        cause = done.stderr.strip()
        raise EccbenchError(f"Installing from conda-forge failed: {cause}\n{_OFFLINE}")


def _install_toolkit() -> None:
    """The folder appears only when it is complete. Its programs use relative paths."""
    if not find_spec("rattler"):
        _pip_install(_INSTALLER)
    first, *others = toolkit.cuda12_folders()
    folder = first if os.access(sys.prefix, os.W_OK) or not others else others[0]
    print(f"Installing CUDA 12.9 from conda-forge into {folder}.", file=sys.stderr)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as work:
        from_conda_forge(_PACKAGES, prefix := Path(work, "prefix"), Path(work))
        prefix.rename(folder)


def set_up(cuda: int | None) -> None:
    """`cuda` is 12 or 13, or None for what this machine needs. A second call downloads nothing."""
    if cuda == 13:
        # The bindings of CUDA 12 work with every driver, so they stay.
        for folder in _installed():
            shutil.rmtree(folder)
        return
    needs = needs_of_machine(asked_for=cuda == 12)
    if needs.toolkit:
        _install_toolkit()
    if needs.bindings:
        _pip_install(_BINDINGS)
