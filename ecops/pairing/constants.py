"""The constants of constants.cuh."""

import numpy as np

from eccbench.build.derivation import Derived
from eccbench.curves import BN_CURVES, Curve
from eccbench.limbs import to_column
from eccbench.reference import twist


def signed_digits(k: int, width: int) -> list[int]:
    """Returns k's non-adjacent form of this width, from the top. It is no longer than k's bits."""
    digits = []
    while k >> width:
        digit = k % 2 and (k + (1 << width - 1)) % (1 << width) - (1 << width - 1)
        digits.append(digit)
        k = (k - digit) // 2
    return [*map(int, f"{k:b}"), *reversed(digits)]


def derive(g1: Curve, montgomery: bool = True) -> Derived:
    """`montgomery` says in which form the field keeps its elements."""
    (curve,) = (curve for curve in BN_CURVES.values() if curve.g1 == g1)
    limbs = -(-curve.p.bit_length() // 32)
    loop = signed_digits(abs(6 * curve.u + 2), 2)
    # A table of 1, 2 or 4 odd powers costs about as many multiplications.
    entries, power = min(
        ((1 << width - 2, signed_digits(abs(curve.u), width)) for width in (2, 3, 4)),
        key=lambda choice: choice[0] + np.count_nonzero(choice[1]),
    )
    elements = {
        "FROBENIUS": [twist.sixth_root(curve) ** k for k in range(6)],
        "TWIST_COEFFICIENT": [twist.coefficient(curve) * times for times in (1, 3)],
        "TWIST_GENERATOR": [*twist.generator(curve)],
    }
    one = 1 << 32 * limbs if montgomery else 1
    symbols = {
        name: to_column([v * one % curve.p for e in values for v in e.parts], limbs).tobytes()
        for name, values in elements.items()
    }
    symbols["LOOP_DIGITS"] = np.array(loop, np.int32).tobytes()
    symbols["U_DIGITS"] = np.array(power, np.int32).tobytes()
    return Derived(
        macros={
            "ECC_BN_LIMBS": limbs,
            "ECC_BN_B": curve.b,
            "ECC_BN_XI": curve.xi,
            "ECC_BN_NEGATIVE": int(curve.u < 0),
            "ECC_BN_P_TOP": curve.p >> 32 * limbs - 16,
            "ECC_BN_LOOP_DIGITS": len(loop),
            "ECC_BN_U_DIGITS": len(power),
            "ECC_BN_U_ENTRIES": entries,
        },
        symbols=symbols,
    )
