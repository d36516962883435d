"""Valid and distinct inputs from a seed, made on the device and shared by a job's variants."""

import random
from dataclasses import dataclass

from eccbench import catalog, reference
from eccbench.backends.base import Backend, Memory
from eccbench.curves import CURVES, MODULI, limb_count
from eccbench.declarations import Kernel
from eccbench.errors import KernelError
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


_MODULO_ORDER = (Kind.SCALAR, Kind.PRIVATE_KEY, Kind.NONCE, Kind.DIGEST)


def _generator(operation: Operation, operand: Operand, curve: str) -> Plan:
    points, signed = len(operand.columns) > 1, operand.kind is Kind.SIGNED
    function = "ecc::random_points" if points else "ecc::random_residues"
    kernel = Kernel(header="ecops/random_inputs.cuh", function=function)
    if signed:
        kernel = Kernel(header="ecops/random_signatures.cuh", function="ecc::random_signatures")
    modulus = f"{curve}-n" if operand.kind in _MODULO_ORDER else curve
    return make_plan(
        modulus,
        catalog.field_variant("sos", modulus),
        kernel,
        on_points=points,
        scalars=("rows", "seed"),
        inputs=[],
        outputs=[str(position) for position in range(len(operand.columns))],
        on_scalars=signed,
        scheme=operation.scheme if signed else None,
    )


def generator_plans(operation: Operation, curve: str) -> list[Plan]:
    return [_generator(operation, operand, curve) for operand in operation.operands]


def _valid(operation: Operation, plan: Plan, index: int, value: Row) -> bool:
    if plan.on_scalars:
        return expected(operation.name, plan.curve, value, 1) == ((index + 1) % FORGED_EVERY > 0,)
    in_range = any(value) and max(value) < MODULI[plan.curve]
    return in_range and (
        not plan.on_points or reference.on_curve(CURVES[plan.curve], (value[0], value[1]))
    )


def _widened(backend: Backend, narrow: Column, limbs: int) -> tuple[Memory, Column]:
    """Scalars are stored at the field's width, and a group's order may be much shorter."""
    wide = backend.staging(len(narrow), limbs)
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
        valid = (_valid(operation, plan, index, value) for value, index in index_of.items())
        if len(index_of) < len(inputs.sample) or not all(valid):
            raise KernelError(f"has no inputs: {plan.header}, on the sos field, made invalid ones")
        for memory, column in zip(batch.of("output"), columns, strict=True):
            if column.shape[1] < limb_count(curve):
                memory, column = _widened(backend, column, limb_count(curve))
            inputs.memory.append(memory)
            inputs.columns.append(column)
    return inputs
