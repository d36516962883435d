"""`eccbench eval`: runs a benchmarked kernel on a user's inputs, given as JSON Lines."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping
from typing import TextIO

from eccbench.backends import exclusive, open_backend
from eccbench.backends.program import Program
from eccbench.backends.subgroup import SubgroupCheck
from eccbench.build.plan import Shape, plan_of
from eccbench.catalog import Benchmark
from eccbench.errors import EccbenchError
from eccbench.operations import OPERATIONS, Operation, Row
from eccbench.operations.json_line import RowError
from eccbench.records import BackendName
from eccbench.reference.weierstrass import INFINITY
from eccbench.user_files import NOT_UTF8

BATCH_ROWS = 65_536
LINE_LIMIT = 1 << 20
# One line may span many rows of the kernel, so a batch also ends at this number of integers.
_BATCH_VALUES = 1 << 21

# UTF-16 and UTF-32 begin like this when they are decoded as UTF-8, with or without their mark.
_WIDE_ENCODING = re.compile("\ufffd\ufffd|.?\0")

# This is a line's number, from 1, and its text. None stands for a line past the limit.
_Line = tuple[int, str | None]


def _lines(stream: TextIO) -> Iterator[_Line]:
    """The lines that are not blank. The rest of a line past the limit is skipped."""
    for number, line in enumerate(iter(lambda: stream.readline(LINE_LIMIT + 1), ""), 1):
        if len(line.removesuffix("\n")) > LINE_LIMIT:
            yield number, None
            while line and not line.endswith("\n"):
                line = stream.readline(LINE_LIMIT)
        # Concatenated files have a byte order mark each.
        elif line := line.removeprefix("\ufeff").strip():
            yield number, line


def _require_utf8(lines: Iterator[_Line]) -> Iterator[_Line]:
    """Checks the first line's encoding, so that a wrong one gives one error and not many."""
    first = [*itertools.islice(lines, 1)]
    if any(line and _WIDE_ENCODING.match(line) for _, line in first):
        raise EccbenchError(f"The input {NOT_UTF8}.")
    return itertools.chain(first, lines)


def _parse(line: str | None, operation: Operation, curve: str) -> Row:
    if line is None:
        raise RowError(f"the line is longer than {LINE_LIMIT:,} characters")
    return operation.parse(line, curve)


def _batch(lines: Iterator[_Line], operation: Operation, curve: str) -> Iterator[Row | str]:
    """The next batch of parsed rows, with an error message in place of each bad one."""
    values = 0
    for _, line in itertools.islice(lines, BATCH_ROWS):
        try:
            yield (row := _parse(line, operation, curve))
            values += len(row)
        except RowError as error:
            yield str(error)
        # The batch also ends at a line past the limit, since that line may never end.
        if values >= _BATCH_VALUES or line is None:
            return


def _launch(program: Program, rows: list[Row]) -> Iterator[Row]:
    """An input that spans several rows of the kernel gets the result of the first."""
    width = len(program.plan.buffers("input"))
    kernel_rows = [row[at : at + width] for row in rows for at in range(0, len(row), width)]
    is_first = (at == 0 for row in rows for at in range(0, len(row), width))
    return itertools.compress(program.evaluate(kernel_rows), is_first)


def _results(program: Program, rows: list[Row], operation: Operation) -> Iterator[Row]:
    known = [*map(operation.result_without_kernel, rows)]
    launched = _launch(program, [row for row, found in zip(rows, known, strict=True) if not found])
    return (result or next(launched) for result in known)


def _sum(
    benchmark: Benchmark, backend: BackendName, lines: Iterator[_Line]
) -> Mapping[str, object]:
    """The line of output for all terms. Each batch has the sum so far as one more term."""
    operation, curve = OPERATIONS[benchmark.operation], benchmark.curve
    program = Program(open_backend(backend), plan_of(benchmark))
    subgroup, total = SubgroupCheck(program.backend, operation, curve), tuple[int, ...](INFINITY)
    while True:
        terms: dict[int, Row | str] = {}
        for number, line in itertools.islice(lines, BATCH_ROWS):
            try:
                terms[number] = _parse(line, operation, curve)
            except RowError as error:
                terms[number] = str(error)
                break
        if not terms:
            return operation.format(total, curve)
        rows = [(1, *total)] if any(total) else []
        with exclusive(backend):
            for number, term in zip(terms, subgroup.checked([*terms.values()]), strict=True):
                if isinstance(term, str):
                    return {"error": f"line {number}: {term}", "line": number}
                rows.append(term)
            (total,) = program.evaluate(rows)


def evaluate(benchmark: Benchmark, backend: BackendName, source: TextIO, sink: TextIO) -> int:
    """Writes one line for each line of input, in order. Returns the number of errors.

    An operation that sums its rows writes a single line: the sum, or the first error.
    """
    operation, curve = OPERATIONS[benchmark.operation], benchmark.curve
    lines, errors = _require_utf8(_lines(source)), 0
    if operation.sums_rows:
        sink.write(json.dumps(line := _sum(benchmark, backend, lines)) + "\n")
        return int("error" in line)

    # All threads of a block run as long as its longest input, and the host runs them one by one.
    shape = Shape(32, 1) if backend == "host" and operation.spans_rows else None
    program = Program(open_backend(backend), plan_of(benchmark), shape)
    subgroup = SubgroupCheck(program.backend, operation, curve)
    while batch := [*_batch(lines, operation, curve)]:
        with exclusive(backend):
            batch = subgroup.checked(batch)
            rows = [row for row in batch if not isinstance(row, str)]
            results = _results(program, rows, operation)
        for row in batch:
            line = (
                {"error": row} if isinstance(row, str) else operation.format(next(results), curve)
            )
            errors += "error" in line
            sink.write(json.dumps(line) + "\n")
        sink.flush()
    return errors
