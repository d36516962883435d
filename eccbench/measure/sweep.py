"""Measures a job at all its batch sizes (docs/method.md), until a variant fails."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext

from eccbench.backends import lower_priority, open_backend
from eccbench.backends.base import Backend
from eccbench.backends.program import Program
from eccbench.build.plan import Plan, Shape, plan_of
from eccbench.catalog import Benchmark
from eccbench.errors import KernelError, ShapeError
from eccbench.measure.check import require_known_answers
from eccbench.measure.field_check import require_interface
from eccbench.measure.inputs import Inputs, seeds_from
from eccbench.measure.job import Job
from eccbench.measure.rounds import BaseRounds, Rounds, Run
from eccbench.measure.sum_rounds import SumRounds
from eccbench.measure.terms import Terms
from eccbench.measure.variant_run import VariantRun
from eccbench.records.kernels import Result, nearest


def _programs(backend: Backend, plan: Plan, shapes: Sequence[Shape]) -> dict[Shape, Program]:
    """Builds and loads the plan with each launch shape that fits the GPU."""
    programs, last_error = {}, ""
    for shape in shapes:
        try:
            programs[shape] = Program(backend, plan, shape)
        except ShapeError as error:
            last_error = f"With {shape} it {error}"
    if not programs:
        raise KernelError(f"fits none of the launch shapes. {last_error}")
    return programs


class _Sweep:
    def __init__(self, job: Job, announce: Callable[[str], None]) -> None:
        self.job, self.announce = job, announce
        self.backend = open_backend(job.device.backend)
        self.seeds = seeds_from(job.settings.seed)
        self.programs: dict[str, dict[Shape, Program]] = {}
        # This holds the fastest launch shape, by the batch size of the search and by variant.
        self.fastest: dict[int, dict[str, Shape]] = {}
        for benchmark in job.benchmarks:
            announce(benchmark.variant)
            if not benchmark.field.is_ours:
                require_interface(self.backend, benchmark)
            self._load(benchmark, job.shapes)
        if job.independent:
            announce(job.independent.variant)
            self._load(job.independent, [plan_of(job.independent).default_shape])

    def _load(self, benchmark: Benchmark, shapes: Sequence[Shape]) -> None:
        self.programs[benchmark.variant] = _programs(self.backend, plan_of(benchmark), shapes)
        for program in self.programs[benchmark.variant].values():
            require_known_answers(self.job, program)

    def _sum_rounds(self, rows: int) -> SumRounds:
        job = self.job
        terms = Terms(
            self.backend, job.operation, job.curve, rows, self.seeds, job.settings.checked_rows
        )
        return SumRounds(job, terms, self.programs, self.announce)

    def _rounds(self, rows: int) -> Rounds:
        job, settings = self.job, self.job.settings
        inputs = Inputs(
            self.backend, job.operation, job.curve, rows, self.seeds, settings.checked_rows
        )

        def prepare(benchmark: Benchmark) -> VariantRun:
            programs = self.programs[benchmark.variant]
            run = VariantRun(job, benchmark, programs, inputs, self.announce)
            run.set_up(run.shape)
            return run

        runs = [*map(prepare, job.benchmarks)]
        return Rounds(job, inputs, runs, prepare(job.independent) if job.independent else None)

    def measure(self, rows: int) -> dict[str, Callable[[], Result]]:
        if self.job.operation.sums_rows:
            return self._measure(self._sum_rounds(rows), rows)
        return self._measure(self._rounds(rows), rows)

    def _measure(self, rounds: BaseRounds[Run], rows: int) -> dict[str, Callable[[], Result]]:
        job, settings, runs = self.job, self.job.settings, rounds.runs
        if rows in job.search_batches:
            self.fastest[rows] = rounds.search()
        for run in runs:
            run.set_up(self.fastest[nearest(job.search_batches, rows)][run.name])
        rounds.sample()
        rounds.time_end_to_end()
        profiled = rows == job.batch_near(settings.profile_at_per_sm)
        if profiled and settings.energy_seconds and self.backend.millijoules() is not None:
            rounds.measure_energy()
        return {run.name: run.deferred_result(rounds.compared_with(run)) for run in runs}


def sweep(
    job: Job, announce: Callable[[str], None], gpu_lock: AbstractContextManager[None] | None = None
) -> dict[str, dict[int, Result]]:
    """Measures the job. A KernelError is the fault of the variant that `announce` got last.

    `gpu_lock` is held for as long as there is work on the GPU.
    """
    searched_first = sorted(job.batches, key=lambda rows: rows not in job.search_batches)
    with gpu_lock or nullcontext():
        state = _Sweep(job, announce)
        deferred = {rows: state.measure(rows) for rows in searched_first}
        del state
    # Another job may be timing by now.
    with ThreadPoolExecutor(initializer=lower_priority) as pool:
        futures = {
            name: {rows: pool.submit(deferred[rows][name]) for rows in sorted(deferred)}
            for name in (benchmark.variant for benchmark in job.benchmarks)
        }
    return {name: {rows: f.result() for rows, f in futures[name].items()} for name in futures}
