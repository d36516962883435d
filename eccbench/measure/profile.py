"""Collects hardware counters with Nsight Compute, for the cubin and shape that were timed."""

import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from eccbench.analysis import ncu
from eccbench.backends import open_backend
from eccbench.build import toolkit
from eccbench.build.unit import Unit
from eccbench.errors import EccbenchError
from eccbench.files import write_text
from eccbench.measure.check import judge
from eccbench.measure.inputs import make_inputs
from eccbench.measure.job import Job
from eccbench.plan import DEFAULT_SHAPE, Shape, plan_of
from eccbench.program import Batch, Program
from eccbench.records import Profile
from eccbench.selfcall import module_command

NO_NCU = (
    "ncu was not found. It comes with a full CUDA toolkit, and as conda-forge's nsight-compute; "
    "put it on PATH."
)
_NO_PERMISSION = (
    "This user may not read the GPU's counters (ERR_NVGPUCTRPERM). Run as root, start the "
    "container with --cap-add SYS_ADMIN, or load the driver with "
    "NVreg_RestrictProfilingToAdminUsers=0."
)
# Starts the line on which the profiled process names a variant and its fault.
_WRONG = "==WRONG=="


class WrongOutputError(Exception):
    """A variant's own failure, unlike every other reason for having no counters."""

    def __init__(self, variant: str, fault: str) -> None:
        self.variant, self.cause = variant, f"{fault} (under the profiler)"


def _metrics(target: str) -> list[str]:
    # From sm_86 on, integer multiplies run on one half of the FMA pipe.
    multiplier = "fmaheavy" if int(target.removeprefix("sm_")) >= 86 else "fma"
    busy = [
        *(f"sm__pipe_{pipe}_cycles_active" for pipe in (multiplier, "alu", "fp64")),
        *(
            "sm__inst_executed_pipe_lsu",
            "sm__issue_active",
            "dram__throughput",
            "l1tex__data_pipe_lsu_wavefronts",
        ),
    ]
    return [
        *(f"{name}.avg.pct_of_peak_sustained_elapsed" for name in busy),
        *("gpu__time_duration.sum", "dram__bytes.sum", "smsp__inst_executed.sum"),
        *("lts__t_sector_hit_rate.pct", "sm__warps_active.avg.pct_of_peak_sustained_active"),
        *(f"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{kind}.sum" for kind in ("ld", "st")),
        *(f"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{kind}.sum" for kind in ("ld", "st")),
        *(f"smsp__inst_executed_op_shared_{kind}.sum" for kind in ("ld", "st")),
        "regex:smsp__average_warps_issue_stalled_.*_per_issue_active.ratio",
    ]


def report_wrong(variant: str, fault: str) -> None:
    """From the process that is profiled."""
    print(_WRONG, variant, fault, flush=True)


def launch_once(job: Job, rows: int, shapes: Sequence[Shape]) -> None:
    """What the profiler runs: one launch of each variant, in order, and a check of its output."""
    backend, settings = open_backend(job.device.backend), job.settings
    inputs = make_inputs(
        backend, job.operation, job.curve, rows, settings.seed, settings.checked_rows
    )
    for benchmark, shape in zip(job.benchmarks, shapes, strict=True):
        plan = plan_of(benchmark)
        batch = Batch.allocate(backend, plan, rows, inputs.memory)
        output = Program(backend, plan, shape).run(batch, steps=job.steps)
        for variant, fault in judge(job, inputs, {benchmark.variant: output}).items():
            report_wrong(variant, fault)


def under_profiler(
    kernels: Iterable[str], metrics: Iterable[str], launches: int, *step: str
) -> list[str]:
    """Runs a step of the command line, and returns an export for each launch of these kernels.

    Raises with the reason if there is none.
    """
    if not toolkit.find("ncu"):
        raise EccbenchError(NO_NCU)
    with tempfile.NamedTemporaryFile() as log:
        done = toolkit.run(
            "ncu",
            *("--clock-control", "none", "--csv", "--print-units", "base", "--log-file", log.name),
            *("--kernel-name", f"regex:^({'|'.join(sorted({*kernels}))})$"),
            *("--metrics", ",".join(metrics)),
            *module_command("eccbench", "step", *step),
        )
        report = Path(log.name).read_text(encoding="utf-8", errors="replace")
    if wrong := re.search(rf"{_WRONG} (\S+) (.+)", done.stdout):
        raise WrongOutputError(wrong[1], wrong[2])
    if "ERR_NVGPUCTRPERM" in report + done.stdout:
        raise EccbenchError(_NO_PERMISSION)
    lines = report.splitlines(keepends=True)
    header, *bodies = (
        "".join(line for line in lines if line.startswith(f'"{first_cell}",'))
        for first_cell in ("ID", *range(launches))
    )
    if done.returncode or not header or not all(bodies):
        said = (
            f"{ncu.profiler_errors(report)} {done.stdout.strip()}".strip() or "it gave no metrics"
        )
        raise EccbenchError(f"ncu failed: {said[-1000:]}")
    return [header + body for body in bodies]


def _exports(job: Job, rows: int, shapes: Sequence[Shape]) -> list[str]:
    kernels = [plan_of(benchmark).launches[-1].kernel for benchmark in job.benchmarks]
    step = "launch", str(rows), *map(str, shapes), "--settings", job.settings.model_dump_json()
    return under_profiler(kernels, _metrics(job.device.target), len(shapes), *step)


def require_counters(job: Job) -> None:
    """Profiles one small launch. Raises with the cause and its remedy if that gives nothing."""
    _exports(job, DEFAULT_SHAPE.threads, [DEFAULT_SHAPE])


def profile(job: Job, rows: int, shapes: Sequence[Shape]) -> list[Profile]:
    """Counters that cannot be had are no failure: each profile then holds the reason."""
    exports = [job.record.with_name(f"{benchmark.name}.ncu.csv") for benchmark in job.benchmarks]
    error = None
    try:
        for export, text in zip(exports, _exports(job, rows, shapes), strict=True):
            write_text(export, text)
    except EccbenchError as reason:
        error = str(reason)
    return [
        Profile(
            variant=benchmark.variant,
            batch=rows,
            shape=shape,
            fingerprint=Unit(plan_of(benchmark)).fingerprint,
            profiler=None if error else toolkit.version("ncu"),
            export=None if error else export.name,
            error=error,
        )
        for benchmark, shape, export in zip(job.benchmarks, shapes, exports, strict=True)
    ]
