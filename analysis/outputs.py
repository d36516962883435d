"""Everything in paper_figs/, by file name."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from eccbench.analysis import (
    cache_figures,
    counter_table,
    field_tables,
    lab_figures,
    lab_tables,
    model_outputs,
    rate_tables,
    style,
)
from eccbench.analysis.data import Data
from eccbench.analysis.figure12 import fields_in_variable_base, figure12
from eccbench.analysis.table import Table
from eccbench.analysis.throughput import throughput_by_batch

TABLES: dict[str, Callable[[Data], Table]] = {
    "table2": lab_tables.table2,
    "table3": field_tables.table3,
    "table5": rate_tables.table5,
    "peak_rates": rate_tables.peak_rates,
    "pipes_and_stalls": counter_table.pipes_and_stalls,
    "multiplications": field_tables.multiplications,
    "issue_model": model_outputs.issue_model,
    "eagl_table5_1": lab_tables.eagl_table5_1,
    "eagl_table5_2": field_tables.eagl_table5_2,
}
FIGURES: dict[str, Callable[[Data], Figure]] = {
    "figure12": figure12,
    "fields_in_variable_base": fields_in_variable_base,
    "throughput_by_batch": throughput_by_batch,
    "pair_matrix": lab_figures.pair_matrix,
    "ratios_and_warps": lab_figures.ratios_and_warps,
    "register_banks": lab_figures.register_banks,
    "instruction_cache": cache_figures.instruction_cache,
    "l2_window": cache_figures.l2_window,
    "predicted_cycles": model_outputs.predicted_cycles,
}


def render(name: str, data: Data, folder: Path) -> None:
    if name in TABLES:
        TABLES[name](data).write(folder / name)
    else:
        with style.applied():
            style.save(FIGURES[name](data), folder / name)
