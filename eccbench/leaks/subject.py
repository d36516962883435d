"""A benchmark under examination: which of its inputs are secret, and rows that differ in those."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle

import numpy as np

from eccbench.catalog import Benchmark
from eccbench.curves import CURVES, MODULI, limb_count
from eccbench.errors import KernelError
from eccbench.limbs import Column, to_column
from eccbench.operations import OPERATIONS, Kind, Row, expected
from eccbench.plan import Shape
from eccbench.program import Batch, Program
from eccbench.random_rows import random_rows

_SECRET = (Kind.RESIDUE, Kind.NONZERO_RESIDUE, Kind.SCALAR, Kind.PRIVATE_KEY, Kind.NONCE)
# Every lane of a warp has a row of its own.
_DISTINCT_ROWS = 32


def secret_columns(operation: str) -> list[bool]:
    operands = OPERATIONS[operation].operands
    return [operand.kind in _SECRET for operand in operands for _ in operand.columns]


@dataclass(frozen=True)
class Subject:
    benchmark: Benchmark
    shape: Shape

    @property
    def secret(self) -> list[bool]:
        return secret_columns(self.benchmark.operation)

    def _drawn(self, seed: int) -> list[Row]:
        return random_rows(self.benchmark.operation, self.benchmark.curve, _DISTINCT_ROWS, seed)

    @cached_property
    def _public(self) -> list[Row]:
        return self._drawn(0)

    def _with(self, secrets: Iterable[Row]) -> list[Row]:
        return [
            tuple(a if secret else b for a, b, secret in zip(own, public, self.secret, strict=True))
            for own, public in zip(secrets, self._public, strict=False)
        ]

    def random(self, seed: int) -> list[Row]:
        return self._with(self._drawn(seed))

    def fixed(self, value: int) -> list[Row]:
        """Every secret has this value, modulo the group's order or the prime."""
        curve, on_points = self.benchmark.curve, OPERATIONS[self.benchmark.operation].on_points
        modulus = CURVES[curve].n if on_points else MODULI[curve]
        return self._with(cycle([(value % modulus,) * len(self.secret)]))

    def columns(self, rows: Sequence[Row], count: int) -> list[Column]:
        """The rows, repeated to that count."""
        limbs = limb_count(self.benchmark.curve)
        return [np.resize(to_column(own, limbs), (count, limbs)) for own in zip(*rows, strict=True)]

    def require_right(self, rows: Sequence[Row], output: Sequence[Column]) -> None:
        """A kernel that did no work would pass every check."""
        names, count = (self.benchmark.operation, self.benchmark.curve), len(output[0])
        answers = self.columns([expected(*names, row) for row in rows[:count]], count)
        if not np.array_equal(answers, output):
            raise KernelError("gave a wrong output")

    def one_block(self, program: Program) -> Batch:
        batch = Batch.allocate(
            program.backend, program.plan, self.shape.threads // program.plan.lanes
        )
        program.set_up(batch)
        return batch

    def launch(self, program: Program, batch: Batch, rows: Sequence[Row]) -> float:
        """Checks the output, and returns the seconds."""
        batch.upload(inputs := self.columns(rows, batch.rows))
        batch.poison()
        timing = program.backend.time(lambda: program.enqueue(batch))
        batch.download(output := [np.empty_like(inputs[0]) for _ in batch.of("output")])
        program.backend.wait()
        self.require_right(rows, output)
        return timing.seconds
