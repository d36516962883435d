"""The constants of constants.cuh."""

import itertools

from eccbench.build.derivation import Derived
from eccbench.curves import Curve
from eccbench.limbs import to_column
from eccbench.reference.endomorphism import basis, endomorphism


def _glv(curve: Curve, bits: int) -> list[int]:
    beta, factor = endomorphism(curve)
    first, second = basis(curve.n, factor)
    quotients = [(second[1] << bits) // curve.n, (-first[1] << bits) // curve.n]
    parities = [0, 0]
    for k, a, b in itertools.product((0, 1), repeat=3):
        if (k - a * first[0] - b * second[0]) * (a * first[1] + b * second[1]) % 2:
            parities = [parities[0] | a << k, parities[1] | b << k]
    return [beta, *(value % (1 << bits) for value in (*first, *second)), *quotients, *parities]


def derive(curve: Curve, glv: bool = True) -> Derived:
    """GLV is for a = 0, and needs a group that the endomorphism maps to itself."""
    limbs = -(-curve.p.bit_length() // 32)
    symbols = {"GROUP_ORDER": [curve.n]}
    if glv and curve.a == 0:
        symbols["ENDOMORPHISM"] = _glv(curve, 32 * limbs)
    return Derived(
        macros={"ECC_CURVE_LIMBS": limbs},
        symbols={name: to_column(values, limbs).tobytes() for name, values in symbols.items()},
    )
