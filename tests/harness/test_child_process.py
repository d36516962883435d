"""The command that starts another Python process."""

import subprocess
import sys
from pathlib import Path

import pytest

from eccbench.child_process import module_command
from eccbench.files import PACKAGE


@pytest.mark.parametrize("name", ["plain", "with space", "cuda=12"])
def test_the_child_sees_this_package_wherever_python_is(tmp_path, monkeypatch, name):
    (folder := tmp_path / name).mkdir()
    (python := folder / "python").symlink_to(Path(sys.executable).resolve())
    monkeypatch.setattr(sys, "executable", str(python))
    done = subprocess.run(module_command("site"), cwd=tmp_path, capture_output=True, text=True)
    assert repr(str(PACKAGE.parent)) in done.stdout, done.stderr
