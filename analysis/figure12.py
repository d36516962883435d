"""gECC's Figure 12: modular multiplications a second, by variant and card."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eccbench.analysis import style
from eccbench.analysis.data import Data

_MODULI = ("sm2", "sm2-n")
_BAR = 0.8


def _draw_ours(axes: Axes, data: Data, ours: pd.DataFrame) -> list[str]:
    reduced = ours["fully_reduced"].map({True: "fully", False: "weakly"})
    names = zip(ours["variant"], ours["curve"], reduced, strict=True)
    ours = ours.assign(
        label=[f"{variant}, {curve}\n{how} reduced" for variant, curve, how in names]
    )
    labels = list(ours.groupby("label")["ops_per_s"].max().sort_values(ascending=False).index)
    runs = [run for run in data.run_names if (ours["run"] == run).any()]
    for position, run in enumerate(runs):
        rows, height = ours[ours["run"] == run], _BAR / len(runs)
        rate = rows["ops_per_s"] / 1e9
        bars = axes.barh(
            [labels.index(label) + (position + 0.5) * height - _BAR / 2 for label in rows["label"]],
            rate,
            height,
            xerr=[rate - rows["ops_per_s_low"] / 1e9, rows["ops_per_s_high"] / 1e9 - rate],
            error_kw={"linewidth": 0.6},
            color=style.colour(data, run),
            label=style.run_label(run, ours),
        )
        axes.bar_label(bars, fmt="%.1f", padding=2, fontsize=6)
    return labels


def figure12(data: Data) -> Figure:
    ours = data.peaks[(data.peaks["operation"] == "mulmod") & data.peaks["curve"].isin(_MODULI)]
    peers = data.peers[data.peers["operation"] == "mulmod"].sort_values(
        "ops_per_s", ascending=False
    )
    groups = max(1, len(ours[["variant", "curve"]].drop_duplicates()))
    inches = [groups * max(0.28, 0.13 * ours["run"].nunique()), 0.16 * len(peers)]
    figure = Figure((style.COLUMN, sum(inches) + 1.2), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=inches)

    labels = _draw_ours(top, data, ours)
    top.set_yticks(range(len(labels)), labels)
    top.set_title("Measured and checked", loc="left")

    theirs = [f"{system}, {version}" for system, version in peers[["system", "version"]].to_numpy()]
    bars = bottom.barh(theirs, peers["ops_per_s"] / 1e9, 0.7, color="white", hatch="/////")
    for bar in bars:
        bar.set(edgecolor="black", linewidth=0.5)
    bottom.bar_label(bars, fmt="%.1f", padding=2, fontsize=6)
    bottom.set_title(f"Second-hand, {', '.join(peers['card'].unique())}", loc="left")
    bottom.set_xlabel("Multiplications (G/s)")

    for axes, count in ((top, groups), (bottom, len(peers))):
        axes.set_ylim(count - 0.5, -0.5)
        axes.margins(x=0.14)
        axes.grid(axis="x")
        axes.tick_params(axis="y", length=0)
    if labels:
        figure.legend(loc="outside upper center")
    commits = ", ".join(map(" ".join, peers[["system", "commit"]].drop_duplicates().to_numpy()))
    style.footnote(
        figure,
        f"Second-hand bars are the projects' own code ({commits}), timed outside this suite and "
        "not checked by it. The paper's own rates, on a V100 and an A100, are not in our copy.",
    )
    return figure
