"""Valid and distinct inputs from a seed, made on the device and shared by a job's variants."""

import random
from dataclasses import dataclass

from eccbench import catalog, reference, twist
from eccbench.backends.base import Backend, Memory
from eccbench.curves import BN_CURVES, CURVES, MODULI, limb_count
from eccbench.declarations import Kernel
from eccbench.errors import KernelError
from eccbench.files import ROOT
from eccbench.limbs import Column, row_at
from eccbench.operations import FORGED_EVERY, Kind, Operand, Operation, Row, expected
from eccbench.plan import Plan, make_plan
from eccbench.program import Batch, Program


@dataclass(frozen=True)
class Inputs:
    memory: list[Memory]
    columns: list[Column]
    # The rows that the reference checks: both ends, and others by lot.
    sample: list[int]

    @property
    def rows(self) -> int:
        return len(self.columns[0])


_MODULO_ORDER = (Kind.SCALAR, Kind.SHARED_SCALAR, Kind.PRIVATE_KEY, Kind.NONCE, Kind.DIGEST)


_RESIDUES = Kernel(header="ecops/random_inputs.cuh", function="ecc::random_residues")
_POINTS = Kernel(header="ecops/random_inputs.cuh", function="ecc::random_points")
_PAIRING_CONSTANTS = str(ROOT / "ecops" / "pairing_constants.py")
_KERNELS = {
    **dict.fromkeys((Kind.POINT, Kind.POINT_OR_INFINITY, Kind.PUBLIC_KEY), _POINTS),
    Kind.SIGNED: Kernel(header="ecops/random_signatures.cuh", function="ecc::random_signatures"),
    **{
        kind: Kernel(header="ecops/random_pairs.cuh", function=name, derivation=_PAIRING_CONSTANTS)
        for kind, name in [
            (Kind.QUARTIC, "ecc::random_elements"),
            (Kind.TWIST_POINT, "ecc::random_twist_points"),
            (Kind.PAIRS, "ecc::random_checks"),
        ]
    },
}


def _generator(operation: Operation, operand: Operand, curve: str) -> Plan:
    signed = operand.kind is Kind.SIGNED
    modulus = f"{curve}-n" if operand.kind in _MODULO_ORDER else curve
    return make_plan(
        modulus,
        catalog.field_variant("sos", modulus),
        _KERNELS.get(operand.kind, _RESIDUES),
        on_points=len(operand.columns) > 1 and operand.kind is not Kind.QUARTIC,
        scalars=("rows", "seed"),
        inputs=[],
        outputs=[str(position) for position in range(len(operand.columns))],
        on_scalars=signed,
        scheme=operation.scheme if signed else None,
    )


def generator_plans(operation: Operation, curve: str) -> list[Plan]:
    return [_generator(operation, operand, curve) for operand in operation.operands]


def _valid(operation: Operation, kind: Kind, plan: Plan, index: int, value: Row) -> bool:
    if kind in (Kind.SIGNED, Kind.PAIRS):
        return expected(operation.name, plan.curve, value, 1) == ((index + 1) % FORGED_EVERY > 0,)
    if not any(value) or max(value) >= MODULI[plan.curve]:
        return False
    if kind is Kind.TWIST_POINT:
        return twist.in_g2(own := BN_CURVES[plan.curve], twist.from_columns(own, value))
    return not plan.on_points or reference.on_curve(CURVES[plan.curve], (value[0], value[1]))


def _widened(backend: Backend, narrow: Column, rows: int, limbs: int) -> tuple[Memory, Column]:
    """Scalars are stored at the field's width, and a group's order may be much shorter.

    A single row is repeated.
    """
    wide = backend.staging(rows, limbs)
    wide.fill(0)
    wide[:, : narrow.shape[1]] = narrow
    backend.upload(memory := backend.allocate(wide.nbytes), wide)
    backend.wait()
    return memory, wide


def make_inputs(
    backend: Backend, operation: Operation, curve: str, rows: int, seed: int, checked_rows: int
) -> Inputs:
    lot = random.Random(seed).sample(range(rows), min(rows, checked_rows))
    inputs = Inputs([], [], sorted({0, rows - 1, *lot}))
    for position, plan in enumerate(generator_plans(operation, curve)):
        batch = Batch.allocate(backend, plan, rows)
        columns = Program(backend, plan).run(batch, seed=seed + position)
        index_of = {row_at(columns, index): index for index in inputs.sample}
        kind = operation.operands[position].kind
        valid = (_valid(operation, kind, plan, index, value) for value, index in index_of.items())
        if len(index_of) < len(inputs.sample) or not all(valid):
            raise KernelError(f"has no inputs: {plan.header}, on the sos field, made invalid ones")
        for memory, column in zip(batch.of("output"), columns, strict=True):
            own = column[:1] if kind is Kind.SHARED_SCALAR else column
            if own.shape != (shape := (rows, limb_count(curve))):
                memory, column = _widened(backend, own, *shape)
            inputs.memory.append(memory)
            inputs.columns.append(column)
    return inputs
