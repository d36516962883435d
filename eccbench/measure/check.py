"""Decides whether outputs are right."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from eccbench.edge_cases import edge_rows
from eccbench.errors import DefectError
from eccbench.limbs import Column, row_at
from eccbench.measure.inputs import Inputs
from eccbench.measure.job import Job
from eccbench.operations import Row, expected
from eccbench.program import Program

Output = Sequence[Column]


def _mismatch(job: Job, row: Row, got: Row, steps: int) -> str | None:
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


def require_known_answers(job: Job, program: Program) -> None:
    rows = edge_rows(job.operation.name, job.curve)
    for row, got in zip(rows, program.evaluate(rows), strict=True):
        if fault := _mismatch(job, row, got, 1):
            raise DefectError(f"wrong known answer with launch shape {program.shape}: {fault}")


def _first_difference(first: Output, second: Output) -> list[int]:
    for ours, theirs in zip(first, second, strict=True):
        if (differs := ours != theirs).any():
            return [int(np.argmax(differs)) // ours.shape[1]]
    return []


def find_wrong(
    outputs: Mapping[str, Output], sample: Sequence[int], fault: Callable[[Output, int], str | None]
) -> dict[str, str]:
    """The outputs that are wrong, each with its fault. The rest are equal in every row.

    `fault` consults the reference. It sees the sample, and then any row on which two outputs that
    are still standing differ, which brings down at least one of them.
    """
    wrong: dict[str, str] = {}
    rows = list(sample)
    while rows:
        for name in outputs.keys() - wrong.keys():
            if found := next(filter(None, (fault(outputs[name], row) for row in rows)), None):
                wrong[name] = found
        standing = [output for name, output in outputs.items() if name not in wrong]
        rows = [row for other in standing[1:] for row in _first_difference(standing[0], other)]
    return wrong


def judge(job: Job, inputs: Inputs, outputs: Mapping[str, Output]) -> dict[str, str]:
    def fault(output: Output, index: int) -> str | None:
        found = _mismatch(job, row_at(inputs.columns, index), row_at(output, index), job.steps)
        return found and f"wrong output in row {index} of {inputs.rows}: {found}"

    return find_wrong(outputs, inputs.sample, fault)


def require_right(job: Job, inputs: Inputs, outputs: Mapping[str, Output]) -> None:
    """For launches of one variant, each under a description."""
    for launch, fault in judge(job, inputs, outputs).items():
        raise DefectError(f"{fault} ({launch})")
