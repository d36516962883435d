"""Collects hardware counters with Nsight Compute, for the cubin and shape that were timed."""

from collections.abc import Sequence

from eccbench.backends import open_backend
from eccbench.backends.base import Backend
from eccbench.backends.program import Batch, Program
from eccbench.build.plan import DEFAULT_SHAPE, Shape, plan_of
from eccbench.limbs import row_at
from eccbench.measure.check import find_wrong_output, wrong_sum
from eccbench.measure.inputs import make_inputs, seeds_from
from eccbench.measure.job import Job
from eccbench.measure.profiler import metrics_for, report_wrong, under_profiler
from eccbench.measure.terms import Terms


def _sum_once(job: Job, backend: Backend, rows: int, shapes: Sequence[Shape]) -> None:
    seeds, checked_rows = seeds_from(job.settings.seed), job.settings.checked_rows
    terms = Terms(backend, job.operation, job.curve, rows, seeds, checked_rows)
    for benchmark, shape in zip(job.benchmarks, shapes, strict=True):
        plan = plan_of(benchmark)
        terms.renew()
        output = Program(backend, plan, shape).run(
            Batch.allocate(backend, plan, rows, terms.memory)
        )
        if fault := wrong_sum(rows, row_at(output, 0), terms.expected):
            report_wrong(benchmark.variant, f"wrong sum: {fault}")


def launch_once(job: Job, rows: int, shapes: Sequence[Shape]) -> None:
    """Runs under the profiler. It launches each variant once, in order, and checks the output."""
    backend, settings = open_backend(job.device.backend), job.settings
    if job.operation.sums_rows:
        return _sum_once(job, backend, rows, shapes)
    inputs = make_inputs(
        backend, job.operation, job.curve, rows, settings.seed, settings.checked_rows
    )
    for benchmark, shape in zip(job.benchmarks, shapes, strict=True):
        plan = plan_of(benchmark)
        batch = Batch.allocate(backend, plan, rows, inputs.memory)
        Program(backend, plan, shape).run(batch, steps=job.steps)
        if wrong := find_wrong_output(
            job, inputs, {benchmark.variant: batch.of("output")}, inputs.sample
        ):
            report_wrong(wrong.name, wrong.fault)


def profile(job: Job, rows: int, shapes: Sequence[Shape]) -> list[str]:
    """The profiler's export for each variant."""
    kernels = [plan_of(benchmark).launches[-1].kernel for benchmark in job.benchmarks]
    step = "launch", str(rows), *map(str, shapes), "--settings", job.settings.model_dump_json()
    return under_profiler(kernels, metrics_for(job.device.target), len(shapes), *step)


def require_counters(job: Job) -> None:
    """Profiles one small launch. Raises with the cause and its remedy if that gives nothing."""
    profile(job, DEFAULT_SHAPE.threads, [DEFAULT_SHAPE])
