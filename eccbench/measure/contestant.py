"""One variant at one batch size: its launches, their times, and the checks on them."""

import math
import statistics
from collections.abc import Callable, Mapping, Sequence

from eccbench.backends.base import Timing
from eccbench.build.compile import FUSED_SUFFIX
from eccbench.catalog import Benchmark
from eccbench.measure.check import Output, require_right
from eccbench.measure.energy import joules_per_call
from eccbench.measure.inputs import Inputs
from eccbench.measure.job import Job
from eccbench.microbench import sass
from eccbench.plan import Shape
from eccbench.program import POISON, Batch, Program
from eccbench.records import Result, Table

# A shape is timed until one of these is reached.
_SEARCH_SAMPLES, _SEARCH_SECONDS = 7, 0.05
# For their energy, launches are queued for this long at once, so that the card never waits.
_BURST_SECONDS = 0.02
# With more, less of the copies is exposed, but fewer rows share each inversion.
_PARTS = 4


class Contestant:
    def __init__(
        self,
        job: Job,
        benchmark: Benchmark,
        programs: Mapping[Shape, Program],
        inputs: Inputs,
        announce: Callable[[str], None],
    ) -> None:
        """`announce` hears the variant's name before each launch, so that a crash has a culprit."""
        self.job, self.benchmark, self.programs, self.inputs = job, benchmark, programs, inputs
        self._announce = announce
        self.shape, program = next(iter(programs.items()))
        self.backend, self.plan = program.backend, program.plan
        self.batch = Batch.allocate(self.backend, self.plan, inputs.rows, inputs.memory)
        self.output = self.batch.staging()
        self.timings: list[Timing] = []
        self._end_to_end: list[float] = []
        self._parts = 1
        self._searched: dict[str, float] = {}
        self._window_bytes = 0
        self._table: Table | None = None
        self._joules: float | None = None

    @property
    def samples(self) -> list[float]:
        return [timing.seconds for timing in self.timings]

    def _time(self, work: Callable[[], None], poison: int = POISON) -> Timing:
        self._announce(self.benchmark.variant)
        self.batch.poison(poison)
        with self.batch.cache_policy() as self._window_bytes:
            return self.backend.time(work)

    def _launch(self, shape: Shape, poison: int = POISON) -> Timing:
        program, steps = self.programs[shape], self.job.steps
        return self._time(lambda: program.enqueue(self.batch, steps=steps), poison)

    def _fetch(self, output: Output) -> Output:
        self.batch.download(output)
        self.backend.wait()
        return output

    def _require_same(self, launch: str, output: Output) -> None:
        require_right(self.job, self.inputs, {f"shape {self.shape}": self.output, launch: output})

    def warm_up(self, shape: Shape) -> None:
        self.shape, program = shape, self.programs[shape]
        if self.plan.setup:
            self._time(lambda: program.set_up(self.batch))
            built = self._time(lambda: program.set_up(self.batch))
            self._table = Table(size_bytes=self.plan.size(0, "table"), build_seconds=built.seconds)
        self._launch(shape)

    def search(self, spare: Output) -> Shape:
        """The fastest shape. The last timed launch of each one is checked."""
        self.warm_up(self.shape)
        self.fetch()
        seconds = {}
        for shape in self.programs:
            samples: list[float] = []
            while len(samples) < _SEARCH_SAMPLES and sum(samples) < _SEARCH_SECONDS:
                samples.append(self._launch(shape, POISON ^ 0xFF).seconds)
            self._require_same(f"shape {shape}, in the search", self._fetch(spare))
            seconds[shape] = statistics.median(samples)
        self._searched = {str(shape): _rounded(value) for shape, value in seconds.items()}
        return min(seconds, key=seconds.__getitem__)

    def sample(self) -> None:
        self.timings.append(self._launch(self.shape))

    def fetch(self) -> Output:
        """The output of the last launch."""
        return self._fetch(self.output)

    def compare_with_other_shape(self, spare: Output) -> str:
        """With another poison, so that a row which neither launch wrote differs too."""
        other = next(shape for shape in self.programs if shape != self.shape)
        self._launch(other, POISON ^ 0xFF)
        self._require_same(f"shape {other}", self._fetch(spare))
        return f"shape {other}"

    def _round_trip(self, spare: Output, parts: int) -> float:
        """With another poison than the samples, so that a row which no rival wrote differs too."""
        program, steps = self.programs[self.shape], self.job.steps
        for column in spare:
            column.fill(0)
        # A launch that did not wait for its inputs must not find them there.
        for memory in self.batch.of("input"):
            self.backend.fill(memory, POISON)
        timing = self._time(
            lambda: program.round_trip(self.batch, self.inputs.columns, spare, parts, steps=steps),
            POISON ^ 0xFF,
        )
        self._require_same("with transfers", spare)
        return timing.seconds

    def time_end_to_end(self, spare: Output) -> None:
        """Whole, and where shapes are searched also in parts. The faster way counts."""
        searched = self.inputs.rows in self.job.search_batches
        ways = {
            parts: [
                self._round_trip(spare, parts) for _ in range(self.job.settings.end_to_end_samples)
            ]
            for parts in (1, *[_PARTS] * searched)
        }
        self._parts = min(ways, key=lambda parts: statistics.median(ways[parts]))
        self._end_to_end = ways[self._parts]

    def measure_energy(self, spare: Output) -> None:
        """Of launches back to back, the last of which is checked."""
        launches = math.ceil(_BURST_SECONDS / statistics.median(self.samples))

        def burst() -> None:
            self._announce(self.benchmark.variant)
            for _ in range(launches):
                self.programs[self.shape].enqueue(self.batch, steps=self.job.steps)
            self.backend.wait()

        self.batch.poison()
        with self.batch.cache_policy():
            seconds = self.job.settings.energy_seconds
            joules = joules_per_call(burst, self.backend.millijoules, seconds)
        if joules:
            self._require_same("for its energy", self._fetch(spare))
            self._joules = _rounded(joules / launches)

    def result(self, compared_with: Sequence[str]) -> Result:
        return self.deferred_result(compared_with)()

    def deferred_result(self, compared_with: Sequence[str]) -> Callable[[], Result]:
        """A result holds a disassembly, which takes a second and needs nothing on the card."""
        cubin = self.programs[self.shape].binary
        fused = cubin.name.endswith(FUSED_SUFFIX)
        kernel, job = self.plan.launches[-1].kernel, self.job

        def with_code() -> Result:
            if job.device.backend != "cuda":
                return result
            code = sass.summarise(cubin, kernel, chained=job.operation.chained)
            return result.model_copy(update={"code": code})

        result = Result(
            shape=self.shape,
            search=self._searched,
            operations_per_row=self.job.steps,
            samples=[_rounded(value) for value in self.samples],
            end_to_end_samples=[_rounded(value) for value in self._end_to_end],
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
            end_to_end_parts=self._parts,
            carries_fused=fused if self.plan.field.fuse_carries else None,
        )
        return with_code


def _rounded(seconds: float) -> float:
    """Device events are single precision."""
    return float(f"{seconds:.7g}")
