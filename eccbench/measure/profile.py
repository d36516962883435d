"""Collects hardware counters with Nsight Compute, for the cubin and shape that were timed."""

import tempfile
from pathlib import Path

from eccbench.analysis import ncu
from eccbench.backends import exclusive, open_backend
from eccbench.build import toolkit
from eccbench.build.unit import Unit
from eccbench.catalog import Benchmark
from eccbench.files import write_text
from eccbench.measure.check import require_right
from eccbench.measure.inputs import make_inputs
from eccbench.measure.job import Job
from eccbench.plan import Shape, plan_of
from eccbench.program import Batch, Program
from eccbench.records import Profile
from eccbench.selfcall import module_command

_NO_NCU = (
    "ncu was not found. It comes with a full CUDA toolkit, and as conda-forge's nsight-compute; "
    "put it on PATH."
)
_NO_PERMISSION = (
    "This user may not read the GPU's counters (ERR_NVGPUCTRPERM). Run as root, start the "
    "container with --cap-add SYS_ADMIN, or load the driver with "
    "NVreg_RestrictProfilingToAdminUsers=0."
)


def _metrics(target: str) -> list[str]:
    # From sm_86 on, integer multiplies run on one half of the FMA pipe.
    multiplier = "fmaheavy" if int(target.removeprefix("sm_")) >= 86 else "fma"
    busy = [
        *(f"sm__pipe_{pipe}_cycles_active" for pipe in (multiplier, "alu", "fp64")),
        *("sm__inst_executed_pipe_lsu", "sm__issue_active", "dram__throughput"),
    ]
    return [
        *(f"{name}.avg.pct_of_peak_sustained_elapsed" for name in busy),
        *("gpu__time_duration.sum", "dram__bytes.sum", "smsp__inst_executed.sum"),
        *("lts__t_sector_hit_rate.pct", "sm__warps_active.avg.pct_of_peak_sustained_active"),
        "regex:smsp__average_warps_issue_stalled_.*_per_issue_active.ratio",
    ]


def launch_once(job: Job, rows: int, shape: Shape) -> None:
    """What the profiler runs: one launch of the job's only variant, and a check of its output."""
    backend, settings = open_backend(job.device.backend), job.settings
    inputs = make_inputs(
        backend, job.operation, job.curve, rows, settings.seed, settings.checked_rows
    )
    plan = plan_of(job.benchmarks[0])
    batch = Batch.allocate(backend, plan, rows, inputs.memory)
    output = Program(backend, plan, shape).run(batch, steps=job.steps)
    require_right(job, inputs, {"under the profiler": output})


def _run_ncu(job: Job, benchmark: Benchmark, rows: int, shape: Shape, export: Path) -> str | None:
    """Writes the export, or returns why there is none."""
    settings = job.settings.model_copy(update={"variants": [benchmark.variant]})
    with tempfile.TemporaryDirectory() as folder, exclusive(job.device.backend):
        log = Path(folder, "log")
        log.touch()
        done = toolkit.run(
            "ncu",
            *("--clock-control", "none", "--csv", "--print-units", "base", "--log-file", log),
            *("--kernel-name", plan_of(benchmark).launches[-1].kernel),
            *("--metrics", ",".join(_metrics(job.device.target))),
            *module_command("eccbench", "step", "launch", "--settings", settings.model_dump_json()),
            *map(str, (rows, *shape)),
        )
        report = log.read_text(encoding="utf-8", errors="replace")
    if "ERR_NVGPUCTRPERM" in report + done.stdout:
        return _NO_PERMISSION
    if done.returncode:
        said = f"{ncu.profiler_errors(report)} {done.stdout.strip()}".strip()
        return f"ncu failed with status {done.returncode}: {said[-1000:]}"
    try:
        ncu.parse(report)
    except ValueError as error:
        return f"In ncu's export, {error}."
    lines = report.splitlines(keepends=True)
    write_text(export, "".join(line for line in lines if not line.startswith("==")))
    return None


def profile(job: Job, benchmark: Benchmark, rows: int, shape: Shape, folder: Path) -> Profile:
    """Counters that cannot be had are no failure: the profile then holds the reason."""
    export = folder / f"{benchmark.name}.ncu.csv"
    found = toolkit.find("ncu")
    error = _run_ncu(job, benchmark, rows, shape, export) if found else _NO_NCU
    return Profile(
        variant=benchmark.variant,
        batch=rows,
        shape=shape,
        fingerprint=Unit(plan_of(benchmark)).fingerprint,
        profiler=toolkit.version("ncu") if found else None,
        export=None if error else export.name,
        error=error,
    )
