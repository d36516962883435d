"""The constants of subgroup.cuh."""

from collections.abc import Iterator

from eccbench.build.derivation import Derived
from eccbench.curves import Curve
from eccbench.limbs import to_column
from eccbench.reference import weierstrass
from eccbench.reference.endomorphism import basis, endomorphism


def _tests(curve: Curve) -> Iterator[tuple[int, int, int]]:
    """Each u, v and beta for which u P + v phi(P) is infinity on the subgroup alone."""
    yield curve.n, 0, 1
    if curve.a or curve.n % 3 != 1:
        return
    beta, factor = endomorphism(curve)
    x, y = curve.generator
    if weierstrass.multiply(curve, factor, (x, y)) != (beta * x % curve.p, y):
        return
    for power in (1, 2):
        (u, v), _ = basis(curve.n, pow(factor, power, curve.n))
        for _corner in range(6):
            u, v = u - v, u
            if min(u, v) >= 0:
                yield u, v, pow(beta, power, curve.p)


def derive(curve: Curve) -> Derived:
    def steps(test: tuple[int, int, int]) -> int:
        u, v, _ = test
        return max(u, v).bit_length() + u.bit_count() + v.bit_count()

    limbs = -(-curve.p.bit_length() // 32)
    u, v, beta = min(_tests(curve), key=steps)
    return Derived(
        macros={"ECC_SUBGROUP_LIMBS": limbs, "ECC_SUBGROUP_BITS": max(u, v).bit_length()},
        symbols={
            "SUBGROUP_FACTORS": to_column([u, v], limbs).tobytes(),
            "SUBGROUP_BETA": to_column([beta], limbs).tobytes(),
        },
    )
