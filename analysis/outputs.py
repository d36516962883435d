"""Everything in paper_figs/, by file name."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from eccbench.analysis import counter_table, field_tables, rate_tables, style
from eccbench.analysis.data import Data
from eccbench.analysis.figure12 import fields_in_variable_base, figure12
from eccbench.analysis.table import Table
from eccbench.analysis.throughput import throughput_by_batch

TABLES: dict[str, Callable[[Data], Table]] = {
    "table3": field_tables.table3,
    "table5": rate_tables.table5,
    "peak_rates": rate_tables.peak_rates,
    "pipes_and_stalls": counter_table.pipes_and_stalls,
    "multiplications": field_tables.multiplications,
    "eagl_table5_2": field_tables.eagl_table5_2,
}
FIGURES: dict[str, Callable[[Data], Figure]] = {
    "figure12": figure12,
    "fields_in_variable_base": fields_in_variable_base,
    "throughput_by_batch": throughput_by_batch,
}


def render(name: str, data: Data, folder: Path) -> None:
    if name in TABLES:
        TABLES[name](data).write(folder / name)
    else:
        with style.applied():
            style.save(FIGURES[name](data), folder / name)
