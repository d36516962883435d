"""Point addition, point doubling and scalar multiplication on short Weierstrass curves."""

import itertools
from collections.abc import Mapping
from functools import partial
from random import Random

from eccbench.curves import CURVES, Curve
from eccbench.operations.field import parse_residues
from eccbench.operations.json_line import JsonLine, RowError
from eccbench.operations.operand import Generator, Operand, Row
from eccbench.operations.operation import Operation
from eccbench.reference import weierstrass
from eccbench.reference.weierstrass import INFINITY


def edge_scalars(curve: Curve) -> list[int]:
    """The scalar n - top makes a dummy addition meet the opposite point."""
    n, top = curve.n, 1 << curve.n.bit_length() - 1
    return [0, 1, 2, 3, n - 2, n - 1, n // 2, n // 2 + 1, top, top - 1, n - top, top // 3, 1 << 32]


def edge_points(curve: Curve) -> list[weierstrass.Point]:
    """G, the point with the least x (0 on SM2 and P-256) or else 3 G, 2 G, and their opposites."""
    g, lifted = curve.generator, (weierstrass.lift(curve, x) for x in itertools.count())
    least = weierstrass.multiply(curve, 3, g) if curve.has_cofactor else next(filter(None, lifted))
    chosen = [g, least, weierstrass.add(curve, g, g)]
    return chosen + [weierstrass.negate(curve, point) for point in chosen]


class Scalar(Operand):
    secret = True
    generator = Generator(modulo_order=True)

    def parse(self, line: JsonLine, curve: str) -> Row:
        return (line.integer_below(self.columns[0], CURVES[curve].n, "the group's order"),)

    def edge_cases(self, curve: str) -> list[Row]:
        return [(k,) for k in edge_scalars(CURVES[curve])]

    def random(self, curve: str, rng: Random) -> Row:
        return (rng.randrange(CURVES[curve].n),)


class SharedScalar(Scalar):
    shared = True


class Point(Operand):
    """An affine point of the group, or the point at infinity.

    `parse` takes any point of the curve. backends/subgroup.py then checks a whole batch.
    """

    generator = Generator(function="ecc::random_points", on_points=True)

    def parse(self, line: JsonLine, curve: str) -> Row:
        if line.all_null(self.columns):
            return INFINITY
        (x, y), name = parse_residues(line, self.columns, curve), ", ".join(self.columns)
        if not weierstrass.on_curve(CURVES[curve], (x, y)):
            raise RowError(f"the point ({name}) is not on the curve {curve}")
        return x, y

    def format(self, value: Row, curve: str) -> Mapping[str, object]:
        return dict.fromkeys(self.columns) if value == INFINITY else super().format(value, curve)

    def edge_cases(self, curve: str) -> list[Row]:
        return [*edge_points(CURVES[curve]), INFINITY]

    def random(self, curve: str, rng: Random) -> Row:
        group = CURVES[curve]
        if group.has_cofactor:
            return weierstrass.multiply(group, rng.randrange(group.n), group.generator)
        while not (point := weierstrass.lift(group, rng.randrange(group.p))):
            pass
        return point

    def is_well_generated(self, value: Row, modulus: str, index: int) -> bool:
        on_curve = weierstrass.on_curve(CURVES[modulus], (value[0], value[1]))
        return on_curve and super().is_well_generated(value, modulus, index)


class FinitePoint(Point):
    finite_only = True

    def edge_cases(self, curve: str) -> list[Row]:
        return super().edge_cases(curve)[:2]


def _add(curve: str, row: Row, steps: int) -> Row:
    return weierstrass.add(CURVES[curve], (row[0], row[1]), (row[2], row[3]))


def _double(curve: str, row: Row, steps: int) -> Row:
    return _add(curve, row + row, steps)


def variable_base(curve: str, row: Row, steps: int) -> Row:
    return weierstrass.multiply(CURVES[curve], row[0], (row[1], row[2]))


def _fixed_base(curve: str, row: Row, steps: int) -> Row:
    return variable_base(curve, row + CURVES[curve].generator, steps)


_POINT, _BASE = Point("x", "y"), FinitePoint("x", "y")
_on_points = partial(Operation, on_points=True, result_at_infinity=INFINITY)

OPERATIONS = [
    _on_points("point-add", (Point("x1", "y1"), Point("x2", "y2")), _POINT, _add),
    _on_points("point-double", (_POINT,), _POINT, _double),
    _on_points("fixed-base", (Scalar("k"),), _POINT, _fixed_base),
    _on_points("variable-base", (Scalar("k"), _BASE), _POINT, variable_base),
    _on_points("shared-scalar", (SharedScalar("k"), _BASE), _POINT, variable_base),
]
