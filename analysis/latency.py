"""How long one launch takes, from small batches up."""

import itertools

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from eccbench.analysis import lines, style
from eccbench.analysis.data import SERIES, Data
from eccbench.analysis.steps import FAMILIES

# In rows per multiprocessor: fewer than it has threads.
_SMALL = 128
_MARKERS, _DASHES = "os^Dv<>ph", ("-", "--", ":", "-.")


def rows_of(data: Data) -> pd.DataFrame:
    """The series that have a small batch."""
    rows = data.swept[data.swept["operation"].isin(FAMILIES)]
    return rows[rows.groupby(SERIES)["batch_per_sm"].transform("min") <= _SMALL]


def latency_by_batch(data: Data) -> Figure:
    ours = rows_of(data)
    markers = dict(zip(sorted({*ours["variant"]}), itertools.cycle(_MARKERS), strict=False))
    dashes = dict(zip(ours["curve"].unique(), itertools.cycle(_DASHES), strict=False))
    figure = Figure((style.PAGE, 4.2), layout="constrained")
    *panels, corner = figure.subplots(2, 3).flat
    for axes, family in zip(panels, dict.fromkeys(FAMILIES.values()), strict=True):
        rows = ours[ours["operation"].map(FAMILIES) == family].sort_values("batch")
        for (run, _, curve, variant), own in rows.groupby(SERIES):
            look = {"marker": markers[variant], "linestyle": dashes[curve], "markersize": 3}
            milliseconds = 1e3 * own["batch"] / own["ops_per_s"]
            axes.plot(own["batch"], milliseconds, color=style.colour(data, str(run)), **look)
        axes.set(xscale="log", yscale="log", xlabel="Rows", ylabel="Milliseconds")
        axes.set_title(family, loc="left")
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.grid()
    corner.axis("off")
    keys = [
        *lines.run_keys(data, ours),
        *(lines.key(name, marker=marker, linestyle="none") for name, marker in markers.items()),
        *(lines.key(name, linestyle=dash) for name, dash in dashes.items()),
    ]
    corner.legend(handles=keys, loc="center left", borderaxespad=0).set_in_layout(False)
    style.footnote(
        figure,
        "The median time of one launch from a cold cache, without transfers. Signatures are SM2's "
        "on sm2, and ECDSA on the others." + " No run here has a small batch." * ours.empty,
    )
    return figure
