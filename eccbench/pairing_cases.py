"""Rows on which pairing checks are known to go wrong."""

from eccbench import reference, twist
from eccbench.curves import BnCurve
from eccbench.pairing import Pair


def checks(curve: BnCurve) -> list[tuple[int, ...]]:
    """Products that are 1 and that are not, infinity in each place, and what must be refused."""
    g, q = curve.g1.generator, twist.columns(twist.generator(curve))
    outside, no_q = twist.columns(twist.outside_g2(curve)), twist.columns(None)
    pair, opposite = (*g, *q), (*reference.negate(curve.g1, g), *q)
    nothing = (*reference.INFINITY, *no_q)
    cases: list[tuple[Pair, Pair]] = [
        (pair, opposite),
        (pair, pair),
        (nothing, nothing),
        (nothing, pair),
        ((*reference.INFINITY, *q), (*g, *no_q)),
        (nothing, (*g, *outside)),
        ((*reference.INFINITY, *outside), nothing),
        ((g[0], g[1] + 1, *no_q), nothing),
        (pair, (*opposite[:5], q[3] ^ 1)),
        ((g[0] + curve.p, *pair[1:]), opposite),
        (pair, (*opposite[:5], q[3] + curve.p)),
        ((curve.p, 0, *q), nothing),
    ]
    return [(1, *first, *second) for first, second in cases]
