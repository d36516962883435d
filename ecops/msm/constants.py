"""The macros of windows.cuh and sorting.cuh, and the constants of terms.cuh."""

import itertools
from fractions import Fraction

from eccbench.build.derivation import Derived
from eccbench.curves import Curve
from eccbench.limbs import to_column
from eccbench.reference import endomorphism as glv
from eccbench.reference.endomorphism import Vector

# A tile's items and the bins take 44 of the 48 KiB of shared memory that a kernel can declare.
_SORT_SIZES = {"SORT_THREADS": 512, "TILE": 4096, "BINS": 2048, "MAX_GROUPS": 8192}


def _decomposition(n: int, basis: tuple[Vector, Vector], bits: int) -> tuple[int, list[int]]:
    """Returns a bound on both halves of a scalar up to n / 2, and the constants that split it."""
    (a, b), (c, d) = basis
    # (1, 0) is the sum of these multiples of the two vectors.
    shares = Fraction(d, a * d - b * c), Fraction(-b, a * d - b * c)
    signs = [1 if share > 0 else -1 for share in shares]
    vectors = [sign * value for sign, vector in zip(signs, basis, strict=True) for value in vector]
    # Both the quotient and its product with the scalar are rounded.
    error = Fraction(1, 2) + Fraction(n, 4 << bits)
    bound = int(error * max(abs(a) + abs(c), abs(b) + abs(d)))
    quotients = [round(abs(share) * 2**bits) for share in shares]
    return bound, [*(value % 2**bits for value in vectors), *quotients]


def _split(curve: Curve, bits: int) -> tuple[int, list[int]]:
    """Chooses the two of the three shortest vectors that give the shortest halves."""
    beta, factor = glv.endomorphism(curve)
    first, second = glv.basis(curve.n, factor)
    shortest = first, second, (second[0] - first[0], second[1] - first[1])
    bases = itertools.combinations(shortest, 2)
    bound, values = min(_decomposition(curve.n, basis, bits) for basis in bases)
    return bound, [beta, *values]


def derive(curve: Curve, endomorphism: bool = False, batch: int = 1) -> Derived:
    """`batch` is the largest number of segments that one thread of the accumulation takes."""
    limbs = -(-curve.p.bit_length() // 32)
    bound, values = _split(curve, 32 * limbs) if endomorphism else (curve.n // 2, [])
    sizes = {"LIMBS": limbs, "PARTS": 1 + endomorphism, "BITS": bound.bit_length() + 1}
    return Derived(
        macros={f"ECC_MSM_{k}": v for k, v in (sizes | _SORT_SIZES | {"BATCH": batch}).items()},
        symbols={"MSM_CONSTANTS": to_column([curve.n, *values], limbs).tobytes()},
    )
