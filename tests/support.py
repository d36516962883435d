"""Helpers that several test files share."""

import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import pytest
import yaml

from eccbench import records
from eccbench.backends.evaluate import evaluate
from eccbench.records.kernels import KERNELS, Invocation, Measurement, Result, add_invocation
from eccbench.records.lab import LAB, LabRecord

# This configuration measures in a second or two on either back end.
TINY = {
    "curves": ["sm2"],
    "batches": [200],
    "shapes": [[32, 1], [64, 2]],
    "chain_steps": 5,
    "min_samples": 2,
    "max_samples": 2,
    "checked_rows": 4,
    "profile": False,
    "experiments": [],
    "architectures": ["sm_90"],
}
needs_headers = pytest.mark.skipif(
    not all(Path("/usr/include", name).exists() for name in ("asio.hpp", "openssl/evp.h"))
    and "CPLUS_INCLUDE_PATH" not in os.environ,
    reason="it needs libasio-dev and libssl-dev",
)
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


@dataclass
class Cli:
    """Runs `eccbench` from `root` as a user would, in `folder`."""

    root: Path
    folder: Path

    def command(self, *arguments):
        return [sys.executable, "-m", "eccbench", *map(str, arguments)]

    def environment(self, **more):
        path = os.pathsep.join(filter(None, [str(self.root), os.environ.get("PYTHONPATH")]))
        return os.environ | {"PYTHONPATH": path} | more

    def __call__(self, *arguments, stdin=b"", env=None, status=0):
        """Asserts the exit status, and that no stack trace was shown."""
        done = subprocess.run(
            self.command(*arguments),
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=self.folder,
            env=self.environment(**(env or {})),
            timeout=600,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stdout + done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self(*arguments, "--format", "json").stdout)

    def config(self, **keys):
        path = self.folder / "config.yaml"
        path.write_text(yaml.safe_dump(TINY | keys))
        return path

    def edit(self, name, old, new):
        edit(self.root / name, old, new)

    def installed_as_wheel(self):
        """Builds a wheel of a private copy, and removes the copy. Gives the unpacked wheel."""
        assert self.root.is_relative_to(self.folder)
        build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", self.root]
        subprocess.run([*build, "--outdir", self.folder], check=True, capture_output=True)
        with zipfile.ZipFile(next(self.folder.glob("*.whl"))) as wheel:
            wheel.extractall(site := self.folder / "site")
        shutil.rmtree(self.root)
        return site


def edit(path, old, new):
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


@contextmanager
def listening(cli, *arguments, **env):
    """Runs an application that listens on any free port. Gives its process and its address."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = cli.command("app", *arguments, "--listen", 0)
    with subprocess.Popen(command, cwd=cli.folder, env=cli.environment(**env), **pipes) as process:
        try:
            said = process.stderr.readline()
            assert said.startswith("Listening on 127.0.0.1:"), said + process.stderr.read()
            yield process, said.split()[-1]
        finally:
            process.kill()


def snakemake_command(cli, *arguments):
    """The command that runs Snakemake with the configuration that `cli.config` wrote."""
    places = ["--directory", cli.folder, "--configfile", cli.folder / "config.yaml"]
    return [sys.executable, "-m", "snakemake", *arguments, *places]


def snakemake(cli, *arguments, status=0, **env):
    """Runs Snakemake, and returns what it printed."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = snakemake_command(cli, *arguments)
    done = subprocess.run(command, cwd=cli.root, env=cli.environment(**env), **pipes)
    assert done.returncode == status, done.stdout
    return done.stdout


def evaluated(entry, backend_name, rows):
    """The output of `eval` for these dictionaries."""
    sink = io.StringIO()
    evaluate(entry, backend_name, io.StringIO("\n".join(map(json.dumps, rows))), sink)
    return [json.loads(line) for line in sink.getvalue().splitlines()]


def matches(entry, *patterns):
    return any(fnmatch(entry.name, pattern) for pattern in patterns)


def from_py_ecc(module):
    """Imports py_ecc without letting it raise the recursion limit past what the stack holds."""
    with patch("sys.setrecursionlimit"):
        return import_module(f"py_ecc.{module}")


def skip_if_left_to_a_gpu(entry, backend_name):
    """Skips, on the host, a slow kernel whose code another kernel also runs.

    The RNS ladder's slower versions run on the paper's curve, and type I also where it has the
    fewest channels and the most.
    """
    slower = matches(entry, "*.rns-type1", "*.rns-*constant", "*.rns-*shared")
    kept = matches(entry, "*.p224.*", "*.p192.rns-type1", "*.p521.rns-type1")
    sizes = ("*.guess-table-1[48]", "pairing.*.eagl-3??", "*.p[23][58]?.rns-shenoy")
    if backend_name == "host" and ((slower and not kept) or matches(entry, *sizes)):
        pytest.skip("it is too slow without a GPU")


def made_up_piece(*entries, gpu="Test GPU", backend="cuda", fingerprint="0", **result):
    """A piece of a record. An entry is (variant, batch, seconds or an error)."""
    device = records.Device(
        backend=backend, name=gpu, target="sm_90", multiprocessors=2, memory_bytes=1, driver="1"
    )
    provenance = records.Provenance(
        time="2000", device=device, compiler="c", eccbench="0", commit=None, configuration={}
    )

    def measurement(variant, batch, outcome):
        names = {"variant": variant, "batch": batch, "fingerprint": fingerprint}
        if isinstance(outcome, str):
            return Measurement(**names, error=outcome)
        fields = {
            "shape": (128, 4),
            "search": {},
            "operations_per_row": 1,
            "samples": [outcome * 0.5, outcome, outcome * 2],
            "end_to_end_samples": [outcome * 4],
            "sm_clock_mhz": [1000],
            "throttled_by": [],
            "device_bytes": 100 * batch,
            "l2_window_bytes": 1,
            "table": None,
            "field": variant.removeprefix("jacobian-"),
            "ranks_fields": variant.startswith("jacobian-"),
            "lanes": 1,
            "general": variant == "sos",
            "fully_reduced": True,
            "rows_checked": 2,
            "compared_with": ["another"],
            "code": None,
        }
        return Measurement(**names, result=Result(**fields | result))

    return Invocation(provenance=provenance, measurements=[measurement(*e) for e in entries])


def store(folder, job, piece):
    path = KERNELS.path(folder, piece.provenance.device, job)
    add_invocation(path, *job.split("."), piece)
    return path


def store_lab(folder, experiment, *points, built_by="rewriter"):
    """A point is (labels, cycles or an error)."""
    provenance = made_up_piece().provenance
    record = LabRecord(
        format=records.FORMAT,
        experiment=experiment,
        provenance=provenance,
        fingerprint="0",
        built_by=built_by,
        sm_clock_mhz=1000,
        throttled_by=[],
        points=[
            {"labels": labels} | ({"error": c} if isinstance(c, str) else {"cycles": (c, c, c)})
            for labels, c in points
        ],
    )
    record.write(LAB.path(folder, provenance.device, experiment))


def store_intervals(folder, operands="reuse cache", built_by="rewriter"):
    cycles = {"IMAD.WIDE.X": 4, "IMAD": 2, "IADD3": 2, "DFMA": 2, "SHFL": 4, "FFMA": 1}
    points = [({"instruction": i, "operands": operands, "warps": 4}, c) for i, c in cycles.items()]
    store_lab(folder, "intervals", *points, built_by=built_by)
