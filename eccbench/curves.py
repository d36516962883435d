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
        """This is false if Hasse's bound leaves no room for a point outside the group."""
        return 2 * self.n <= self.p + 1 + math.isqrt(4 * self.p)

    @property
    def has_general_a(self) -> bool:
        """The kernels have cheaper formulas for a = 0 and a = -3."""
        return self.a not in (0, -3)

    @property
    def supports_protocols(self) -> bool:
        """Whether it meets the assumptions of key validation and of the signatures' edge cases."""
        return not self.has_cofactor and self.p.bit_length() == self.n.bit_length() == 256


@dataclass(frozen=True)
class MontgomeryCurve:
    """y^2 = x^3 + a x^2 + x modulo p."""

    p: int
    a: int
    cofactor: int


@dataclass(frozen=True)
class BnCurve:
    """A Barreto-Naehrig curve y^2 = x^3 + b. Its twist is y^2 = x^3 + b / (xi + i)."""

    u: int
    b: int
    xi: int
    generator: tuple[int, int]
    # The pairing is the R-ate pairing if this is set, and otherwise the optimal ate pairing.
    r_ate: bool = False

    @property
    def p(self) -> int:
        return self.n + 6 * self.u**2

    @property
    def n(self) -> int:
        return 36 * self.u**4 + 36 * self.u**3 + 18 * self.u**2 + 6 * self.u + 1

    @property
    def g1(self) -> Curve:
        x, y = self.generator
        return Curve(self.p, 0, self.b, self.n, (x % self.p, y))


def _from_hex(*digits: str) -> int:
    return int("".join(digits), 16)


BN_CURVES = {
    "bn254": BnCurve(u=4965661367192848881, b=3, xi=9, generator=(1, 2)),
    "bn254-eagl": BnCurve(u=-(2**62 + 2**55 + 1), b=2, xi=1, generator=(-1, 1), r_ate=True),
}

BLS12_381_U = -0xD201000000010000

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
    "p192": Curve(
        p=2**192 - 2**64 - 1,
        a=-3,
        b=0x64210519E59C80E70FA7E9AB72243049FEB8DEECC146B9B1,
        n=0xFFFFFFFFFFFFFFFFFFFFFFFF99DEF836146BC9B1B4D22831,
        generator=(
            0x188DA80EB03090F67CBF20EB43A18800F4FF0AFD82FF1012,
            0x7192B95FFC8DA78631011ED6B24CDD573F977A11E794811,
        ),
    ),
    "p224": Curve(
        p=2**224 - 2**96 + 1,
        a=-3,
        b=0xB4050A850C04B3ABF54132565044B0B7D7BFD8BA270B39432355FFB4,
        n=0xFFFFFFFFFFFFFFFFFFFFFFFFFFFF16A2E0B8F03E13DD29455C5C2A3D,
        generator=(
            0xB70E0CBD6BB4BF7F321390B94A03C1D356C21122343280D6115C1D21,
            0xBD376388B5F723FB4C22DFE6CD4375A05A07476444D5819985007E34,
        ),
    ),
    "p384": Curve(
        p=2**384 - 2**128 - 2**96 + 2**32 - 1,
        a=-3,
        b=_from_hex(
            "B3312FA7E23EE7E4988E056BE3F82D19181D9C6EFE814112",
            "0314088F5013875AC656398D8A2ED19D2A85C8EDD3EC2AEF",
        ),
        n=_from_hex(
            "FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF",
            "C7634D81F4372DDF581A0DB248B0A77AECEC196ACCC52973",
        ),
        generator=(
            _from_hex(
                "AA87CA22BE8B05378EB1C71EF320AD746E1D3B628BA79B98",
                "59F741E082542A385502F25DBF55296C3A545E3872760AB7",
            ),
            _from_hex(
                "3617DE4A96262C6F5D9E98BF9292DC29F8F41DBD289A147C",
                "E9DA3113B5F0B8C00A60B1CE1D7E819D7A431D7C90EA0E5F",
            ),
        ),
    ),
    "p521": Curve(
        p=2**521 - 1,
        a=-3,
        b=_from_hex(
            "51953EB9618E1C9A1F929A21A0B68540EEA2DA725B99B315F3B8B489918EF109E",
            "156193951EC7E937B1652C0BD3BB1BF073573DF883D2C34F1EF451FD46B503F00",
        ),
        n=_from_hex(
            "1FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF",
            "A51868783BF2F966B7FCC0148F709A5D03BB5C9B8899C47AEBB6FB71E91386409",
        ),
        generator=(
            _from_hex(
                "C6858E06B70404E9CD9E3ECB662395B4429C648139053FB521F828AF606B4D3DB",
                "AA14B5E77EFE75928FE1DC127A2FFA8DE3348B3C1856A429BF97E7E31C2E5BD66",
            ),
            _from_hex(
                "11839296A789A3BC0045C8A5FB42C7D1BD998F54449579B446817AFBD17273E662",
                "C97EE72995EF42640C550B9013FAD0761353C7086A272C24088BE94769FD16650",
            ),
        ),
    ),
    **{name: curve.g1 for name, curve in BN_CURVES.items()},
    "bls12-381": Curve(
        p=(BLS12_381_U - 1) ** 2 * (BLS12_381_U**4 - BLS12_381_U**2 + 1) // 3 + BLS12_381_U,
        a=0,
        b=4,
        n=BLS12_381_U**4 - BLS12_381_U**2 + 1,
        generator=(
            _from_hex(
                "17F1D3A73197D7942695638C4FA9AC0FC3688C4F9774B905",
                "A14E3A3F171BAC586C55E83FF97A1AEFFB3AF00ADB22C6BB",
            ),
            _from_hex(
                "08B3F481E3AAA0F1A09E30ED741D8AE4FCF5E095D5D00AF6",
                "00DB18CB2C04B3EDD03CC744A2888AE40CAA232946C5E7E1",
            ),
        ),
    ),
}

MONTGOMERY_CURVES = {
    "curve25519": MontgomeryCurve(p=2**255 - 19, a=486662, cofactor=8),
    "curve448": MontgomeryCurve(p=2**448 - 2**224 - 1, a=156326, cofactor=4),
}

# Each name that --curve takes has a prime, by which the field operations reduce.
MODULI = {
    **{name: curve.p for name, curve in CURVES.items()},
    **{f"{name}-n": curve.n for name, curve in CURVES.items()},
    **{name: curve.p for name, curve in MONTGOMERY_CURVES.items()},
}
BUILT_IN = tuple(MODULI)
# These are the names of the moduli that users have defined.
USER_DEFINED: set[str] = set()


def register(name: str, given: Curve | int) -> list[str]:
    """Adds a user-defined curve or prime to the tables. Returns the names of its moduli.

    A user may spell out a built-in curve or prime. It then gains what a user's curve gets.
    """
    curve = given if isinstance(given, Curve) else None
    moduli = {name: given} if isinstance(given, int) else {name: given.p, f"{name}-n": given.n}
    for key, value in moduli.items():
        if MODULI.get(key, value) != value or (
            curve and key in MODULI and CURVES.get(name) != curve
        ):
            raise EccbenchError(f"The name {key} is taken. Rename the curve.")
    MODULI.update(moduli)
    USER_DEFINED.update(moduli)
    CURVES.update({name: curve} if curve else {})
    return [*moduli]


def modulus(curve: str) -> int:
    if curve not in MODULI:
        raise unknown("curve", curve, MODULI)
    return MODULI[curve]


def limb_count(curve: str) -> int:
    return -(-modulus(curve).bit_length() // 32)
