"""The records of kernels (docs/results.md): one file for each GPU model, operation and curve."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from pathlib import Path
from statistics import median_low
from typing import Annotated, Self

from filelock import FileLock
from pydantic import Field, model_validator

from eccbench.intervals import median_interval
from eccbench.records import FORMAT, Build, Model, Provenance, Seconds
from eccbench.records.kind import (
    BENCHMARK_COLUMNS,
    RATE_COLUMNS,
    TRAILING_COLUMNS,
    Entry,
    Record,
    RecordKind,
    Row,
)
from eccbench.records.machine_code_map import KnownBuild, MeasuredKernel


def nearest(sizes: Iterable[int], rows: int) -> int:
    """The batch size that is nearest to `rows` on a logarithmic scale. The larger wins a tie."""
    return min(sizes, key=lambda size: (abs(math.log(size / rows)), -size))


class Code(Model):
    """Resource use and instruction counts, from the disassembly of the timed kernel."""

    registers: int
    stack_bytes: int
    shared_bytes: int
    opcodes: dict[str, int]
    # What one thread runs for one step of a dependent chain.
    step_opcodes: dict[str, int] | None
    # How often each opcode reads each pattern of registers, in that step or else the whole kernel.
    reads: dict[str, dict[str, int]]
    # The code size of the step, or else of the longest loop.
    loop_bytes: int
    # The instructions that move carries out of predicates and back, counted like `reads`.
    carry_spills: int


class Table(Model):
    size_bytes: int
    build_seconds: Seconds


class Result(Model):
    """The times of a variant at one batch size. It exists only if the output was right."""

    shape: tuple[int, int]
    # The seconds of each launch shape, if the shapes were searched at this batch size.
    search: dict[str, Seconds]
    operations_per_row: int
    samples: Annotated[list[Seconds], Field(min_length=1)]
    end_to_end_samples: Annotated[list[Seconds], Field(min_length=1)]
    sm_clock_mhz: list[int]
    throttled_by: list[str]
    device_bytes: int
    l2_window_bytes: int
    table: Table | None
    field: str
    ranks_fields: bool
    lanes: int
    general: bool
    fully_reduced: bool
    rows_checked: int
    compared_with: list[str]
    code: Code | None
    # The energy that the whole card used for one launch, if that was measured.
    joules: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    # The batch was cut into at most this many chunks, whose copies overlapped the launches.
    end_to_end_parts: Annotated[int, Field(ge=1)] = 1
    # A variant that asks for carry fusion has False here if it was built without it.
    carries_fused: bool | None = None
    # A pipeline has the median seconds of each of its stages, from further launches.
    stages: dict[str, Seconds] | None = None

    def columns(self, batch: int) -> Row:
        operations, seconds = batch * self.operations_per_row, median_interval(self.samples)
        copied = ("search", "code", "operations_per_row", "carries_fused", "field", "lanes")
        copied_too = ("general", "ranks_fields", "fully_reduced", "l2_window_bytes", "stages")
        return {
            **{name: getattr(self, name) for name in (*copied, *copied_too)},
            "ops_per_s": operations / seconds.median,
            "ops_per_s_low": operations / seconds.high,
            "ops_per_s_high": operations / seconds.low,
            "end_to_end_ops_per_s": operations / median_interval(self.end_to_end_samples).median,
            "samples": len(self.samples),
            "shape": "{}x{}".format(*self.shape),
            "registers": self.code.registers if self.code else None,
            "sm_clock_mhz": median_low(self.sm_clock_mhz) if self.sm_clock_mhz else None,
            "throttled_by": ", ".join(self.throttled_by),
            "bytes_per_row": round(self.device_bytes / batch, 1),
            "joules_per_op": self.joules and self.joules / operations,
            "table_bytes": self.table.size_bytes if self.table else None,
            "table_build_seconds": self.table.build_seconds if self.table else None,
        }


class _Attempt(Model):
    variant: str
    batch: Annotated[int, Field(ge=1)]
    fingerprint: str
    error: str | None = None


class Measurement(_Attempt):
    result: Result | None = None
    # The error says nothing about the outputs, as with a timeout. A later run tries again.
    transient: bool = False

    @property
    def key(self) -> Hashable:
        return self.variant, self.batch

    @property
    def is_conclusive(self) -> bool:
        return not self.transient

    @model_validator(mode="after")
    def _result_or_error(self) -> Self:
        if (self.result is None) == (self.error is None):
            raise ValueError("a measurement has either a result or an error")
        return self


class Profile(_Attempt):
    shape: tuple[int, int]
    profiler: str | None = None
    # The name of Nsight Compute's CSV export, beside the record. Without one, `error` says why.
    export: Annotated[str, Field(pattern=r"^[\w.-]+$")] | None = None

    @property
    def key(self) -> Hashable:
        return self.variant

    @property
    def is_conclusive(self) -> bool:
        return bool(self.export)


class Invocation(Model):
    """What one invocation of eccbench added to a record."""

    provenance: Provenance
    measurements: list[Measurement] = Field(default_factory=list)
    profiles: list[Profile] = Field(default_factory=list)
    # The build of each variant. Format 1 has none.
    builds: dict[str, Build] = Field(default_factory=dict)

    @property
    def attempts(self) -> list[Measurement | Profile]:
        return [*self.measurements, *self.profiles]

    def has_code(self, variant: str, build: Build | None) -> bool:
        recorded = self.builds.get(variant)
        return recorded.same_code(build) if recorded and build else False

    def filtered(self, keep: Callable[[Measurement | Profile], bool]) -> "Invocation":
        variants = {attempt.variant for attempt in filter(keep, self.attempts)}
        return Invocation(
            provenance=self.provenance,
            measurements=[*filter(keep, self.measurements)],
            profiles=[*filter(keep, self.profiles)],
            builds={name: build for name, build in self.builds.items() if name in variants},
        )

    def search_columns(self, measurement: Measurement) -> Row:
        """The launch shapes that were tried, and the batch size per SM at which they were."""
        same_variant = (m for m in self.measurements if m.variant == measurement.variant)
        sizes = [m.batch for m in same_variant if m.result and m.result.search]
        sms = self.provenance.device.multiprocessors
        return {
            "shapes_tried": [(*s,) for s in self.provenance.configuration.get("shapes", [])],
            "searched_at": nearest(sizes, measurement.batch) / sms if sizes else None,
        }


class WrongBuild(Model):
    """Machine code that gave a wrong output. No later run removes it from the record."""

    variant: str
    batch: int
    error: str
    compiler: str
    build: Build


class KernelRecord(Record):
    operation: str
    curve: str
    pieces: list[Invocation]
    wrong_builds: list[WrongBuild] = Field(default_factory=list)

    @model_validator(mode="after")
    def _no_duplicates(self) -> Self:
        keys = [attempt.key for invocation in self.pieces for attempt in invocation.attempts]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise ValueError(f"duplicate rows for {repeated[0]}")
        return self

    @property
    def name(self) -> str:
        return f"{self.operation}.{self.curve}"

    def measurements(self) -> Iterator[Measurement]:
        return (m for invocation in self.pieces for m in invocation.measurements)

    def provenances(self) -> list[Provenance]:
        return [invocation.provenance for invocation in self.pieces]

    def known_wrong(self, build: Build, compiler: str) -> WrongBuild | None:
        """Finds a failure of the same machine code, under any variant's name.

        The same source counts too, because a new comment can change __LINE__ and so the code.
        """
        for wrong in self.wrong_builds:
            same_source = (wrong.build.fingerprint, wrong.compiler) == (build.fingerprint, compiler)
            if same_source or build.same_code(wrong.build):
                return wrong
        return None

    def failed_if_ever_wrong(self, invocation: Invocation, measured: Measurement) -> Measurement:
        """Replaces the result by an error if the same code gave a wrong output at any time."""
        fault: Measurement | WrongBuild | None
        if build := invocation.builds.get(measured.variant):
            fault = self.known_wrong(build, invocation.provenance.compiler)
        else:
            # Format 1 identifies code only by its fingerprint.
            code = measured.variant, measured.fingerprint
            same = (m for m in self.measurements() if (m.variant, m.fingerprint) == code)
            fault = next((other for other in same if other.error and other.is_conclusive), None)
        if measured.result and fault:
            cause = f"failed at a batch of {fault.batch}: {fault.error}"
            return measured.model_copy(update={"result": None, "error": cause})
        return measured

    def _kernel(self, invocation: Invocation, attempt: Measurement | Profile) -> MeasuredKernel:
        name = f"{self.name}.{attempt.variant}"
        builds = [
            KnownBuild.of(other.builds[attempt.variant], name, other.provenance)
            for other in (invocation, *self.pieces)
            if attempt.variant in other.builds
        ]
        launched = attempt if isinstance(attempt, Profile) else attempt.result
        shape = launched.shape if launched else None
        return MeasuredKernel(name, invocation.provenance, attempt.fingerprint, shape, builds)

    def measured_kernels(self) -> Iterator[MeasuredKernel]:
        return (self._kernel(i, attempt) for i in self.pieces for attempt in i.attempts)

    def entry(self, invocation: Invocation, attempt: Measurement | Profile, values: Row) -> Entry:
        kernel, origin = self._kernel(invocation, attempt), invocation.provenance
        names = {"operation": self.operation, "curve": self.curve, "variant": attempt.variant}
        sizes = {
            "batch": attempt.batch,
            "batch_per_sm": attempt.batch / origin.device.multiprocessors,
        }
        outcome = attempt.error, not attempt.is_conclusive
        return Entry(kernel.benchmark, origin, names | sizes | values, *outcome, kernel)

    def entries_of(self, invocation: Invocation) -> Iterator[Entry]:
        for stored in invocation.measurements:
            m = self.failed_if_ever_wrong(invocation, stored)
            values = m.result.columns(m.batch) | invocation.search_columns(m) if m.result else {}
            yield self.entry(invocation, m, values)

    def entries(self) -> Iterator[Entry]:
        return (entry for invocation in self.pieces for entry in self.entries_of(invocation))


KERNELS = RecordKind(
    name="kernels",
    suffix=".record.json",
    model=KernelRecord,
    columns=(
        *("source", "gpu", "backend", "multiprocessors", *BENCHMARK_COLUMNS, "batch", "verified"),
        *("device_code_run", *RATE_COLUMNS, "end_to_end_ops_per_s", "samples", "shape"),
        *("registers", "sm_clock_mhz", "throttled_by", "fully_reduced", "bytes_per_row", "field"),
        *("lanes", "table_bytes", "table_build_seconds", "joules_per_op", "l2_window_bytes"),
        *TRAILING_COLUMNS,
    ),
    summary=(
        *("gpu", *BENCHMARK_COLUMNS, "batch", "verified", "ops_per_s", "shape", "fully_reduced"),
        *("throttled_by", "status"),
    ),
    internal_columns=(
        *("target", "general", "ranks_fields", "code", "operations_per_row", "carries_fused"),
        *("search", "times_cpu", "shapes_tried", "searched_at", "batch_per_sm", "machine_code"),
        "stages",
    ),
    keys=(*BENCHMARK_COLUMNS, "batch"),
)


def read_or_new(path: Path, operation: str, curve: str) -> KernelRecord:
    new = KernelRecord(format=FORMAT, operation=operation, curve=curve, pieces=[])
    return KERNELS.read(path) if path.exists() else new


def add_invocation(path: Path, operation: str, curve: str, new: Invocation) -> None:
    """Adds an invocation to a record. It replaces what it measured again, and nothing else.

    A transient failure, or a profile without counters, does not replace what the same code gave.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / ".lock"):
        record = read_or_new(path, operation, curve)
        settled = {
            attempt.key
            for old in record.pieces
            for attempt in old.attempts
            if attempt.is_conclusive
            and old.has_code(attempt.variant, new.builds.get(attempt.variant))
        }
        new = new.filtered(lambda attempt: attempt.is_conclusive or attempt.key not in settled)
        replaced = {attempt.key for attempt in new.attempts}
        older = [old.filtered(lambda attempt: attempt.key not in replaced) for old in record.pieces]
        compiler = new.provenance.compiler
        for m in new.measurements:
            build = new.builds.get(m.variant)
            if m.error and m.is_conclusive and build and not record.known_wrong(build, compiler):
                wrong = WrongBuild(
                    variant=m.variant, batch=m.batch, error=m.error, compiler=compiler, build=build
                )
                record.wrong_builds.append(wrong)
        kept = [invocation for invocation in (*older, new) if invocation.attempts]
        record.model_copy(update={"format": FORMAT, "pieces": kept}).write(path)
