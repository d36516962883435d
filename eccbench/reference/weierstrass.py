"""Curve arithmetic on Python integers. It shares no code and no constant's form with a kernel."""

import itertools

from eccbench.curves import Curve

Point = tuple[int, int]
# The triple x, y, z stands for (x / z, y / z), or for infinity if z is zero.
_Projective = tuple[int, int, int]

# No curve may have b = 0, so this pair is on none of them. The kernels use it too.
INFINITY: Point = (0, 0)


def on_curve(curve: Curve, point: Point) -> bool:
    x, y = point
    return (x**3 + curve.a * x + curve.b - y * y) % curve.p == 0


def negate(curve: Curve, point: Point) -> Point:
    return point[0], -point[1] % curve.p


def square_root(value: int, p: int) -> int | None:
    """A square root modulo the odd prime p, if there is one, by Tonelli and Shanks."""
    twos = ((p - 1) & (1 - p)).bit_length() - 1
    odd = p >> twos
    power = pow(value, odd // 2, p)
    # The root's square is always value times error, and the error's order is a power of two.
    root, error = power * value % p, power * power * value % p
    if pow(error, 1 << twos - 1, p) == p - 1:
        return None
    if error > 1:
        non_residue = next(z for z in itertools.count(2) if pow(z, p // 2, p) != 1)
        step = pow(non_residue, odd, p)
        for bit in reversed(range(twos - 1)):
            if pow(error, 1 << bit, p) != 1:
                root, error = root * step % p, error * step * step % p
            step = step * step % p
    return root


def lift(curve: Curve, x: int) -> Point | None:
    """A point of the curve with this x, if there is one."""
    y = square_root(x**3 + curve.a * x + curve.b, curve.p)
    return None if y is None else (x, y)


def add(curve: Curve, first: Point, second: Point) -> Point:
    if INFINITY in (first, second):
        return second if first == INFINITY else first
    if first == negate(curve, second):
        return INFINITY
    (x1, y1), (x2, y2) = first, second
    rise, run = (3 * x1 * x1 + curve.a, 2 * y1) if first == second else (y2 - y1, x2 - x1)
    slope = rise * pow(run, -1, curve.p) % curve.p
    x = (slope * slope - x1 - x2) % curve.p
    return x, (slope * (x1 - x) - y1) % curve.p


def _add_projective(curve: Curve, first: _Projective, second: _Projective) -> _Projective:
    """Adds in projective coordinates, which need no inversion."""
    (x1, y1, z1), (x2, y2, z2), p = first, second, curve.p
    if not (z1 and z2):
        return first if z1 else second
    x1, y1, x2, y2, z = x1 * z2 % p, y1 * z2 % p, x2 * z1 % p, y2 * z1 % p, z1 * z2 % p
    rise, run = y2 - y1, x2 - x1
    if not (rise or run):
        rise, run = (3 * x1 * x1 + curve.a * z * z) % p, 2 * y1 * z % p
    squared = run * run % p
    x, cubed = (rise * rise % p * z - (x1 + x2) * squared) % p, squared * run % p
    return x * run % p, (rise * ((x1 * squared - x) % p) - y1 * cubed) % p, cubed * z % p


def multiply(curve: Curve, k: int, point: Point) -> Point:
    base, total = (*point, int(point != INFINITY)), (0, 0, 0)
    for bit in f"{k:b}":
        total = _add_projective(curve, total, total)
        if bit == "1":
            total = _add_projective(curve, total, base)
    x, y, z = total
    z_inverse = z and pow(z, -1, curve.p)
    return x * z_inverse % curve.p, y * z_inverse % curve.p


def in_group(curve: Curve, point: Point) -> bool:
    """Whether `point`, which must be on the curve, is in the subgroup of order n."""
    return not curve.has_cofactor or multiply(curve, curve.n, point) == INFINITY
