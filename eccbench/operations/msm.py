"""Multi-scalar multiplication: the sum of k P over a whole batch (docs/msm.md)."""

from collections.abc import Iterable
from functools import cache, partial, reduce
from itertools import cycle
from random import Random

from eccbench.curves import CURVES
from eccbench.operations.operand import Generator, Row
from eccbench.operations.operation import Operation
from eccbench.operations.points import Point, Scalar, edge_points, edge_scalars, variable_base
from eccbench.reference import weierstrass

# Places in the sorted list of all windows' terms have 32 bits.
MAX_TERMS = 2**28
_INPUTS = partial(Generator, header="ecops/inputs/random_terms.cuh", on_points=True)


class UniformScalar(Scalar):
    secret = False
    generator = _INPUTS(function="ecc::uniform_scalars")


class EqualScalar(UniformScalar):
    """All terms of a window fall into one bucket."""

    shared = True
    generator = _INPUTS(function="ecc::equal_scalars")


class SparseScalar(UniformScalar):
    """Nine in ten are 0 or 1, as in the witness of a proof."""

    generator = _INPUTS(function="ecc::sparse_scalars")

    def random(self, curve: str, rng: Random) -> Row:
        return (rng.randrange(2),) if rng.randrange(10) else super().random(curve, rng)


class KnownPoint(Point):
    """The harness knows the logarithm of each point that it generates."""

    generator = _INPUTS(function="ecc::points_with_known_logarithms")


def reference_sum(curve: str, terms: Iterable[Row]) -> Row:
    """Each term is k, x and y. It takes one multiplication for each distinct point."""
    group, factors = CURVES[curve], dict[weierstrass.Point, int]()
    for k, x, y in terms:
        factors[x, y] = (factors.get((x, y), 0) + k) % group.n
    products = (weierstrass.multiply(group, k, point) for point, k in factors.items())
    return reduce(partial(weierstrass.add, group), products, weierstrass.INFINITY)


@cache
def known_sums(curve: str) -> list[tuple[list[Row], Row]]:
    """Lists of terms on which code is known to go wrong, each with its sum."""
    group = CURVES[curve]
    g, other, twice, minus_g, *_ = points = [*edge_points(group), weierstrass.INFINITY]
    k, scalars = pow(3, 200, group.n), edge_scalars(group)
    cases: list[list[Row]] = [
        [(k, *other)],
        [(0, *g)],
        # These sum to infinity, and those after them do not.
        [(scalar, *point) for scalar in scalars for point in points],
        [(scalar, *point) for scalar, point in zip(scalars * 5, cycle(points))],
        # Equal and opposite points meet in a segment, and also where segments are joined.
        [(k, *g)] * 150,
        [(k, *point) for point in (g, minus_g, g, g, twice, weierstrass.INFINITY, minus_g) * 20],
        # Equal and opposite buckets meet in their reduction.
        [(1, *g), (3, *g), (2, *g), (group.n - 6, *g), (7, *other)],
    ]
    return [(terms, reference_sum(curve, terms)) for terms in cases]


OPERATIONS = [
    Operation(
        name,
        (scalar("k"), KnownPoint("x", "y")),
        Point("x", "y"),
        variable_base,
        on_points=True,
        curves=("bn254", "bls12-381"),
        sums_rows=True,
        kernels_from=None if name == "msm" else "msm",
    )
    for name, scalar in [
        ("msm", UniformScalar),
        ("msm-equal", EqualScalar),
        ("msm-sparse", SparseScalar),
    ]
]
