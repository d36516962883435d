"""The one table of curve parameters. Every constant in a kernel is derived from it."""

import math
from dataclasses import dataclass

from eccbench.errors import EccbenchError, unknown


@dataclass(frozen=True)
class Curve:
    """y^2 = x^3 + a x + b modulo p, and on it a group of prime order n."""

    p: int
    a: int
    b: int
    n: int
    generator: tuple[int, int]

    @property
    def has_cofactor(self) -> bool:
        """False if Hasse's bound leaves no room for a point outside the group."""
        return 2 * self.n <= self.p + 1 + math.isqrt(4 * self.p)

    @property
    def lifts(self) -> bool:
        """Whether reference.lift finds the group's points, and no others."""
        return self.p % 4 == 3 and not self.has_cofactor

    @property
    def takes_protocols(self) -> bool:
        """What ecops/validation.cuh and the signatures' edge cases assume."""
        return self.lifts and self.p.bit_length() == self.n.bit_length() == 256


def _bn_prime(u: int) -> int:
    return 36 * u**4 + 36 * u**3 + 24 * u**2 + 6 * u + 1


CURVES = {
    "sm2": Curve(
        p=2**256 - 2**224 - 2**96 + 2**64 - 1,
        a=-3,
        b=0x28E9FA9E9D9F5E344D5A9E4BCF6509A7F39789F515AB8F92DDBCBD414D940E93,
        n=0xFFFFFFFEFFFFFFFFFFFFFFFFFFFFFFFF7203DF6B21C6052B53BBF40939D54123,
        generator=(
            0x32C4AE2C1F1981195F9904466A39C9948FE30BBFF2660BE1715A4589334C74C7,
            0xBC3736A2F4F6779C59BDCEE36B692153D0A9877CC62A474002DF32E52139F0A0,
        ),
    ),
    "p256": Curve(
        p=2**256 - 2**224 + 2**192 + 2**96 - 1,
        a=-3,
        b=0x5AC635D8AA3A93E7B3EBBD55769886BC651D06B0CC53B0F63BCE3C3E27D2604B,
        n=0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551,
        generator=(
            0x6B17D1F2E12C4247F8BCE6E563A440F277037D812DEB33A0F4A13945D898C296,
            0x4FE342E2FE1A7F9B8EE7EB4A7C0F9E162BCE33576B315ECECBB6406837BF51F5,
        ),
    ),
    "secp256k1": Curve(
        p=2**256 - 2**32 - 977,
        a=0,
        b=7,
        n=0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141,
        generator=(
            0x79BE667EF9DCBBAC55A06295CE870B07029BFCDB2DCE28D959F2815B16F81798,
            0x483ADA7726A3C4655DA4FBFC0E1108A8FD17B448A68554199C47D08FFB10D4B8,
        ),
    ),
}

# What a field operation reduces by, for each name that --curve takes. All are prime.
MODULI = {
    **{name: curve.p for name, curve in CURVES.items()},
    **{f"{name}-n": curve.n for name, curve in CURVES.items()},
    "p192": 2**192 - 2**64 - 1,
    "p224": 2**224 - 2**96 + 1,
    "p384": 2**384 - 2**128 - 2**96 + 2**32 - 1,
    "p521": 2**521 - 1,
    "curve25519": 2**255 - 19,
    "curve448": 2**448 - 2**224 - 1,
    "bn254": _bn_prime(4965661367192848881),
    "bn254-eagl": _bn_prime(-(2**62 + 2**55 + 1)),
}
BUILT_IN = tuple(MODULI)


def register(name: str, own: Curve | int) -> list[str]:
    """Adds a user's curve or prime to the tables. Returns the names of its moduli."""
    curve = own if isinstance(own, Curve) else None
    moduli = {name: own} if isinstance(own, int) else {name: own.p, f"{name}-n": own.n}
    for key, value in moduli.items():
        other = key in MODULI and (MODULI[key], CURVES.get(name)) != (value, curve)
        if key in BUILT_IN or other:
            raise EccbenchError(f"The name {key} is taken. Rename the curve.")
    MODULI.update(moduli)
    CURVES.update({name: curve} if curve else {})
    return [*moduli]


def modulus(curve: str) -> int:
    if curve not in MODULI:
        raise unknown("curve", curve, MODULI)
    return MODULI[curve]


def limb_count(curve: str) -> int:
    return -(-modulus(curve).bit_length() // 32)
