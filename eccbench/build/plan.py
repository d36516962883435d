"""A benchmark's buffers and launches, as data that every back end follows."""

import itertools
import runpy
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from eccbench.build.derivation import Derived, derived
from eccbench.catalog import Benchmark
from eccbench.catalog.declarations import FieldVariant, Grid, Kernel, OnCpu
from eccbench.curves import CURVES, limb_count
from eccbench.errors import EccbenchError
from eccbench.operations import OPERATIONS

# Scratch is sized in whole tiles of ecops/common/column_major.cuh.
TILE_ROWS = 32
# Kernels count rows in 32 bits, with room for a sign and a grid's stride.
MAX_ROWS = 2**30
_ALIGNMENT = 256

Role = Literal["input", "output", "scratch", "table"]


class Shape(NamedTuple):
    """A launch shape: blocks of `threads`, with registers capped so that `blocks` fit on an SM."""

    threads: Literal[32, 64, 128, 256, 512]
    blocks: Annotated[int, Field(ge=1, le=16)]

    def __str__(self) -> str:
        return f"{self.threads}x{self.blocks}"

    @classmethod
    def parse(cls, text: str) -> "Shape":
        return cls._make(map(int, text.split("x")))


DEFAULT_SHAPE = Shape(128, 4)
# Longer points than these get all registers. With fewer, ptxas turns some selects into stores to
# the stack that only one of the two cases makes, and such a kernel is not constant time.
_MOST_SHORT_LIMBS, ALL_REGISTERS = 8, Shape(128, 2)


@dataclass(frozen=True)
class Buffer:
    name: str
    role: Role
    type: str
    entry_bytes: int
    # A table and a sum have a fixed number of entries. By default there is one for each row.
    entries: int | None = None
    # A pipeline's buffer has this number of entries for a number of rows.
    entries_for: Callable[[int], int] | None = None

    def size(self, rows: int) -> int:
        if self.entries_for:
            return self.entries_for(rows) * self.entry_bytes
        if self.role == "scratch":
            rows = -(-rows // TILE_ROWS) * TILE_ROWS
        return (self.entries or rows) * self.entry_bytes


@dataclass(frozen=True)
class Launch:
    kernel: str
    function: str
    # An integer is a fixed number of instances.
    grid: Grid | int
    scalars: tuple[str, ...]
    buffers: tuple[Buffer, ...]
    # These template arguments of the function follow the field or curve.
    arguments: tuple[str, ...] = ()
    # A pipeline's kernel may have a launch shape of its own, which no search changes.
    shape: Shape | None = None

    def blocks(self, rows: int, shape: Shape, lanes: int, multiprocessors: int) -> int:
        instances = self.grid if isinstance(self.grid, int) else rows
        needed = -(-instances // (shape.threads // lanes))
        return min(needed, multiprocessors * shape.blocks) if self.grid == "resident" else needed


class Step(NamedTuple):
    """One launch in a pipeline's schedule."""

    # The steps of one stage are consecutive, and their time is recorded together.
    stage: str
    kernel: str
    # This is rounded up to whole blocks.
    threads: int
    # The kernel gets those of them that it names.
    scalars: dict[str, int]


@dataclass(frozen=True)
class Plan:
    curve: str
    field: FieldVariant
    header: str
    on_points: bool
    # These launches build the table. They run once, and are timed separately.
    setup: tuple[Launch, ...]
    # These launches are the timed region. The last is the one that is disassembled and profiled.
    launches: tuple[Launch, ...]
    # The end of this buffer lies in the persisting L2 window.
    persist: str | None
    # If this is set, the curve also has a field modulo its order.
    on_scalars: bool = False
    # These are the kernel's include paths. The field may have more.
    include_paths: tuple[str, ...] = ()
    derivation: str | None = None
    derivation_arguments: tuple[bool | int, ...] = ()
    kernel_block_wide: bool = False
    cpu: OnCpu | None = None
    # The Python file of a pipeline, which sets the next two (docs/msm.md).
    pipeline: str | None = None
    # schedule(rows, shape, multiprocessors) says how often and in what order `launches` run.
    schedule: Callable[[int, Shape, int], Iterable[Step]] | None = None
    # These buffers come first, whether or not a timed kernel takes them.
    declared: tuple[Buffer, ...] = ()

    @property
    def table_holds_inputs(self) -> bool:
        """Whether the table is made from a batch's inputs, and not from the curve alone."""
        return any(buffer.role == "input" for launch in self.setup for buffer in launch.buffers)

    @property
    def derived(self) -> Derived:
        return derived(self.field, self.curve, self.derivation, *self.derivation_arguments)

    @property
    def kernels(self) -> list[str]:
        return [launch.kernel for launch in self.setup + self.launches]

    @property
    def lanes(self) -> int:
        """The number of threads that work on one input."""
        return self.derived.lanes or self.field.lanes

    @property
    def block_wide(self) -> bool:
        return self.field.block_wide or self.kernel_block_wide

    @property
    def default_shape(self) -> Shape:
        if self.lanes > DEFAULT_SHAPE.threads:
            return Shape(512, 1)
        has_long_points = self.on_points and limb_count(self.curve) > _MOST_SHORT_LIMBS
        return ALL_REGISTERS if has_long_points else DEFAULT_SHAPE

    def buffers(self, *roles: Role) -> list[Buffer]:
        used = (buffer for launch in self.launches for buffer in launch.buffers)
        return [buffer for buffer in dict.fromkeys((*self.declared, *used)) if buffer.role in roles]

    def size(self, rows: int, *roles: Role) -> int:
        return sum(buffer.size(rows) for buffer in self.buffers(*roles))

    def offsets(self, rows: int) -> list[int]:
        """Where each scratch buffer begins if all lie in one allocation, and last its size."""
        sizes = (-(-b.size(rows) // _ALIGNMENT) * _ALIGNMENT for b in self.buffers("scratch"))
        return [*itertools.accumulate(sizes, initial=0)]


def make_plan(
    curve: str,
    field: FieldVariant,
    kernel: Kernel,
    *,
    on_points: bool,
    scalars: tuple[str, ...],
    inputs: list[str],
    outputs: list[str],
    on_scalars: bool = False,
    scheme: str | None = None,
    output_rows: int | None = None,
) -> Plan:
    """A kernel's arguments are its scalars, inputs, outputs, scratch and table, in that order."""
    width = 4 * limb_count(curve)
    buffers = [
        *(Buffer(f"in_{name}", "input", "const Plain", width) for name in inputs),
        *(Buffer(f"out_{name}", "output", "Plain", width, output_rows) for name in outputs),
        *(
            Buffer(name, "scratch", "u32", kernel.scratch_elements * width)
            for name in kernel.scratch
        ),
    ]
    setup = []
    if declared := kernel.table:
        entries = declared.entries or CURVES[curve].n.bit_length()
        entry_bytes = declared.elements_per_entry * width
        table = Buffer("table", "table", declared.entry_type, entry_bytes, entries)
        buffers.append(table)
        setup.append(
            Launch("build_table", declared.function, entries, (), (table,), declared.arguments)
        )
    name = kernel.function.rpartition(":")[2]
    arguments = (*kernel.arguments, *filter(None, [scheme]))
    launches = (Launch(name, kernel.function, kernel.grid, scalars, tuple(buffers), arguments),)
    return Plan(
        curve,
        field,
        kernel.header,
        on_points,
        tuple(setup),
        launches,
        kernel.persist,
        on_scalars,
        kernel.include_paths,
        kernel.derivation,
        kernel.derivation_arguments,
        kernel.block_wide,
        kernel.cpu,
    )


@cache
def _expansion(pipeline: str) -> Callable[[Plan], Plan]:
    try:
        expand: Callable[[Plan], Plan] = runpy.run_path(pipeline)["expand"]
    except (Exception, SystemExit) as error:
        raise EccbenchError(f"The pipeline {pipeline} gives no expand(): {error!r}") from None
    return expand


def plan_of(benchmark: Benchmark) -> Plan:
    operation = OPERATIONS[benchmark.operation]
    plan = make_plan(
        benchmark.curve,
        benchmark.field,
        benchmark.kernel,
        on_points=operation.on_points,
        scalars=("rows", "steps") if operation.chained else ("rows",),
        inputs=operation.inputs,
        outputs=list(operation.result.columns),
        on_scalars=operation.on_scalars,
        scheme=operation.scheme,
        output_rows=1 if operation.sums_rows else None,
    )
    if (pipeline := benchmark.kernel.pipeline) and not plan.derived.error:
        expand = _expansion(pipeline)
        try:
            return expand(replace(plan, pipeline=pipeline))
        except (Exception, SystemExit) as error:
            raise EccbenchError(f"expand() of the pipeline {pipeline} failed: {error!r}") from None
    return plan
