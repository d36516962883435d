"""Draws rates as curves, onto any axes."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator

from eccbench.analysis.data.frames import Data
from eccbench.analysis.render import looks

PER_SM, THROUGHPUT = "Batch size per SM", "Throughput (Mop/s)"


def draw(
    axes: Axes,
    series: pd.DataFrame,
    scale: float,
    x: str = "batch_per_sm",
    y: str = "ops_per_s",
    /,
    **look: object,
) -> None:
    """Draws the medians times `scale`, with their intervals."""
    series = series.sort_values(x)
    median, low, high = (series[y + end] * scale for end in ("", "_low", "_high"))
    (line,) = axes.plot(series[x], median)
    line.set(**look)
    axes.vlines(series[x], low, high, color=line.get_color(), linewidth=0.7)


def draw_variants(axes: Axes, data: Data, rows: pd.DataFrame, scale: float, **more: object) -> None:
    """Draws a curve over the batch size per SM for each variant of one run and operation."""
    for variant, series in rows.groupby("variant"):
        draw(axes, series, scale, "batch_per_sm", **looks.of(data, variant) | more)


def frame(axes: Axes, title: str, x_title: str, y_title: str, log_y: bool = False) -> None:
    """Sets the titles and the scales. Call it after drawing."""
    axes.set(title=title, xlabel=x_title, ylabel=y_title)
    scales(axes, log_y)


def scales(axes: Axes, log_y: bool, ticks: int = 8) -> None:
    """Sets an x axis in powers of two, and a y axis that is logarithmic or starts at zero."""
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_locator(LogLocator(base=2, numticks=ticks))
    axes.xaxis.set_major_formatter(lambda x, _: count(x))
    if log_y:
        axes.set_yscale("log")
        low, high = axes.get_ylim()
        axes.yaxis.set_major_locator(
            LogLocator(subs=(1, 3) if high < 200 * low else (1,), numticks=9)
        )
        axes.yaxis.set_major_formatter("{x:,.10g}")
    else:
        axes.set_ylim(0, 1.08 * max(axes.dataLim.y1, 0) or 1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_minor_locator(NullLocator())


def count(number: float) -> str:
    scale, suffix = (2**20, "M") if number >= 2**20 else (2**10, "K")
    return f"{number / scale:g}{suffix}" if number >= scale else f"{number:.3g}"


def key(label: str, **look: object) -> Line2D:
    """Returns an entry for a legend."""
    line = Line2D([], [], color="0.25", label=label)
    line.set(**look)
    return line


def keys(styles: Mapping[Any, looks.Look], label: str = "{}") -> list[Line2D]:
    return [key(label.format(name), **look) for name, look in styles.items()]


def variant_keys(data: Data, variants: Iterable[str], **more: object) -> list[Line2D]:
    return keys({variant: looks.of(data, variant) | more for variant in variants})
