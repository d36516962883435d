"""The contents of a module's constant memory, derived from the table of curves."""

from eccbench.curves import CURVES, MODULI, limb_count
from eccbench.limbs import to_column
from eccbench.plan import Plan


def constants(plan: Plan) -> dict[str, bytes]:
    """By symbol. MODULUS is an ecc::ModulusConstants, and GENERATOR is x and y."""
    p, limbs = MODULI[plan.curve], limb_count(plan.curve)
    r = 1 << 32 * limbs
    minus_inverse = -pow(p, -1, 2**32) % 2**32
    symbols = {"MODULUS": to_column([p, r % p, r * r % p], limbs).tobytes()}
    symbols["MODULUS"] += minus_inverse.to_bytes(4, "little")
    if plan.on_points:
        symbols["GENERATOR"] = to_column(CURVES[plan.curve].generator, limbs).tobytes()
    return symbols
