"""Launches the variants of a job at one batch size, in rounds.

Each round has inputs that no launch has had before. Every output is compared in full with that
of an independent variant.
"""

import math
import random
import statistics
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, TypeVar

from eccbench.backends.program import POISON
from eccbench.build.plan import Shape
from eccbench.intervals import samples_needed
from eccbench.measure.check import find_wrong_output
from eccbench.measure.faults import attribute_fault
from eccbench.measure.independent import is_independent
from eccbench.measure.inputs import Inputs
from eccbench.measure.job import Job
from eccbench.measure.variant_run import SumRun, VariantRun
from eccbench.settings import Settings

# A launch shape is timed until one of these limits is reached.
_SEARCH_SAMPLES, _SEARCH_SECONDS = 7, 0.02
_PILOT_ROUNDS = 3
# More chunks would hide more of the copying, but fewer inputs would share each inversion.
_CHUNKS = 4


def rounds_to_record(one_round: Callable[[], Sequence[float]], settings: Settings) -> int:
    """Chooses the number of samples from pilot rounds, which also serve as the warm-up.

    Stopping as soon as the recorded samples look quiet would make their interval too narrow.
    """
    start, pilots = time.monotonic(), [one_round()]
    affordable = math.floor(settings.seconds_per_batch / (time.monotonic() - start))
    if (most := min(affordable, settings.max_samples)) <= settings.min_samples:
        return settings.min_samples
    pilots += [one_round() for _ in range(_PILOT_ROUNDS - 1)]
    needed = (samples_needed(times, settings.noise_target) for times in zip(*pilots, strict=True))
    return max(settings.min_samples, min(max(needed), most))


def rounds_with_pilots(round_seconds: float, needed: int, settings: Settings) -> int:
    """Predicts the pilot and recorded rounds, if the noise asks for `needed` samples."""
    most = min(math.floor(settings.seconds_per_batch / round_seconds), settings.max_samples)
    pilots = 1 if most <= settings.min_samples else _PILOT_ROUNDS
    return pilots + max(settings.min_samples, min(needed, most))


def search_samples(launch_seconds: float) -> int:
    """Predicts how often the search times a launch shape."""
    return min(_SEARCH_SAMPLES, math.ceil(_SEARCH_SECONDS / launch_seconds))


Run = TypeVar("Run", VariantRun, SumRun)


class BaseRounds(ABC, Generic[Run]):
    """The search and the samples. A subclass renews the inputs and checks the outputs."""

    def __init__(self, job: Job, runs: Sequence[Run]) -> None:
        self.job, self._rng = job, random.Random(job.settings.seed)
        self.runs: Sequence[Run] = runs

    @abstractmethod
    def _round(
        self,
        timed: Sequence[Run],
        launch: Callable[[Run], object],
        stage: str,
        *,
        with_sample: bool = False,
    ) -> None:
        """Launches in random order, since a power cap slows the variant that follows a hot one."""

    @abstractmethod
    def time_end_to_end(self) -> None: ...

    def compared_with(self, run: Run) -> list[str]:
        """The variants whose output was identical to this one's."""
        return []

    def search(self) -> dict[str, Shape]:
        """Finds each variant's fastest launch shape."""
        for shape in self.job.shapes:
            samples: dict[Run, list[float]] = {
                run: [] for run in self.runs if shape in run.programs
            }
            for run in samples:
                run.shape = shape
            while timed := [
                run
                for run, times in samples.items()
                if len(times) < _SEARCH_SAMPLES and sum(times) < _SEARCH_SECONDS
            ]:
                self._round(timed, lambda run: run.launch(), "in the search")
                for run in timed:
                    samples[run].append(run.last_seconds)
            for run, times in samples.items():
                run.searched[shape] = statistics.median(times)
        return {run.name: min(run.searched, key=run.searched.__getitem__) for run in self.runs}

    def sample(self) -> None:
        """The variants take turns and get equally many samples, so drift affects all alike."""

        def pilot() -> list[float]:
            self._round(self.runs, lambda run: run.launch(), "in the warm-up")
            return [run.last_seconds for run in self.runs]

        for left in reversed(range(rounds_to_record(pilot, self.job.settings))):
            self._round(self.runs, lambda run: run.sample(), "in a sample", with_sample=not left)

    def measure_energy(self) -> None:
        self._round(self.runs, lambda run: run.measure_energy(), "for its energy")


class Rounds(BaseRounds[VariantRun]):
    def __init__(
        self, job: Job, inputs: Inputs, runs: Sequence[VariantRun], untimed: VariantRun | None
    ) -> None:
        super().__init__(job, runs)
        self.inputs = inputs
        self._available = [*runs, *filter(None, [untimed])]

    def compared_with(self, run: VariantRun) -> list[str]:
        return [other.name for other in self._with_independent(self.runs) if other is not run]

    def _with_independent(self, timed: Sequence[VariantRun]) -> list[VariantRun]:
        """Adds the fastest independent variant for each one that has none among `timed`."""
        group = [*timed]
        for run in timed:
            suitable = [o for o in self._available if is_independent(o.benchmark, run.benchmark)]
            if not any(other in group for other in suitable):
                group.append(min(suitable, key=lambda other: other.last_seconds))
        return group

    def _round(
        self,
        timed: Sequence[VariantRun],
        launch: Callable[[VariantRun], object],
        stage: str,
        *,
        with_sample: bool = False,
    ) -> None:
        self.inputs.renew()
        group = self._with_independent(timed)
        for position, run in enumerate(group):
            # With different fill bytes, a row that no variant writes shows as a difference.
            run.poison = POISON ^ 0xFF * (position % 2)
        # The untimed variants go first, before any other can have changed the inputs.
        for run in group[len(timed) :]:
            run.launch_untimed()
        for run in self._rng.sample(timed, len(timed)):
            launch(run)
        outputs = {run.name: run.batch.of("output") for run in group}
        sample = self.inputs.sample if with_sample else ()
        if wrong := find_wrong_output(self.job, self.inputs, outputs, sample):
            raise attribute_fault(wrong, group, stage)

    def time_end_to_end(self) -> None:
        """Times the batch with its transfers: whole, and at the search's sizes also in chunks."""
        arrived = self.runs[0].batch.staging()
        for chunks in (1, *[_CHUNKS] * (self.inputs.rows in self.job.search_batches)):
            for _ in range(self.job.settings.end_to_end_samples):
                launch = partial(VariantRun.round_trip, arrived=arrived, chunks=chunks)
                self._round(self.runs, launch, "with transfers")
