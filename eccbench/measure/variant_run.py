"""The launches of one variant at one batch size, and their times."""

import math
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Generic, TypeVar

from eccbench.backends.base import Memory, Timing
from eccbench.backends.program import POISON, Batch, Program
from eccbench.build.compile import FUSED_SUFFIX
from eccbench.build.plan import Shape
from eccbench.catalog import Benchmark
from eccbench.limbs import Column
from eccbench.measure.clock_recovery import ClockRecovery, uses_tensor_cores
from eccbench.measure.energy import joules_per_call
from eccbench.measure.inputs import Inputs
from eccbench.measure.job import Job
from eccbench.measure.terms import Terms
from eccbench.records.kernels import Result, Table
from eccbench.sass import disassembler

# To measure energy, launches are queued in bursts of this length, so that the GPU never waits.
_BURST_SECONDS = 0.02
# A burst repeats its inputs. A launch that takes less than this share of a sample did less work.
_LEAST_SHARE = 0.85
# A process measures on one card, so all its launches share this.
_CLOCK = ClockRecovery()

InputsType = TypeVar("InputsType", Inputs, Terms)


class Launches(Generic[InputsType]):
    """One variant's launches. rounds.py renews the inputs before each, and checks the output."""

    def __init__(
        self,
        job: Job,
        benchmark: Benchmark,
        programs: Mapping[Shape, Program],
        inputs: InputsType,
        announce: Callable[[str], None],
        scratch: Memory | None = None,
    ) -> None:
        """`announce` gets the variant's name before each launch, so that a crash can be traced."""
        self.job, self.benchmark, self.programs = job, benchmark, programs
        self.inputs: InputsType = inputs
        self.name, self._announce = benchmark.variant, announce
        self.shape, program = next(iter(programs.items()))
        self.backend, self.plan = program.backend, program.plan
        self.batch = Batch.allocate(self.backend, self.plan, inputs.rows, inputs.memory, scratch)
        self.poison = POISON
        self.last_seconds = 0.0
        self.searched: dict[Shape, float] = {}
        self.timings: list[Timing] = []
        # These are the times with transfers, by the number of chunks.
        self._end_to_end: dict[int, list[float]] = {}
        self._window_bytes = 0
        self._table: Table | None = None
        self._joules: float | None = None
        self._stages: dict[str, list[float]] = {}

    @property
    def samples(self) -> list[float]:
        return [timing.seconds for timing in self.timings]

    def announce(self) -> None:
        self._announce(self.name)

    def _at_usual_clock(self) -> AbstractContextManager[None]:
        on_gpu, cubin = self.backend.device.backend == "cuda", self.programs[self.shape].binary
        return _CLOCK.around(tensor_cores=on_gpu and uses_tensor_cores(cubin))

    def _time(self, work: Callable[[], None]) -> Timing:
        self.announce()
        self.batch.poison(self.poison)
        with self._at_usual_clock(), self.batch.cache_policy() as self._window_bytes:
            return self.backend.time(work)

    def _enqueue(self) -> None:
        self.programs[self.shape].enqueue(self.batch, steps=self.job.steps)

    def set_up(self, shape: Shape) -> None:
        """Builds the variant's table, if it has one. It is built twice, and the first warms up."""
        self.shape = shape
        for memory in self.batch.of("table") * 2:
            self.backend.fill(memory, POISON)
            built = self._time(lambda: self.programs[shape].set_up(self.batch))
            self._table = Table(size_bytes=memory.size, build_seconds=built.seconds)

    def launch(self) -> Timing:
        timing = self._time(self._enqueue)
        self.last_seconds = timing.seconds
        return timing

    def launch_untimed(self) -> None:
        self.announce()
        self.batch.poison(self.poison)
        with self._at_usual_clock():
            self._enqueue()
            self.backend.wait()

    def sample(self) -> None:
        self.timings.append(self.launch())

    def measure_energy(self) -> None:
        """Measures the energy of one launch, from many that run back to back."""
        sample = statistics.median(self.samples)
        launches, bursts = math.ceil(_BURST_SECONDS / sample), []

        def burst() -> None:
            self.announce()
            start = time.perf_counter()
            for _ in range(launches):
                self._enqueue()
            self.backend.wait()
            bursts.append(time.perf_counter() - start)

        self.batch.poison(self.poison)
        with self._at_usual_clock(), self.batch.cache_policy():
            seconds = self.job.settings.energy_seconds
            joules = joules_per_call(burst, self.backend.millijoules, seconds)
        each = statistics.median(bursts) / launches
        if joules and each >= _LEAST_SHARE * min(self.samples):
            self._joules = _rounded(joules / launches)

    def deferred_result(self, compared_with: Sequence[str]) -> Callable[[], Result]:
        """Defers the disassembly in the result, which takes a second and does not need the GPU."""
        cubin = self.programs[self.shape].binary
        fused = cubin.name.endswith(FUSED_SUFFIX)
        kernel, job = self.plan.launches[-1].kernel, self.job
        chunks = min(self._end_to_end, key=lambda n: statistics.median(self._end_to_end[n]))

        def with_code() -> Result:
            if job.device.backend != "cuda":
                return result
            code = disassembler.summarise(cubin, kernel, chained=job.operation.chained)
            return result.model_copy(update={"code": code})

        result: Result = Result(
            shape=self.shape,
            search={str(shape): _rounded(value) for shape, value in self.searched.items()},
            operations_per_row=self.job.steps,
            samples=[_rounded(value) for value in self.samples],
            end_to_end_samples=[_rounded(value) for value in self._end_to_end[chunks]],
            sm_clock_mhz=[t.sm_clock_mhz for t in self.timings if t.sm_clock_mhz is not None],
            throttled_by=sorted({cause for t in self.timings for cause in t.throttled_by}),
            device_bytes=sum(memory.size for memory in self.batch.memory.values()),
            l2_window_bytes=self._window_bytes,
            table=self._table,
            field=self.plan.field.name,
            ranks_fields=self.benchmark.ranks_fields,
            lanes=self.plan.lanes,
            general=self.plan.field.general,
            fully_reduced=self.benchmark.field.fully_reduced,
            rows_checked=len(self.inputs.sample),
            compared_with=list(compared_with),
            code=None,
            joules=self._joules,
            end_to_end_parts=chunks,
            carries_fused=fused if self.plan.field.fuse_carries else None,
            stages={k: _rounded(statistics.median(v)) for k, v in self._stages.items()} or None,
        )
        return with_code


class VariantRun(Launches[Inputs]):
    """The launches of an operation that has a result for each row."""

    def round_trip(self, arrived: Sequence[Column], chunks: int) -> None:
        """Times a launch with transfers. The host's copy of the output is uploaded for checking."""
        program, steps, columns = self.programs[self.shape], self.job.steps, self.inputs.columns
        for column in arrived:
            column.view("uint8").fill(self.poison)
        # A launch that did not wait for its inputs must not find them there.
        for memory in self.batch.of("input"):
            self.backend.fill(memory, POISON)
        timing = self._time(
            lambda: program.round_trip(self.batch, columns, arrived, chunks, steps=steps)
        )
        for memory, column in zip(self.batch.of("output"), arrived, strict=True):
            self.backend.upload(memory, column)
        self.backend.wait()
        self._end_to_end.setdefault(chunks, []).append(timing.seconds)


class SumRun(Launches[Terms]):
    """The launches of an operation whose batch has one result."""

    def round_trip(self, scalars: Column, arrived: Sequence[Column]) -> None:
        """Times a launch with the transfers of the scalars and the sum. The points stay."""
        memory = self.inputs.memory[0]
        self.backend.download(scalars, memory)
        # A launch that did not wait for its scalars must not find them there.
        self.backend.fill(memory, POISON)

        def work() -> None:
            self.backend.upload(memory, scalars)
            self._enqueue()
            self.batch.download(arrived)

        self._end_to_end.setdefault(1, []).append(self._time(work).seconds)

    def time_stages(self) -> None:
        self.announce()
        self.batch.poison(self.poison)
        names, parts = zip(*self.programs[self.shape].stages(self.batch), strict=True)
        with self._at_usual_clock():
            times = self.backend.time_each(parts)
        for name, seconds in zip(names, times, strict=True):
            self._stages.setdefault(name, []).append(seconds)


def _rounded(seconds: float) -> float:
    """Rounds to single precision, which is all that the GPU's timer gives."""
    return float(f"{seconds:.7g}")
