"""gECC's Figure 3, measured: the two ways to invert a batch."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from eccbench.analysis import crossover, lines, style
from eccbench.analysis.data import Data
from eccbench.analysis.steps import DATA_PARALLEL

_PUBLISHED_CROSSOVER = 20
_LOOKS: dict[str, dict[str, Any]] = {
    "gecc": {"marker": "o", "linestyle": "-"},
    DATA_PARALLEL: {"marker": "s", "linestyle": "--", "mfc": "white"},
    "jacobian": {"linestyle": ":"},
}
_NAMES = {"gecc": "Gather-apply-scatter", DATA_PARALLEL: "Data-parallel", "jacobian": "jacobian"}


def rows_of(data: Data) -> pd.DataFrame:
    rows = data.swept[(data.swept["curve"] == "sm2") & data.swept["variant"].isin(_LOOKS)]
    return rows[rows["operation"].isin(("inverse", "fixed-base"))]


def figure3(data: Data) -> Figure:
    rows = rows_of(data)
    figure = Figure((style.COLUMN, 4.4), layout="constrained")
    inverses, additions = figure.subplots(2)
    found = []
    for run, own in lines.by_run(data, rows):
        colour = style.colour(data, run)
        for variant, series in own[own["operation"] == "inverse"].groupby("variant"):
            lines.draw(inverses, series, 1e-9, color=colour, **_LOOKS[str(variant)])
        for variant in crossover.AFFINE:
            look = _LOOKS[variant] | {"color": colour}
            for _, series in crossover.series(own, variant).groupby("shape"):
                lines.draw(additions, series, 1e-6, crossover.POINTS, **look)
        if not (jacobian := crossover.series(own, "jacobian")["ops_per_s"]).empty:
            additions.axhline(jacobian.max() / 1e6, color=colour, **_LOOKS["jacobian"])
        crossings = {_NAMES[name]: crossover.crossover(own, name) for name in crossover.AFFINE}
        if said := [f"{at.median:.0f} ({name.lower()})" for name, at in crossings.items() if at]:
            found.append(f" On the {run} that is at {' and '.join(said)}.")

    lines.frame(inverses, "(a) Batch inversion on SM2", "Inverses (G/s)")
    lines.frame(additions, "(b) Affine against Jacobian", "fixed-base (M/s)")
    additions.axvline(_PUBLISHED_CROSSOVER, color="black", linewidth=0.6)
    additions.annotate(
        f" the paper's count: {_PUBLISHED_CROSSOVER}",
        (_PUBLISHED_CROSSOVER, 1),
        xycoords=additions.get_xaxis_transform(),
        va="top",
        fontsize=6,
    )
    additions.set_xlabel("Points that share an inversion (K = 1024)")
    keys = [lines.key(_NAMES[variant], **look) for variant, look in _LOOKS.items()]
    figure.legend(
        handles=keys + lines.run_keys(data, rows), loc="outside upper center", ncols=2, fontsize=6
    )
    style.footnote(
        figure,
        "A block shares one binary GCD in gather-apply-scatter (gecc), and each thread has its own "
        "in the data-parallel form. jacobian has a Fermat inversion for each row. In (b), affine "
        "additions overtake Jacobian ones where a curve crosses the dotted line."
        f"{''.join(found)} A curve breaks where the best launch shape changes.",
    )
    return figure
