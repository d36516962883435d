"""What only a terminal gets: tables that fit the window, and progress with the time left."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from eccbench.analysis.render import text

_GAP = 2
# A cell up to this wide stays on one line. Longer texts are wrapped, but to no less than this.
_UNBROKEN = 30
# A table is divided into sections only if they have this many rows on average.
_SECTION_ROWS = 4
_MOST_RUNNING = 6


class _Column(NamedTuple):
    name: str
    cells: Sequence[str]
    numeric: bool

    @property
    def width(self) -> int:
        return max(map(cell_len, (self.name, *self.cells)))


def _width(columns: Sequence[_Column]) -> int:
    return sum(min(column.width, _UNBROKEN) + _GAP for column in columns) - _GAP


def _table(columns: Sequence[_Column]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    for column in columns:
        table.add_column(
            Text(column.name),
            justify="right" if column.numeric else "left",
            overflow="fold",
            width=column.width if column.width <= _UNBROKEN else None,
        )
    for row in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*map(Text, row))
    return table


def _by_columns(columns: Sequence[_Column], window: int) -> Iterator[Table]:
    """Splits a table. Each part repeats the columns that name a row, or else numbers the rows."""
    rows = len(columns[0].cells)
    keys = [_Column("row", [str(number + 1) for number in range(rows)], numeric=True)]
    for count in range(1, len(columns)):
        names = {*zip(*(column.cells for column in columns[:count]), strict=True)}
        if len(names) == rows and _width(columns[:count]) <= window * 2 // 3:
            keys, columns = [*columns[:count]], columns[count:]
            break
    part: list[_Column] = []
    for column in columns:
        if part and _width([*keys, *part, column]) > window:
            yield _table(keys + part)
            part = []
        part.append(column)
    yield _table(keys + part)


def _lines(entries: Sequence[str], window: int) -> list[Text]:
    """Fills lines with whole entries, so that a value stays beside its name."""
    lines: list[str] = []
    for entry in entries:
        if lines and cell_len(lines[-1] + entry) + _GAP <= window:
            lines[-1] += " " * _GAP + entry
        else:
            lines.append(entry)
    return [Text(line, "bold") for line in lines]


def _fitted(
    columns: Sequence[_Column], window: int, heading: Sequence[str] = ()
) -> Iterator[Group]:
    if _width(columns) > window:
        shared = [column for column in columns if len({*column.cells}) == 1]
        heading = [*heading, *(f"{column.name}: {column.cells[0]}" for column in shared)]
        columns = [column for column in columns if column not in shared]
    above = _lines(heading, window)
    if _width(columns) <= window:
        yield Group(*above, *([_table(columns)] if columns else []))
        return
    sections = [[*run] for _, run in groupby(enumerate(columns[0].cells), itemgetter(1))]
    if not 0 < len(sections) * _SECTION_ROWS <= len(columns[0].cells):
        yield from (Group(*above, table) for table in _by_columns(columns, window))
        return
    for section in sections:
        part = [c._replace(cells=[c.cells[row] for row, _ in section]) for c in columns]
        yield from _fitted(part, window, heading)


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool]
) -> None:
    """Fits a table to the window, and cuts nothing off.

    While it is too wide, the values that all rows share go into a heading, and the rows are divided
    into sections by their first cell. What is still too wide is split by columns.
    """
    console = Console()
    columns = [
        _Column(name, [text.one_line(row[index]) for row in rows], numeric[index])
        for index, name in enumerate(header)
    ]
    for number, part in enumerate(_fitted(columns, console.width)):
        console.line(min(number, 1))
        console.print(part)


class State(NamedTuple):
    done: int
    total: int
    seconds_left: float | None
    running: Sequence[str] = ()


def _drawn(state: State) -> Group:
    left = "" if state.seconds_left is None else f", about {text.duration(state.seconds_left)} left"
    line = Table.grid(padding=(0, 1))
    line.add_row(
        ProgressBar(state.total or None, state.done, width=24),
        f"{state.done} of {state.total} steps{left}" if state.total else "Planning",
    )
    running = state.running[:_MOST_RUNNING]
    return Group(line, *(Text(name, "dim", no_wrap=True, overflow="ellipsis") for name in running))


@contextmanager
def progress(state: Callable[[], State]) -> Iterator[None]:
    """Shows the state on standard error, and removes it at the end."""
    with Live(
        console=Console(stderr=True),
        get_renderable=lambda: _drawn(state()),
        # A measurement should not have to share the CPU with the display.
        refresh_per_second=2,
        transient=True,
    ):
        yield
