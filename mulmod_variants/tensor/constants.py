"""The constants of this folder's headers."""

import itertools

import numpy as np

from eccbench.build.derivation import Derived
from eccbench.limbs import to_column

# The quotient is estimated in units that are this many bits shorter than p.
GUARD_BITS = 10
# With this many spare bits, a product's top limb is zero, and one more limb is folded.
MANY_SPARE_BITS = 18
# folded.cuh adds p times 2 to this power, so that a sum is not negative.
BIAS_BITS = 20
WARP = 32


def _worths(p: int, limbs: int, kept: int) -> list[int]:
    """What each folded byte is worth modulo p."""
    return [pow(2, 32 * kept + 8 * byte, p) for byte in range(4 * limbs)]


def _fragments(rows: list[int], parts: int) -> bytes:
    """The matrix of the rows' bytes, in the order in which matrix_fragments() loads it."""
    size, tiles = 16 * parts, 2 * parts
    matrix = np.zeros((size, size), np.uint8)
    matrix[: len(rows)] = [[*row.to_bytes(size, "little")] for row in rows]
    words = np.zeros((-(-tiles * parts // 4), WARP, 4, 4), np.uint8)
    for tile, part, thread in itertools.product(range(tiles), range(parts), range(WARP)):
        together = min(2, parts - part // 2 * 2)
        word = part // 2 * 2 * tiles + tile * together + part % 2
        column, first = thread // 4, 16 * part + thread % 4 * 4
        byte = 16 * (tile // 2) + 4 * (column // 2) + 2 * (tile % 2) + column % 2
        words[word // 4, thread, word % 4] = matrix[first : first + 4, byte]
    return words.tobytes()


def derive(p: int) -> Derived:
    bits = p.bit_length()
    limbs = -(-bits // 32)
    kept = limbs - (32 * limbs - bits >= MANY_SPARE_BITS)
    reciprocal = (1 << 32 + bits - GUARD_BITS) // p
    offset = -(-4 * p >> 32 * kept) * p
    r, bias = 1 << 32 * limbs, p << BIAS_BITS
    values = [p, 2 * p, r - p, offset, reciprocal, bias % r, bias >> bits - GUARD_BITS]
    lower_halves = r // (2**32 - 1) * 0xFFFF
    values += [(r - p) & lower_halves, (r - p) >> 16 & lower_halves]
    return Derived(
        macros={
            "ECC_TENSOR_LIMBS": limbs,
            "ECC_TENSOR_BIAS_BITS": BIAS_BITS,
            "ECC_TENSOR_BITS": bits,
            "ECC_TENSOR_KEPT_LIMBS": kept,
            "ECC_TENSOR_UNIT_BITS": bits - GUARD_BITS,
        },
        symbols={
            "TENSOR_CONSTANTS": to_column(values, limbs).tobytes(),
            "TENSOR_MATRIX": _fragments(_worths(p, limbs, kept), -(-limbs // 4)),
        },
    )
