"""Estimates how long a job holds the GPU, by following measure/ with recorded launch times."""

import math
import statistics
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from eccbench.catalog import PLAIN_FIELD, Benchmark
from eccbench.curves import limb_count
from eccbench.intervals import samples_needed
from eccbench.measure import independent, rounds
from eccbench.measure.job import Job
from eccbench.measure.sum_rounds import STAGE_SAMPLES
from eccbench.operations import edge_rows, expected, random_rows
from eccbench.records import Device
from eccbench.records.kernels import KernelRecord, Result

# No record holds these fixed costs, in seconds. The first opens the GPU, and loads the kernels.
_OPENING = 0.5
# Each launch empties L2, reads the clock and has its output compared.
_LAUNCH = 0.002
# Nsight Compute opens the GPU, and then runs a kernel once for each set of counters.
_PROFILER_OPENING, _PROFILER_LAUNCH, _PROFILER_PASSES = 1.0, 0.3, 10
# A random point takes 64 doublings, 64 additions and an inversion (ecops/inputs/).
_MULTIPLICATIONS_PER_POINT = 64 * 8 + 64 * 11 + 384


class Recorded(NamedTuple):
    """A recorded measurement. Sizes and times are per SM, so that they carry over to any card."""

    card: str
    per_sm: float
    result: Result

    def seconds_at(self, samples: Sequence[float], per_sm: float) -> float:
        """A batch that does not fill the SMs takes as long as one that just does."""
        full = math.prod(self.result.shape) / self.result.lanes
        return statistics.median(samples) * max(per_sm, full) / max(self.per_sm, full)


class History:
    """The recorded measurements, by operation, curve and variant."""

    def __init__(self, records: Iterable[KernelRecord]) -> None:
        self._measured: dict[tuple[str, ...], list[Recorded]] = defaultdict(list)
        for record in records:
            for invocation in record.pieces:
                card = invocation.provenance.device
                for m in invocation.measurements:
                    if m.result and card.backend == "cuda":
                        entry = Recorded(card.folder, m.batch / card.multiprocessors, m.result)
                        self._measured[record.operation, record.curve, m.variant].append(entry)

    def has(self, benchmark: Benchmark, card: Device) -> bool:
        recorded = self._measured.get((benchmark.operation, benchmark.curve, benchmark.variant), [])
        return any(entry.card == card.folder for entry in recorded)

    def nearest(self, name: Sequence[str], card: Device, per_sm: float) -> Recorded | None:
        """Prefers this card. A variant with no record gets the median of the most similar ones."""
        operation, curve, variant = name

        def closest(entries: Sequence[Recorded]) -> Recorded:
            return min(
                entries, key=lambda e: (e.card != card.folder, abs(math.log(e.per_sm / per_sm)))
            )

        similar: dict[tuple[bool, bool], list[Recorded]] = defaultdict(list)
        for key, entries in self._measured.items():
            if key[0] == operation:
                similar[key[1] == curve, key[2] == variant].append(closest(entries))
        if not similar:
            return None
        ranked = sorted(similar[max(similar)], key=lambda e: e.seconds_at(e.result.samples, per_sm))
        return ranked[len(ranked) // 2]


class _Launch(NamedTuple):
    seconds: float
    with_transfers: float
    # The mean time of the launch shapes, as a multiple of the best one's.
    in_search: float
    table_seconds: float
    samples_needed: int


@cache
def _reference_seconds(operation: str, curve: str, steps: int) -> float:
    """Times the reference on one input, on this machine."""
    (row,) = random_rows(operation, curve, 1)
    start = time.thread_time()
    expected(operation, curve, row, steps)
    return time.thread_time() - start


@dataclass(frozen=True)
class _Group:
    """The variants of a job that are sampled in turn."""

    job: Job
    history: History

    def launch(self, benchmark: Benchmark, rows: int) -> _Launch:
        job, per_sm = self.job, rows / self.job.device.multiprocessors
        name = benchmark.operation, benchmark.curve, benchmark.variant
        if not (entry := self.history.nearest(name, job.device, per_sm)):
            return _Launch(_LAUNCH, _LAUNCH, 1, 0, 0)
        result = entry.result
        steps = job.steps / result.operations_per_row
        searched = [result.search[s] for s in map(str, job.shapes) if s in result.search]
        noise = job.settings.noise_target
        return _Launch(
            steps * entry.seconds_at(result.samples, per_sm),
            steps * entry.seconds_at(result.end_to_end_samples, per_sm),
            statistics.mean(searched) / min(result.search.values()) if searched else 1,
            result.table.build_seconds if result.table else 0,
            samples_needed(result.samples, noise) if len(result.samples) > 1 else 0,
        )

    def inputs(self, rows: int) -> float:
        """The time to make new inputs. Only points take long."""
        job, per_sm = self.job, rows / self.job.device.multiprocessors
        if job.operation.sums_rows:
            # Only the scalars are new, but for each launch, and the reference gives their sum.
            return len(job.benchmarks) * _reference_seconds(job.operation.name, job.curve, 1)
        points = sum(len(o.columns) // 2 for o in job.operation.operands if o.generator.on_points)
        entry = self.history.nearest(("mulmod", "sm2", PLAIN_FIELD), job.device, per_sm)
        if not entry:
            return 0
        each = entry.seconds_at(entry.result.samples, per_sm) / entry.result.operations_per_row
        width = limb_count(job.curve) / limb_count("sm2")
        return points * _MULTIPLICATIONS_PER_POINT * each * width**2

    def reference(self, rows: int) -> float:
        job = self.job
        each = _reference_seconds(job.operation.name, job.curve, job.steps)
        return each * min(rows, job.settings.checked_rows)

    def at_size(self, rows: int, untimed: Sequence[Benchmark]) -> float:
        job, settings = self.job, self.job.settings
        launches = [self.launch(benchmark, rows) for benchmark in job.benchmarks]
        overhead = self.inputs(rows) + sum(self.launch(b, rows).seconds for b in untimed)
        one_round = overhead + sum(launch.seconds + _LAUNCH for launch in launches)
        # The inputs are made at the start and for the reference. A table is built four times.
        total = 2 * self.inputs(rows) + self.reference(rows)
        total += 4 * sum(launch.table_seconds for launch in launches)
        if searched := rows in job.search_batches:
            times = [launch.seconds * launch.in_search for launch in launches]
            counts = [*map(rounds.search_samples, times)]
            shape = sum(n * (seconds + _LAUNCH) for n, seconds in zip(counts, times, strict=True))
            total += len(job.shapes) * (shape + max(counts) * overhead)
        needed = max(launch.samples_needed for launch in launches)
        total += one_round * rounds.rounds_with_pilots(one_round, needed, settings)
        transfers = overhead + sum(launch.with_transfers + _LAUNCH for launch in launches)
        if job.operation.sums_rows:
            total += settings.end_to_end_samples * transfers + STAGE_SAMPLES * one_round
        else:
            total += (1 + searched) * settings.end_to_end_samples * transfers
        if rows == job.batch_near(settings.profile_at_per_sm) and settings.energy_seconds:
            total += overhead + sum(
                math.ceil(settings.energy_seconds / launch.seconds) * launch.seconds
                for launch in launches
            )
        return total

    def measuring(self) -> float:
        job = self.job
        untimed = (independent.candidates(job.benchmarks, job.settings.plugins) or [])[:1]
        # Every variant answers the edge cases in every launch shape.
        edges = len(edge_rows(job.operation.name, job.curve))
        known_answers = edges * _reference_seconds(job.operation.name, job.curve, 1)
        smallest = (self.launch(benchmark, 1).seconds / job.steps for benchmark in job.benchmarks)
        known_answers += len(job.shapes) * sum(seconds + _LAUNCH for seconds in smallest)
        return _OPENING + known_answers + sum(self.at_size(rows, untimed) for rows in job.batches)

    def profiling(self) -> float:
        rows = self.job.batch_near(self.job.settings.profile_at_per_sm)
        each = (
            _PROFILER_LAUNCH + _PROFILER_PASSES * self.launch(b, rows).seconds + self.inputs(rows)
            for b in self.job.benchmarks
        )
        return _PROFILER_OPENING + self.reference(rows) + sum(each)


def measuring_seconds(job: Job, history: History) -> float:
    return sum(_Group(group, history).measuring() for group in job.groups)


def profiling_seconds(job: Job, history: History) -> float:
    return sum(_Group(group, history).profiling() for group in job.groups)
