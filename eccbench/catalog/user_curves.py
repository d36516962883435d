"""Reads and checks a user-defined curve or prime from a manifest (docs/plugins.md)."""

import random
import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic_core import PydanticCustomError

from eccbench.curves import Curve
from eccbench.errors import EccbenchError
from eccbench.reference import weierstrass

# A modulus needs room for the 64-bit tag that makes inputs distinct. Above the upper limit, an
# element outgrows a thread's registers.
LEAST_BITS, MOST_BITS = 128, 768
_ROUNDS = 32


def _integer(value: object) -> object:
    """Reads a string as hexadecimal, also spaced as in standards, or as OpenSSL's `7 (0x7)`."""
    if isinstance(value, bool):
        raise PydanticCustomError("number", "Input should be a number")
    if not isinstance(value, str):
        return value
    if both_bases := re.fullmatch(r"\s*\d+\s*\((0x[0-9a-fA-F]+)\)\s*", value):
        return int(both_bases[1], 16)
    digits = re.sub(r"[\s:_]", "", value)
    # Nobody writes a decimal number with a leading zero, or in groups of whole bytes.
    in_bytes = re.fullmatch(r"\d+([\s:]+(\d\d)+)+", value.strip())
    if re.fullmatch(r"-?[1-9]\d+", digits) and not in_bytes:
        raise PydanticCustomError("base", "Put 0x before hexadecimal, or no quotes around decimal")
    try:
        return int(digits, 16)
    except ValueError:
        raise PydanticCustomError("digits", "Input should be hexadecimal digits") from None


Integer = Annotated[int, BeforeValidator(_integer)]


def is_prime(n: int) -> bool:
    """Whether n, which must be above 4, passes the Miller-Rabin test."""
    twos, draw = ((n - 1) & (1 - n)).bit_length() - 1, random.Random(n)

    def passes(base: int) -> bool:
        x = pow(base, (n - 1) >> twos, n)
        return x == 1 or any(pow(x, 1 << i, n) == n - 1 for i in range(twos))

    return n % 2 == 1 and all(passes(draw.randrange(2, n - 1)) for _ in range(_ROUNDS))


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise EccbenchError(fault)


def _require_prime(name: str, value: int) -> None:
    in_range = value > 0 and LEAST_BITS <= value.bit_length() <= MOST_BITS
    _require(in_range, f"{name} must be positive, with {LEAST_BITS} to {MOST_BITS} bits.")
    _require(is_prime(value), f"{name} is not a prime.")


class UserCurve(BaseModel):
    """The parameters of a curve. Given p alone, it is a prime for the field operations."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    p: Integer
    a: Integer | None = None
    b: Integer | None = None
    n: Integer | None = None
    gx: Integer | None = None
    gy: Integer | None = None

    def checked(self) -> Curve | int:
        _require_prime("p", p := self.p)
        given = self.model_dump(exclude={"p"})
        missing = [key for key, value in given.items() if value is None]
        if len(missing) == len(given):
            return p
        _require(
            not missing, f"A curve also needs {', '.join(missing)}. For a prime, give p alone."
        )
        a, b, n, x, y = given.values()
        curve = Curve(p, -3 if a % p == p - 3 else a % p, b % p, n, (x, y))
        _require(curve.b != 0, "b must not be 0, because (0, 0) stands for infinity.")
        _require((4 * a**3 + 27 * b**2) % p != 0, "The curve is singular: 4 a^3 + 27 b^2 = 0.")
        _require(0 <= min(x, y) <= max(x, y) < p, "gx and gy must be from 0 to p - 1.")
        _require(weierstrass.on_curve(curve, (x, y)), "The generator (gx, gy) is not on the curve.")
        _require_prime("n", n)
        is_order = weierstrass.multiply(curve, n, (x, y)) == weierstrass.INFINITY
        _require(is_order, "n is not the order of the generator.")
        fits = n.bit_length() <= 32 * -(-p.bit_length() // 32)
        _require(fits, "n needs more 32-bit limbs than p, and scalars are stored at p's width.")
        return curve
