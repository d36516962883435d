"""Gathers the declared tables and figures, and writes them and the report into paper_figs/."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from eccbench.analysis import index, report
from eccbench.analysis.data.frames import OUTSIDE, Data
from eccbench.analysis.declaration import Exhibit, Figure, FigureOutput, Table, TableOutput
from eccbench.analysis.render import style, table
from eccbench.files import replacing, write_text

# Each of these modules declares its OUTPUTS. The report shows them in this order.
MODULES = (
    "claims.table",
    "suite.against_peers",
    "papers.five_papers",
    "papers.gecc.table1",
    "papers.gecc.table2",
    "papers.gecc.table3",
    "papers.gecc.table4",
    "papers.gecc.table5",
    "papers.gecc.figure3",
    "papers.gecc.figures9_and_10",
    "papers.gecc.figure11",
    "papers.gecc.figure12",
    "papers.gecc.ledger",
    "papers.dong.tables",
    "papers.dong.figure6",
    "papers.rns.tables",
    "papers.rns.figures4_to_6",
    "papers.rns.figures7_to_9",
    "papers.guess.sweeps",
    "papers.guess.figures3_and_4",
    "papers.eagl.table5_1",
    "papers.eagl.table5_2",
    "papers.eagl.rate_tables",
    "suite.peak_rates",
    "suite.multiplications",
    "suite.tensor_cores",
    "suite.fields_in_variable_base",
    "suite.throughput_by_batch",
    "suite.latency_by_batch",
    "suite.msm",
    "suite.cpu_baselines",
    "suite.constant_time",
    "suite.pipes_and_stalls",
    "suite.applications",
    "suite.two_parties",
    "lab.pair_matrix",
    "lab.ratios_and_warps",
    "lab.register_banks",
    "lab.instruction_cache",
    "lab.l2_window",
    "suite.predicted_cycles",
)
_DECLARED: list[TableOutput] = [
    output for module in MODULES for output in import_module(f"{__package__}.{module}").OUTPUTS
]
TABLES = {output.name: output for output in _DECLARED if not isinstance(output, FigureOutput)}
FIGURES = {output.name: output for output in _DECLARED if isinstance(output, FigureOutput)}
FILES = [
    *(name + suffix for name in TABLES for suffix in table.SUFFIXES),
    *(name + suffix for name in FIGURES for suffix in (*style.SUFFIXES, ".csv")),
    index.FILE,
    report.FILE,
]
_Renderer = Callable[[str], tuple[str, Table]]


def pages(output: FigureOutput, data: Data, numbers: Table) -> list[Figure]:
    """Draws each of the user's runs that has something to show, or else one recorded run."""
    counts = Counter(numbers.frame.iloc[:, 0])
    runs = [run for run in data.run_names if counts[run] and f"({OUTSIDE}" not in run]
    recorded = sorted((run for run in runs if "(recorded" in run), key=lambda run: -counts[run])
    drawn = {run: output.draw(data, run) for run in runs if run not in recorded}
    drawn = {run: figure for run, figure in drawn.items() if figure.axes}
    for run, figure in drawn.items() if len(drawn) > 1 else ():
        style.name_page(figure, run)
    if drawn or numbers.frame.empty:
        return [*drawn.values()] or [style.unmeasured()]
    return [output.draw(data, recorded[0] if recorded else "")]


def render(name: str, data: Data, folder: Path) -> tuple[str, Table]:
    """Writes the files of a built-in output, and returns its caption and numbers."""
    return _render(TABLES.get(name) or FIGURES[name], data, folder)


def _render(output: TableOutput, data: Data, folder: Path) -> tuple[str, Table]:
    stem, numbers = folder / output.name, output.numbers(data)
    if not isinstance(output, FigureOutput):
        numbers.write(stem)
        return numbers.caption, numbers
    with style.applied():
        figures = pages(output, data, numbers)
        style.save(figures, stem)
    write_text(stem.with_suffix(".csv"), numbers.csv)
    return " ".join(dict.fromkeys(str(page.get_label()) for page in figures)), numbers


def render_some(some: Sequence[TableOutput], data: Data, folder: Path) -> list[Path]:
    """Writes the files of these outputs, and leaves the report and all else as it is."""
    with tempfile.TemporaryDirectory() as staging:
        for output in some:
            _render(output, data, Path(staging))
        return _publish(Path(staging), folder)


def _publish(staging: Path, folder: Path) -> list[Path]:
    """Replaces the folder's files only once all the new ones have been copied."""
    names = sorted(path.name for path in staging.iterdir())
    with ExitStack() as replacements:
        for name in names:
            shutil.copyfile(staging / name, replacements.enter_context(replacing(folder / name)))
    return [folder / name for name in names]


# A forked process inherits the data. It cannot be pickled, since a pipeline's plan holds functions.
_inherited: list[_Renderer] = []


def _inherit(one: _Renderer) -> None:
    _inherited.append(one)


def _render_inherited(name: str) -> tuple[str, Table]:
    return _inherited[0](name)


def _figures_in_processes(one: _Renderer, processes: int) -> list[tuple[str, Table]]:
    workers = min(processes, len(FIGURES))
    with ProcessPoolExecutor(workers, get_context("fork"), _inherit, (one,)) as pool:
        return [*pool.map(_render_inherited, FIGURES)]


def render_all(
    data: Data, folder: Path, processes: int = 1, selected: Sequence[TableOutput] = ()
) -> list[Path]:
    """Writes every file, and those of the user's `selected` outputs.

    The folder keeps its old files until all the new ones are ready.
    """
    with tempfile.TemporaryDirectory() as staging:
        one = partial(render, data=data, folder=Path(staging))
        # The tables come first, since they read all that the figures need.
        rendered = [*map(one, TABLES)]
        rendered += _figures_in_processes(one, processes) if processes > 1 else map(one, FIGURES)
        rendered += (_render(output, data, Path(staging)) for output in selected)
        exhibits, every = [], [*(TABLES | FIGURES).values(), *selected]
        for output, (caption, numbers) in zip(every, rendered, strict=True):
            files = {p.name: p.read_bytes() for p in sorted(Path(staging).glob(f"{output.name}.*"))}
            exhibits += [Exhibit(output.name, output.paper, output.needs, caption, numbers, files)]
        write_text(Path(staging, index.FILE), index.page(exhibits))
        write_text(Path(staging, report.FILE), report.page(data, exhibits))
        return _publish(Path(staging), folder)
