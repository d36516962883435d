"""Everything in paper_figs/, by file name."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from eccbench.analysis import kernel_tables, rate_tables, style
from eccbench.analysis.data import Data
from eccbench.analysis.figure12 import figure12
from eccbench.analysis.table import Table
from eccbench.analysis.throughput import throughput_by_batch

TABLES: dict[str, Callable[[Data], Table]] = {
    "table5": rate_tables.table5,
    "peak_rates": rate_tables.peak_rates,
    "pipes_and_stalls": kernel_tables.pipes_and_stalls,
    "instruction_counts": kernel_tables.instruction_counts,
}
FIGURES: dict[str, Callable[[Data], Figure]] = {
    "figure12": figure12,
    "throughput_by_batch": throughput_by_batch,
}


def render(name: str, data: Data, folder: Path) -> None:
    if name in TABLES:
        TABLES[name](data).write(folder / name)
    else:
        with style.applied():
            style.save(FIGURES[name](data), folder / name)
