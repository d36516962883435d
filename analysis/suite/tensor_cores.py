"""Reduction on the tensor cores: its rank among the multiplications, and where it pays."""

from operator import itemgetter

import pandas as pd

from eccbench.analysis import peers
from eccbench.analysis.data.frames import NAMES, notes
from eccbench.analysis.declaration import Data, Figure, FigureOutput, Kernels, Table, TableOutput
from eccbench.analysis.render import looks, ranking, style, text
from eccbench.analysis.render.rates import rate_table
from eccbench.analysis.selection import Label, parameter

TENSOR_CORES = "tensor cores"
_CURVES = ("bn254", "bls12-381")
_TITLES = {"mulmod": "Multiplication", "sqrmod": "Squaring"}
_place = itemgetter("run", "operation", "curve", "batch")

_FIELDS = Kernels(_TITLES, _CURVES)


def _is_tuned_or_plain(label: Label) -> bool:
    return label.attribution.role == "tuned" or label.operation in _TITLES


_RIVALS = Kernels(
    [*_TITLES, "point-add", "variable-base", "pairing", "pairing-check"],
    _CURVES,
    where=_is_tuned_or_plain,
)


def rates(data: Data) -> Table:
    return rate_table(data, _FIELDS.rows(data, data.peaks))


def draw(data: Data, run: str) -> Figure:
    if (ours := _FIELDS.rows(data, data.peaks, run)).empty:
        return style.unmeasured()
    authors = peers.best(data).assign(label=lambda rows: rows["system"])
    authors = authors[authors["operation"].isin(_TITLES) & authors["curve"].isin(_CURVES)]
    both = pd.concat([ranking.ranked(ours, run), authors]).sort_values("ops_per_s", ascending=False)
    heights = [max(1, both["label"][both["operation"] == name].nunique()) for name in _TITLES]
    figure = Figure((style.PAGE, 1.2 + ranking.INCHES * sum(heights)))
    panels = figure.subplots(len(_TITLES), len(_CURVES), height_ratios=heights)
    for row, (operation, title) in zip(panels, _TITLES.items(), strict=True):
        for axes, curve in zip(row, _CURVES, strict=True):
            shown = both[(both["operation"] == operation) & (both["curve"] == curve)]
            labels, is_ours = [*shown["label"]], shown["run"] == run
            ranking.draw(axes, data, shown[is_ours], labels, 1e-9)
            ranking.draw_others(axes, shown[~is_ours], labels, 1e-9, looks.UNCHECKED_BAR)
            ranking.frame(axes, labels, f"{title} on {curve} (Gop/s)")
    caption = (
        "Modular multiplications on BN254 and BLS12-381, ranked by throughput. These primes have "
        "no form that helps a reduction. tensor and tensor-karatsuba reduce on the tensor cores, "
        f"and all others on the integer or floating-point units. {text.WEAKLY_REDUCED} "
        f"{peers.caveats(authors)} {style.origin(run, ours)}"
    )
    return style.finished(figure, caption, [ranking.unchecked_key(authors)] * (len(authors) > 0))


def gains(data: Data) -> Table:
    rows = _RIVALS.rows(data, data.rates)
    on_tensor = parameter(rows, "reduction") == TENSOR_CORES
    # The fastest comes last, and so stays.
    others = rows[~on_tensor].sort_values("ops_per_s")
    rivals = {_place(row): row for row in others.to_dict("records")}
    found = []
    for ours in rows[on_tensor].to_dict("records"):
        if rival := rivals.get(_place(ours)):
            speeds = [ours["ops_per_s"] / 1e6, rival["variant"], rival["ops_per_s"] / 1e6]
            ratio = ours["ops_per_s"] / rival["ops_per_s"]
            names = [ours[column] for column in NAMES.values()]
            found.append([*names, ours["batch"], *speeds, ratio, notes([ours, rival])])
    figures = ["Throughput (Mop/s)", "Fastest other", "Its throughput (Mop/s)", "Ratio"]
    return Table(
        "What the tensor cores gain, at each batch size. The other variant is the fastest one "
        "that does not use them. A ratio below 1 is a loss.",
        pd.DataFrame(found, columns=[*NAMES, "Batch size", *figures, "Notes"]),
        dict.fromkeys([figures[0], *figures[2:]], 2),
    )


OUTPUTS = [
    FigureOutput("tensor_ranking", None, [_FIELDS], rates, draw),
    TableOutput("tensor_gains", None, [_RIVALS], gains),
]
