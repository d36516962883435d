"""The contents of a module's constant memory, derived from the table of curves."""

from eccbench.curves import CURVES, MODULI, limb_count
from eccbench.limbs import to_column
from eccbench.plan import Plan


def constants(plan: Plan) -> dict[str, bytes]:
    """By symbol. MODULUS is an ecc::ModulusConstants, and GENERATOR is x and y."""
    p, limbs = MODULI[plan.curve], limb_count(plan.curve)
    r = 1 << 32 * limbs
    values = [p, r % p, r * r % p, -pow(p, -1, r) % r, pow(2, -32, p)]
    symbols = {"MODULUS": to_column(values, limbs).tobytes(), **plan.derived.symbols}
    if plan.on_points:
        symbols["GENERATOR"] = to_column(CURVES[plan.curve].generator, limbs).tobytes()
    return symbols
