"""Checks on a back end that a user's points are in the generator's subgroup."""

from collections.abc import Sequence

from eccbench import catalog
from eccbench.backends.base import Backend
from eccbench.backends.program import Program
from eccbench.build.plan import Plan, make_plan
from eccbench.catalog.declarations import Kernel
from eccbench.curves import CURVES
from eccbench.files import ROOT
from eccbench.operations import Operation, Row
from eccbench.operations.points import Point

_KERNEL = Kernel(
    header="ecops/inputs/subgroup.cuh",
    function="ecc::in_subgroup",
    derivation=str(ROOT / "ecops/inputs/subgroup.py"),
)


def subgroup_plan(curve: str) -> Plan:
    field = catalog.field_variant(catalog.PLAIN_FIELD, curve)

    return make_plan(
        curve,
        field,
        _KERNEL,
        on_points=True,
        scalars=("rows",),
        inputs=["x", "y"],
        outputs=["inside"],
    )


class SubgroupCheck:
    """On a curve with no cofactor it builds and launches nothing."""

    def __init__(self, backend: Backend, operation: Operation, curve: str) -> None:
        points = [operand for operand in operation.operands if isinstance(operand, Point)]
        self._places = {operation.inputs.index(p.columns[0]): p.columns for p in points}
        needed = points and CURVES[curve].has_cofactor
        self._program = Program(backend, subgroup_plan(curve)) if needed else None

    def checked(self, batch: Sequence[Row | str]) -> list[Row | str]:
        """Puts an error in place of each row with a point outside. Earlier errors stay."""
        result = [*batch]
        if not self._program:
            return result
        for at, columns in self._places.items():
            points = {i: r[at : at + 2] for i, r in enumerate(result) if not isinstance(r, str)}
            answers = self._program.evaluate([*points.values()])
            for index, (inside,) in zip(points, answers, strict=True):
                if not inside:
                    name = ", ".join(columns)
                    result[index] = f"the point ({name}) is not in the generator's subgroup"
        return result
