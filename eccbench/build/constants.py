"""The contents of a module's constant memory, derived from the table of curves."""

from eccbench.build.plan import Plan
from eccbench.curves import CURVES, MODULI, limb_count
from eccbench.limbs import to_column


def _modulus_constants(p: int, limbs: int) -> bytes:
    """The bytes of an ecc::ModulusConstants."""
    r = 1 << 32 * limbs
    return to_column([p, r % p, r * r % p, -pow(p, -1, r) % r, pow(2, -32, p)], limbs).tobytes()


def constants(plan: Plan) -> dict[str, bytes]:
    """The bytes of each variable that unit.py or a header declares, by its name."""
    limbs = limb_count(plan.curve)
    symbols = {"MODULUS": _modulus_constants(MODULI[plan.curve], limbs), **plan.derived.symbols}
    if plan.on_points:
        curve = CURVES[plan.curve]
        symbols["GENERATOR"] = to_column(curve.generator, limbs).tobytes()
        if curve.has_general_a:
            third = curve.a * pow(3, -1, curve.p) % curve.p
            symbols["A_OVER_3"] = to_column([third], limbs).tobytes()
    if plan.on_scalars:
        symbols["ORDER"] = _modulus_constants(CURVES[plan.curve].n, limbs)
        symbols["CURVE_B"] = to_column([CURVES[plan.curve].b], limbs).tobytes()
    return symbols
