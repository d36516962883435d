"""Reads Nsight Compute's reports and CSV exports, of the details or raw page, in base units."""

import csv
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from eccbench.analysis import ncu_rep
from eccbench.errors import EccbenchError

_PREFIXES = {"n": -9, "u": -6, "m": -3, "": 0, "K": 3, "M": 6, "G": 9, "T": 12}
_BASES = {"second": "second", "s": "second", "byte": "byte", "hz": "hertz", "Hz": "hertz"}
_PREFIXED = re.compile(f"([{''.join(_PREFIXES)}]?)({'|'.join(_BASES)})")
_NUMBER = re.compile(r"-?([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d+)?([eE][-+]?\d+)?")
_DIGITS_AND_COMMAS = re.compile(r"-?[\d.,\s']*,\d+")
# Tells the raw page's metrics from its columns that describe the launch.
_METRIC_NAME = re.compile(r"__|^[a-z]\w*$")


class Metric(NamedTuple):
    # The launch's number in the export.
    launch: str
    kernel: str
    metric: str
    # None where the profiler had no number to give.
    value: float | None
    unit: str


def _base_unit(unit: str) -> tuple[str, int]:
    """The unit without prefixes, and the power of ten that converts to it."""
    parts, exponent = [], 0
    for position, part in enumerate(unit.split("/")):
        found = _PREFIXED.fullmatch(part)
        parts.append(_BASES[found[2]] if found else part)
        if found:
            exponent += _PREFIXES[found[1]] * (-1 if position else 1)
    return "/".join(parts), exponent


def _metric(launch: str, kernel: str, name: str, text: str, unit: str) -> Metric:
    base, exponent = _base_unit(unit)
    value = None
    if _NUMBER.fullmatch(text):
        value = float(Decimal(text.replace(",", "")).scaleb(exponent))
    elif _DIGITS_AND_COMMAS.fullmatch(text):
        raise ValueError(f"{name} is {text!r}, with a decimal comma. Export it with LC_ALL=C")
    return Metric(launch, kernel, name, value, base)


def _metrics(rows: list[dict[str, str]]) -> Iterator[Metric]:
    for row in (row for row in rows if row["ID"].isdigit()):
        launch = row["ID"], row["Kernel Name"]
        if "Metric Name" not in row:
            units = rows[0] if not rows[0]["ID"] else {}
            names = filter(_METRIC_NAME.search, row)
            yield from (_metric(*launch, name, row[name], units.get(name, "")) for name in names)
        elif row["Metric Name"]:
            yield _metric(*launch, row["Metric Name"], row["Metric Value"], row["Metric Unit"])


def profiler_errors(output: str) -> str:
    return " ".join(re.findall(r"^==ERROR== *(.*?)\s*$", output, re.MULTILINE))


def parse(text: str) -> list[Metric]:
    """Columns are found by name. Whatever the profiled program printed first is passed over."""
    header = re.search(r'^"?ID"?,.*Kernel Name', text, re.MULTILINE)
    metrics = []
    if header:
        names, *lines = csv.reader(text[header.start() :].splitlines(keepends=True))
        rows = [
            {
                name.strip(): (line[i].strip() if i < len(line) else "")
                for i, name in enumerate(names)
            }
            for line in lines
            if any(line)
        ]
        try:
            metrics = list(_metrics(rows))
        except KeyError as column:
            raise ValueError(f"the column {column} is missing") from None
    if not metrics:
        cause = profiler_errors(text) or "Export comma-separated UTF-8 text with `ncu --csv`"
        raise ValueError(f"there are no metrics. {cause.rstrip('.')}")
    return metrics


def read(path: Path) -> list[Metric]:
    try:
        if path.suffix == ncu_rep.SUFFIX:
            return [_metric(*cell) for cell in ncu_rep.cells(path)]
        return parse(path.read_text(encoding="utf-8-sig", errors="replace"))
    except (ValueError, csv.Error) as error:
        raise EccbenchError(f"{path}: {error}.") from None
