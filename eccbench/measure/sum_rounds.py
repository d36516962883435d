"""The rounds of a multi-scalar multiplication. The reference checks every launch's whole sum."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from eccbench.backends.program import Program
from eccbench.build.plan import Shape, plan_of
from eccbench.errors import DefectError, KernelError
from eccbench.measure.check import wrong_sum
from eccbench.measure.job import Job
from eccbench.measure.rounds import BaseRounds
from eccbench.measure.terms import Terms
from eccbench.measure.variant_run import SumRun

STAGE_SAMPLES = 3


class SumRounds(BaseRounds[SumRun]):
    def __init__(
        self,
        job: Job,
        terms: Terms,
        programs: Mapping[str, Mapping[Shape, Program]],
        announce: Callable[[str], None],
    ) -> None:
        # The scratch is most of the memory, and it is overwritten before each launch anyway.
        size = max(plan_of(benchmark).offsets(terms.rows)[-1] for benchmark in job.benchmarks)
        self._terms, self._scratch = terms, terms.backend.allocate(max(1, size))
        runs = [
            SumRun(job, b, programs[b.variant], terms, announce, self._scratch)
            for b in job.benchmarks
        ]
        super().__init__(job, runs)
        for run in runs:
            run.set_up(run.shape)

    def _fault(self, run: SumRun, launch: Callable[[SumRun], object]) -> str | None:
        """Each launch has scalars of its own, so no variant can spoil those of another."""
        self._terms.renew()
        launch(run)
        got = self._terms.read(run.batch.of("output"))
        return wrong_sum(self._terms.rows, got, self._terms.expected)

    def _round(
        self,
        timed: Sequence[SumRun],
        launch: Callable[[SumRun], object],
        stage: str,
        *,
        with_sample: bool = False,
    ) -> None:
        for run in self._rng.sample(timed, len(timed)):
            if fault := self._fault(run, launch):
                raise self._error(run, f"wrong sum: {fault} (shape {run.shape}, {stage})")

    def _error(self, suspect: SumRun, fault: str) -> KernelError:
        """A plug-in beside the suspect may have overwritten the points, or the suspect's table."""
        if all(run is suspect or run.benchmark.is_ours for run in self.runs):
            return DefectError(fault)
        self._terms.restore_points()
        suspect.set_up(suspect.shape)
        if self._fault(suspect, SumRun.launch_untimed):
            return DefectError(fault)
        return KernelError(f"{fault}. It did not happen again, and another plug-in ran beside it")

    def time_end_to_end(self) -> None:
        """Times the sum with its transfers, and then each stage of a pipeline."""
        scalars = self._terms.backend.staging(self._terms.rows, self._terms.limbs)
        launch = partial(SumRun.round_trip, scalars=scalars, arrived=self.runs[0].batch.staging())
        for _ in range(self.job.settings.end_to_end_samples):
            self._round(self.runs, launch, "with transfers")
        pipelines = [run for run in self.runs if run.plan.schedule]
        for _ in range(STAGE_SAMPLES):
            self._round(pipelines, SumRun.time_stages, "in stages")
