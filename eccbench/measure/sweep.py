"""The measuring method (docs/method.md). It stops at the first variant that fails."""

import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext

from eccbench.backends import open_backend, yield_cores
from eccbench.backends.base import Backend
from eccbench.errors import DefectError, KernelError, ShapeError
from eccbench.intervals import median_interval
from eccbench.measure.check import judge, require_known_answers
from eccbench.measure.contestant import Contestant
from eccbench.measure.inputs import make_inputs
from eccbench.measure.job import Job, nearest
from eccbench.plan import Plan, Shape, plan_of
from eccbench.program import Program
from eccbench.records import Result
from eccbench.settings import Settings


def sample_in_turn(contestants: Sequence[Contestant], settings: Settings) -> None:
    """Every variant gets the same number of samples, interleaved so that drift hits all alike.

    The order is drawn for each round, since a power cap hits the variant that follows a hot one.
    """
    lot = random.Random(settings.seed)
    deadline = time.monotonic() + settings.seconds_per_batch
    for taken in range(1, settings.max_samples + 1):
        for contestant in lot.sample(contestants, len(contestants)):
            contestant.sample()
        noise = max(median_interval(contestant.samples).noise for contestant in contestants)
        enough = noise <= settings.noise_target or time.monotonic() > deadline
        if enough and taken >= settings.min_samples:
            return


def _programs(backend: Backend, plan: Plan, shapes: Sequence[Shape]) -> dict[Shape, Program]:
    """For the shapes that fit. It takes two, since one checks another."""
    programs, misfit = {}, ""
    for shape in shapes:
        try:
            programs[shape] = Program(backend, plan, shape)
        except ShapeError as error:
            misfit = f"With {shape} it {error}"
    if len(programs) < 2:
        raise KernelError(f"fits fewer than two of the launch shapes. {misfit}")
    return programs


class _Sweep:
    def __init__(self, job: Job, announce: Callable[[str], None]) -> None:
        self.job, self.announce = job, announce
        self.backend = open_backend(job.device.backend)
        self.programs: dict[str, dict[Shape, Program]] = {}
        # The fastest shape, by the batch size of the search and by variant.
        self.winners: dict[int, dict[str, Shape]] = {}
        for benchmark in job.benchmarks:
            announce(benchmark.variant)
            plan = plan_of(benchmark)
            programs = _programs(self.backend, plan, job.settings.shapes)
            for program in programs.values():
                require_known_answers(job, program)
            self.programs[benchmark.variant] = programs

    def measure(self, rows: int) -> dict[str, Callable[[], Result]]:
        job, settings = self.job, self.job.settings
        inputs = make_inputs(
            self.backend, job.operation, job.curve, rows, settings.seed, settings.checked_rows
        )
        rivals = {
            b.variant: Contestant(job, b, self.programs[b.variant], inputs, self.announce)
            for b in job.benchmarks
        }
        spare = next(iter(rivals.values())).batch.staging()
        if rows in job.search_batches:
            self.winners[rows] = {name: entry.search(spare) for name, entry in rivals.items()}
        for name, entry in rivals.items():
            entry.warm_up(self.winners[nearest(job.search_batches, rows)][name])

        sample_in_turn(list(rivals.values()), settings)

        outputs = {name: entry.fetch() for name, entry in rivals.items()}
        for name, fault in judge(job, inputs, outputs).items():
            self.announce(name)
            raise DefectError(fault)
        witnesses = {}
        for name, entry in rivals.items():
            others = [other for other in rivals if other != name]
            witnesses[name] = others or [entry.compare_with_other_shape(spare)]
            entry.time_end_to_end(spare)
            if settings.energy_seconds and rows == job.batch_near(settings.profile_at_per_sm):
                entry.measure_energy(spare)
        return {name: entry.deferred_result(witnesses[name]) for name, entry in rivals.items()}


def sweep(
    job: Job, announce: Callable[[str], None], card: AbstractContextManager[None] | None = None
) -> dict[str, dict[int, Result]]:
    """A KernelError is the fault of the variant that `announce` heard last.

    `card` is held for as long as there is work on it.
    """
    searched_first = sorted(job.batches, key=lambda rows: rows not in job.search_batches)
    with card or nullcontext():
        state = _Sweep(job, announce)
        deferred = {rows: state.measure(rows) for rows in searched_first}
        del state
    # Another job may be timing by now.
    with ThreadPoolExecutor(initializer=yield_cores) as pool:
        results = {
            name: {rows: pool.submit(deferred[rows][name]) for rows in sorted(deferred)}
            for name in (benchmark.variant for benchmark in job.benchmarks)
        }
    return {name: {rows: r.result() for rows, r in own.items()} for name, own in results.items()}
