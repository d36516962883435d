"""Valid and distinct inputs from a seed, made on the device and shared by a job's variants."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from eccbench import catalog
from eccbench.backends.base import Backend, Memory
from eccbench.backends.program import Batch, Program
from eccbench.build.plan import Plan, make_plan
from eccbench.catalog.declarations import Kernel
from eccbench.curves import limb_count
from eccbench.errors import KernelError
from eccbench.files import ROOT
from eccbench.limbs import Column, row_at
from eccbench.measure.checked_rows import rows_to_check
from eccbench.measure.terms import terms_plan
from eccbench.operations import Operation, Row
from eccbench.operations.operand import Operand

# A generator also uses the next few seeds after the one that it is given.
_SEEDS_PER_ROUND = 16


def _generator_plan(operand: Operand, curve: str) -> Plan:
    generator = operand.generator
    modulus = f"{curve}-n" if generator.modulo_order else curve
    derivation = generator.derivation and str(ROOT / generator.derivation)
    return make_plan(
        modulus,
        catalog.field_variant(catalog.PLAIN_FIELD, modulus),
        Kernel(header=generator.header, function=generator.function, derivation=derivation),
        on_points=generator.on_points,
        scalars=("rows", "seed"),
        inputs=[],
        outputs=[str(position) for position in range(len(operand.columns))],
        on_scalars=generator.scheme is not None,
        scheme=generator.scheme,
    )


def generator_plans(operation: Operation, curve: str) -> list[Plan]:
    if operation.sums_rows:
        return [terms_plan(curve)]
    return [_generator_plan(operand, curve) for operand in operation.operands]


def seeds_from(seed: int) -> Iterator[int]:
    """Yields a seed for each set of inputs that a job will need."""
    return (value % 2**32 for value in itertools.count(seed, _SEEDS_PER_ROUND))


class Inputs:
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
        self._operation, self._seeds, self._seed = operation, seeds, next(seeds)
        self.sample = rows_to_check(rows, checked_rows, self._seed)
        self._generators = [
            (Program(backend, plan), Batch.allocate(backend, plan, rows))
            for plan in generator_plans(operation, curve)
        ]
        self.memory: list[Memory] = []
        # Scalars are stored at the field's width, and a group's order may be much shorter.
        self._widened: list[tuple[Memory, Memory, int]] = []
        for operand, (_, batch) in zip(operation.operands, self._generators, strict=True):
            distinct = 1 if operand.shared else rows
            for made in batch.of("output"):
                column = made
                if (distinct, made.size) != (rows, size := 4 * self.limbs * rows):
                    self._widened.append((column := backend.allocate(size), made, distinct))
                self.memory.append(column)
        self._pinned: list[Column] = []
        self._pinned_seed: int | None = None
        self.restore()
        self._require_valid()

    def _require_valid(self) -> None:
        for operand, (program, batch) in zip(
            self._operation.operands, self._generators, strict=True
        ):
            values = self.rows_at(batch.of("output"), self.sample)
            valid = (
                operand.is_well_generated(value, batch.plan.curve, index)
                for index, value in zip(self.sample, values, strict=True)
            )
            if len({*values}) < len(values) or not all(valid):
                header = program.plan.header
                raise KernelError(f"has no inputs: {header}, on the sos field, made invalid ones")

    def renew(self) -> None:
        """Gives every row values that it has not had before."""
        self._seed = next(self._seeds)
        self.restore()

    def restore(self) -> None:
        """Generates the current values again."""
        for position, (program, batch) in enumerate(self._generators):
            program.enqueue(batch, seed=(self._seed + position) % 2**32)
        for memory, made, distinct in self._widened:
            narrow, wide = self._copy(made), np.zeros((self.rows, self.limbs), np.uint32)
            wide[:, : narrow.shape[1]] = narrow[:distinct]
            self.backend.upload(memory, wide)
            self.backend.wait()
        # A fault of a generator must not be attributed to the variant that runs next.
        self.backend.wait()

    def _copy(self, memory: Memory, rows: int | None = None) -> Column:
        column = np.empty(memory.size // 4, np.uint32).reshape(rows or self.rows, -1)
        self.backend.download(column, memory)
        self.backend.wait()
        return column

    def download(self) -> list[Column]:
        """Copies the columns as the device holds them now."""
        return [self._copy(memory) for memory in self.memory]

    @property
    def columns(self) -> list[Column]:
        """The current values in pinned memory. They are downloaded on first use."""
        if self._pinned_seed != self._seed:
            self._pinned = self._pinned or [
                self.backend.staging(self.rows, self.limbs) for _ in self.memory
            ]
            for column, memory in zip(self._pinned, self.memory, strict=True):
                self.backend.download(column, memory)
            self.backend.wait()
            self._pinned_seed = self._seed
        return self._pinned

    def rows_at(self, columns: Sequence[Memory], indices: Sequence[int]) -> list[Row]:
        """Downloads some rows of columns that are as long as the inputs."""

        def cell(memory: Memory, index: int) -> Column:
            width = memory.size // self.rows
            return self._copy(Memory(memory.address + index * width, width), 1)

        return [row_at([cell(memory, index) for memory in columns], 0) for index in indices]


def make_inputs(
    backend: Backend, operation: Operation, curve: str, rows: int, seed: int, checked_rows: int
) -> Inputs:
    return Inputs(backend, operation, curve, rows, seeds_from(seed), checked_rows)
