"""Decides whether outputs are right."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from eccbench.backends.base import Memory
from eccbench.backends.program import Program
from eccbench.errors import DefectError
from eccbench.measure.inputs import Inputs
from eccbench.measure.job import Job
from eccbench.operations import Row, edge_rows, expected
from eccbench.operations.msm import known_sums

# A variant's output columns, on the device.
Output = Sequence[Memory]


def _mismatch(job: Job, row: Row, got: Row, steps: int) -> str | None:
    """Describes how `got` differs from the reference result, if it does."""
    want = expected(job.operation.name, job.curve, row, steps)
    if got == want:
        return None

    def shown(names: Iterable[str], values: Row) -> str:
        return " ".join(f"{name}={value:#x}" for name, value in zip(names, values, strict=True))

    results = job.operation.result.columns
    chain = f" after {steps} steps" if steps > 1 else ""
    return (
        f"for {shown(job.operation.inputs, row)}{chain} it gave {shown(results, got)}, "
        f"not {shown(results, want)}"
    )


def wrong_sum(terms: int, got: Row, want: Row) -> str | None:
    """Describes how a sum differs from the right one, if it does."""
    shown = ("x={:#x} y={:#x}".format(*point) for point in (got, want))
    return None if got == want else "for {} terms it gave {}, not {}".format(terms, *shown)


def _known_answer_faults(job: Job, program: Program) -> Iterator[str | None]:
    if job.operation.sums_rows:
        for terms, want in known_sums(job.curve):
            yield wrong_sum(len(terms), program.evaluate(terms)[0], want)
    else:
        rows = edge_rows(job.operation.name, job.curve)
        for row, got in zip(rows, program.evaluate(rows), strict=True):
            yield _mismatch(job, row, got, 1)


def require_known_answers(job: Job, program: Program) -> None:
    for fault in _known_answer_faults(job, program):
        if fault:
            raise DefectError(f"wrong known answer with launch shape {program.shape}: {fault}")


def _differing_row(inputs: Inputs, outputs: Iterable[Output]) -> int | None:
    first, *others = outputs
    for left, right in (pair for other in others for pair in zip(first, other, strict=True)):
        if (word := inputs.backend.first_difference(left, right)) is not None:
            return word // inputs.limbs
    return None


class WrongOutput(NamedTuple):
    name: str
    fault: str
    row: int


def find_wrong_output(
    job: Job, inputs: Inputs, outputs: Mapping[str, Output], sample: Sequence[int] = ()
) -> WrongOutput | None:
    """Returns None if all outputs are identical, and the rows in `sample` match the reference.

    If two outputs differ in a row, the reference decides which is wrong.
    """
    differing = _differing_row(inputs, outputs.values())
    if not (indices := sample if differing is None else [differing]):
        return None
    # A kernel may have written to its inputs.
    inputs.restore()
    rows = inputs.rows_at(inputs.memory, indices)
    for name in [*outputs][: 1 if differing is None else None]:
        results = inputs.rows_at(outputs[name], indices)
        for index, row, got in zip(indices, rows, results, strict=True):
            if fault := _mismatch(job, row, got, job.steps):
                return WrongOutput(
                    name, f"wrong output in row {index} of {inputs.rows}: {fault}", index
                )
    return None
