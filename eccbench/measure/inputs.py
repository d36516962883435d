"""Valid and distinct inputs from a seed, made on the device and shared by a job's variants."""

import random
from dataclasses import dataclass

from eccbench import catalog, reference
from eccbench.backends.base import Backend, Memory
from eccbench.curves import CURVES, MODULI
from eccbench.declarations import Kernel
from eccbench.errors import KernelError
from eccbench.limbs import Column, row_at
from eccbench.operations import Kind, Operand, Operation, Row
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


def _generator(operand: Operand, curve: str) -> Plan:
    points = len(operand.columns) == 2
    function = "ecc::random_points" if points else "ecc::random_residues"
    modulus = f"{curve}-n" if operand.kind is Kind.SCALAR else curve
    return make_plan(
        modulus,
        catalog.field_variant("sos", modulus),
        Kernel(header="ecops/random_inputs.cuh", function=function),
        on_points=points,
        scalars=("rows", "seed"),
        inputs=[],
        outputs=["x", "y"] if points else ["r"],
    )


def generator_plans(operation: Operation, curve: str) -> list[Plan]:
    return [_generator(operand, curve) for operand in operation.operands]


def _valid(plan: Plan, value: Row) -> bool:
    in_range = any(value) and max(value) < MODULI[plan.curve]
    return in_range and (
        not plan.on_points or reference.on_curve(CURVES[plan.curve], (value[0], value[1]))
    )


def make_inputs(
    backend: Backend, operation: Operation, curve: str, rows: int, seed: int, checked_rows: int
) -> Inputs:
    lot = random.Random(seed).sample(range(rows), min(rows, checked_rows))
    inputs = Inputs([], [], sorted({0, rows - 1, *lot}))
    for position, plan in enumerate(generator_plans(operation, curve)):
        batch = Batch.allocate(backend, plan, rows)
        columns = Program(backend, plan).run(batch, seed=seed + position)
        values = {row_at(columns, index) for index in inputs.sample}
        if len(values) < len(inputs.sample) or not all(_valid(plan, value) for value in values):
            raise KernelError(
                "has no inputs: ecops/random_inputs.cuh, on the sos field, made invalid ones"
            )
        inputs.memory.extend(batch.of("output"))
        inputs.columns.extend(columns)
    return inputs
