"""The operations: what each takes and returns, whichever variant computes it.

Each module named in _FAMILIES lists its operations in OPERATIONS, beside their operands.
"""

from functools import cache, lru_cache
from importlib import import_module

from eccbench.operations.operand import FORGED_EVERY as FORGED_EVERY
from eccbench.operations.operand import REFUSED as REFUSED
from eccbench.operations.operand import Row as Row
from eccbench.operations.operation import Operation as Operation

# The catalog lists the operations in this order.
_FAMILIES = (
    *("field", "points", "signatures", "key_agreement", "drbg", "pairing", "pairing_check"),
    "msm",
)

OPERATIONS: dict[str, Operation] = {
    operation.name: operation
    for family in _FAMILIES
    for operation in import_module(f"{__name__}.{family}").OPERATIONS
}
FIELD_MULTIPLICATIONS = tuple(name for name, o in OPERATIONS.items() if o.is_field_multiplication)


@lru_cache(maxsize=4096)
def expected(operation: str, curve: str, row: Row, steps: int = 1) -> Row:
    """The reference result. It is cached, because every variant is checked on the same inputs."""
    return OPERATIONS[operation].compute(curve, row, steps)


@cache
def edge_rows(operation: str, curve: str) -> list[Row]:
    return OPERATIONS[operation].edge_rows(curve)


def random_rows(operation: str, curve: str, count: int, seed: int | str = "") -> list[Row]:
    return OPERATIONS[operation].random_rows(curve, count, seed)
