"""The map (x, y) -> (beta x, y) of a curve with a = 0, and its lattice."""

import itertools

from eccbench.curves import Curve
from eccbench.reference import weierstrass

Vector = tuple[int, int]


def _cube_root_of_one(prime: int) -> int:
    powers = (pow(base, (prime - 1) // 3, prime) for base in itertools.count(2))
    return next(power for power in powers if power != 1)


def endomorphism(curve: Curve) -> tuple[int, int]:
    """Returns beta and lambda, such that lambda (x, y) = (beta x, y)."""
    factor = _cube_root_of_one(curve.n)
    x, _ = weierstrass.multiply(curve, factor, curve.generator)
    return x * pow(curve.generator[0], -1, curve.p) % curve.p, factor


def basis(n: int, factor: int) -> tuple[Vector, Vector]:
    """Returns two short vectors (u, v) with u + v factor = 0 modulo n, and (1, 0) between them."""
    longer, (u, v) = (n, 0), (-factor, 1)
    # This is Lagrange's reduction, in the norm that n divides.
    while (norm := u * u - u * v + v * v) != n:
        a, b = longer
        times = (2 * a * u - a * v - b * u + 2 * b * v + norm) // (2 * norm)
        longer, (u, v) = (u, v), (a - times * u, b - times * v)
    # The shortest vectors are the corners of a hexagon: each is the last times 1 + factor.
    while not v <= 0 < u:
        u, v = u - v, u
    return (u, v), (u - v, u)
