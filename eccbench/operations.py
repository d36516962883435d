"""What each operation takes and gives, whichever variant computes it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from eccbench import reference
from eccbench.curves import CURVES, MODULI, limb_count

# One value per column. The point at infinity is reference.INFINITY.
Row = tuple[int, ...]


class Kind(Enum):
    RESIDUE = auto()
    NONZERO_RESIDUE = auto()
    SCALAR = auto()
    POINT = auto()
    POINT_OR_INFINITY = auto()


@dataclass(frozen=True)
class Operand:
    kind: Kind
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Operation:
    name: str
    operands: tuple[Operand, ...]
    result: Operand
    # (curve, row, steps) -> result. Only a chained operation looks at steps.
    compute: Callable[[str, Row, int], Row]
    # Timed as a dependent chain of many steps per row.
    chained: bool = False

    @property
    def inputs(self) -> list[str]:
        return [column for operand in self.operands for column in operand.columns]

    @property
    def on_points(self) -> bool:
        return self.result.kind is Kind.POINT_OR_INFINITY


def _mulmod(curve: str, row: Row, steps: int) -> Row:
    return (row[0] * pow(row[1], steps, MODULI[curve]) % MODULI[curve],)


def _sqrmod(curve: str, row: Row, steps: int) -> Row:
    return (pow(row[0], pow(2, steps, MODULI[curve] - 1), MODULI[curve]) if row[0] else 0,)


def _wide_mul(curve: str, row: Row, steps: int) -> Row:
    a, b = row
    for _ in range(steps):
        high, low = divmod(a * b, 1 << 32 * limb_count(curve))
        a = high ^ low
    return (a,)


def _redc(curve: str, row: Row, steps: int) -> Row:
    (a, b), p = row, MODULI[curve]
    one_over_r = pow(2, -32 * limb_count(curve), p)
    for _ in range(steps):
        a = (a * one_over_r + b) % p
    return (a,)


def _inverse(curve: str, row: Row, steps: int) -> Row:
    """Zero has no inverse. Kernels must give 0 for it, and leave the other rows right."""
    return (pow(row[0], -1, MODULI[curve]) if row[0] else 0,)


def _point_add(curve: str, row: Row, steps: int) -> Row:
    return reference.add(CURVES[curve], (row[0], row[1]), (row[2], row[3]))


def _point_double(curve: str, row: Row, steps: int) -> Row:
    return _point_add(curve, row + row, steps)


def _variable_base(curve: str, row: Row, steps: int) -> Row:
    return reference.multiply(CURVES[curve], row[0], (row[1], row[2]))


def _fixed_base(curve: str, row: Row, steps: int) -> Row:
    return _variable_base(curve, row + CURVES[curve].generator, steps)


def _point(suffix: str = "") -> Operand:
    return Operand(Kind.POINT_OR_INFINITY, (f"x{suffix}", f"y{suffix}"))


_A, _B, _R = (Operand(Kind.RESIDUE, (column,)) for column in "abr")
_K = Operand(Kind.SCALAR, ("k",))

OPERATIONS = {
    operation.name: operation
    for operation in [
        Operation("mulmod", (_A, _B), _R, _mulmod, chained=True),
        Operation("sqrmod", (_A,), _R, _sqrmod, chained=True),
        # The halves of a Montgomery multiplication, as in mulmod_variants/dependent_chain.cuh.
        Operation("wide-mul", (_A, _B), _R, _wide_mul, chained=True),
        Operation("redc", (_A, _B), _R, _redc, chained=True),
        Operation("inverse", (Operand(Kind.NONZERO_RESIDUE, ("a",)),), _R, _inverse),
        Operation("point-add", (_point("1"), _point("2")), _point(), _point_add),
        Operation("point-double", (_point(),), _point(), _point_double),
        Operation("fixed-base", (_K,), _point(), _fixed_base),
        Operation("variable-base", (_K, Operand(Kind.POINT, ("x", "y"))), _point(), _variable_base),
    ]
}


@lru_cache(maxsize=4096)
def expected(operation: str, curve: str, row: Row, steps: int = 1) -> Row:
    """The reference's answer. Cached, because every variant is asked about the same rows."""
    return OPERATIONS[operation].compute(curve, row, steps)
