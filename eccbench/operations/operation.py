"""An operation: its operands, its result, and the reference function that computes it."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from random import Random

from eccbench.curves import CURVES
from eccbench.operations.json_line import JsonLine
from eccbench.operations.operand import REFUSED, Operand, Row, Value


@dataclass(frozen=True)
class Operation:
    name: str
    operands: tuple[Operand, ...]
    result: Value
    # The reference, as compute(curve, row, steps). Only a chained operation uses `steps`.
    compute: Callable[[str, Row, int], Row]
    # The operation is timed as a dependent chain of many steps on each input.
    chained: bool = False
    # One step is a whole modular multiplication or squaring, which every field has.
    is_field_multiplication: bool = False
    # The kernels are templates over a curve, and not over a field.
    on_points: bool = False
    # The kernels also compute modulo the order of the group, as the protocols do.
    on_scalars: bool = False
    # The curves on which the operation is defined. None means all.
    curves: tuple[str, ...] | None = None
    # The C++ type of the signature scheme, in ecops/protocols/schemes.cuh.
    scheme: str | None = None
    # Why a kernel may return REFUSED for operands that are each in range.
    refusal: str = ""
    # The result if an operand that is `finite_only` is the point at infinity.
    result_at_infinity: Row | None = None
    # One line of `eval` may take several consecutive rows. The first of them gets the result.
    spans_rows: bool = False
    # A batch has one result, which is the sum of the points that `compute` gives for its rows.
    sums_rows: bool = False
    # This is that operation on other inputs. A variant declares a kernel only for that one.
    kernels_from: str | None = None
    # Gives, for a curve, the edge cases in which the operands depend on each other.
    joint_edge_cases: Callable[[str], list[Row]] = lambda curve: []
    # Where more than one result is right, accepts(curve, row, result) judges a library's result.
    accepts: Callable[[str, Row, Row], bool] | None = None

    @property
    def inputs(self) -> list[str]:
        return [column for operand in self.operands for column in operand.columns]

    @property
    def secret_columns(self) -> list[bool]:
        """Whether each input column is secret."""
        return [operand.secret for operand in self.operands for _ in operand.columns]

    def runs_on(self, curve: str) -> bool:
        if curve not in CURVES:
            return not self.on_points and curve in (self.curves or [curve])
        suitable = CURVES[curve].supports_protocols or not self.on_scalars
        return suitable and curve in (self.curves or CURVES)

    def parse(self, text: str, curve: str) -> Row:
        """Reads one line of `eval`. Raises RowError with the cause."""
        line = JsonLine(text)
        return sum((operand.parse(line, curve) for operand in self.operands), ())

    def format(self, result: Row, curve: str) -> Mapping[str, object]:
        """The result as `eval` prints it."""
        if self.refusal and REFUSED in result:
            return {"error": self.refusal}
        return self.result.format(result, curve)

    def result_without_kernel(self, row: Row) -> Row | None:
        """The result if `row` has infinity where the kernels take finite points, or else None."""
        start = 0
        for operand in self.operands:
            value = row[start : (start := start + len(operand.columns))]
            if operand.finite_only and not any(value):
                return self.result_at_infinity
        return None

    def edge_rows(self, curve: str) -> list[Row]:
        """Every combination of the operands' edge cases, and then the joint ones."""
        combinations = itertools.product(*(operand.edge_cases(curve) for operand in self.operands))
        return [sum(values, ()) for values in combinations] + self.joint_edge_cases(curve)

    def random_rows(self, curve: str, count: int, seed: int | str) -> list[Row]:
        """Inputs that depend only on the seed. Some signatures and pairing checks are invalid."""
        rng = Random(f"{self.name}.{curve}{seed}")

        def draw(operand: Operand) -> Row:
            return operand.random(curve, Random(f"{curve}{seed}") if operand.shared else rng)

        return [sum(map(draw, self.operands), ()) for _ in range(count)]
