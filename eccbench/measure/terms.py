"""The inputs of a multi-scalar multiplication, whose sum is known without computing it."""

from collections.abc import Iterator, Sequence

import numpy as np

from eccbench import catalog
from eccbench.backends.base import Backend, Memory
from eccbench.backends.program import Program
from eccbench.build.plan import Buffer, Launch, Plan
from eccbench.curves import CURVES, limb_count
from eccbench.errors import KernelError
from eccbench.limbs import Column, row_at
from eccbench.measure.checked_rows import rows_to_check
from eccbench.operations import OPERATIONS, Operation, Row
from eccbench.operations.msm import KnownPoint
from eccbench.reference import weierstrass

_TABLE_ENTRIES = 8 * 256
# The sum of the logarithms comes back from the GPU in this many parts at most.
_PARTS = 1 << 15


def _scalars_kernel(operation: Operation) -> str:
    return operation.operands[0].generator.function.rpartition(":")[2]


def terms_plan(curve: str) -> Plan:
    """The kernels of ecops/inputs/random_terms.cuh. Their buffers give only names and types."""
    points = KnownPoint.generator
    scalars = dict.fromkeys(_scalars_kernel(o) for o in OPERATIONS.values() if o.sums_rows)
    k, x, y, sums = (Buffer(name, "scratch", "Plain", 0) for name in ("k", "x", "y", "sums"))
    table = Buffer("table", "scratch", "ecc::Affine<Curve>", 0)
    launches = (
        *(Launch(name, f"ecc::{name}", "rows", ("rows", "seed"), (k,)) for name in scalars),
        Launch("multiples", "ecc::multiples_by_byte", "rows", ("rows",), (table,)),
        Launch("points", points.function, "rows", ("rows", "seed"), (table, x, y)),
        Launch("logarithms", "ecc::sum_logarithms", "rows", ("parts", "rows", "seed"), (k, sums)),
    )
    field = catalog.field_variant(catalog.PLAIN_FIELD, curve)
    return Plan(curve, field, points.header, True, (), launches, None, on_scalars=True)


def _tag(seed: int, row: int) -> int:
    """The logarithm of a point, as row_tag of ecops/inputs/random_inputs.cuh gives it."""
    x = seed << 32 | row + 1
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        x = (x ^ x >> shift) * factor % 2**64
    return x ^ x >> 31


class Terms:
    """The points stay the same, as a prover's do. The scalars are new for every launch."""

    def __init__(
        self,
        backend: Backend,
        operation: Operation,
        curve: str,
        rows: int,
        seeds: Iterator[int],
        checked_rows: int,
    ) -> None:
        self.backend, self.rows, self.limbs = backend, rows, limb_count(curve)
        self._curve, self._seeds = CURVES[curve], seeds
        self._program, self._scalars = (
            Program(backend, terms_plan(curve)),
            _scalars_kernel(operation),
        )
        self._points_seed, width = next(seeds), 4 * self.limbs
        self.memory = [backend.allocate(rows * width) for _ in operation.inputs]
        self._sums = backend.allocate(min(rows, _PARTS) * 2 * width)
        self._table = backend.allocate(_TABLE_ENTRIES * 2 * width)
        self._program.launch("multiples", _TABLE_ENTRIES, self._table)
        self.restore_points()
        self.renew()
        self.sample = rows_to_check(rows, checked_rows, self._points_seed)
        for row in self.sample:
            k, *point = self.term(row)
            if k >= self._curve.n or (*point,) != self._multiple(_tag(self._points_seed, row)):
                raise KernelError(f"has no inputs: {self._program.plan.header} made a wrong term")

    def _multiple(self, logarithm: int) -> Row:
        return weierstrass.multiply(self._curve, logarithm % self._curve.n, self._curve.generator)

    def _copy(self, memory: Memory, limbs: int) -> Column:
        column = np.empty((memory.size // (4 * limbs), limbs), np.uint32)
        self.backend.download(column, memory)
        self.backend.wait()
        return column

    def read(self, cells: Sequence[Memory]) -> Row:
        """Downloads one value from each."""
        return row_at([self._copy(memory, self.limbs) for memory in cells], 0)

    def term(self, row: int) -> Row:
        width = 4 * self.limbs
        return self.read([Memory(memory.address + row * width, width) for memory in self.memory])

    def restore_points(self) -> None:
        self._program.launch("points", self.rows, self._points_seed, self._table, *self.memory[1:])
        self.backend.wait()

    def renew(self) -> None:
        """Draws new scalars, and sets `expected` to their sum."""
        k, parts = self.memory[0], min(self.rows, _PARTS)
        self._program.launch(self._scalars, self.rows, next(self._seeds), k)
        self._program.launch("logarithms", parts, self.rows, self._points_seed, k, self._sums)
        columns = self._copy(self._sums, 2 * self.limbs).sum(axis=0, dtype=np.uint64).tolist()
        self.expected = self._multiple(sum(value << 32 * i for i, value in enumerate(columns)))
