"""The tuned curve operations, against their peers and against the multiplier's limit."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from eccbench.analysis import lines, ranking, style
from eccbench.analysis.counter_table import pipes
from eccbench.analysis.data import NAMES, SERIES, Data
from eccbench.analysis.predictions import predictions
from eccbench.analysis.steps import FAMILIES
from eccbench.analysis.table import Table

_TUNED, _RIVAL = "tuned", "gecc"
_ORIGINS = {"peers_rerun": "run beside ours", "peers": "second-hand"}
_LIMIT = {"color": "black", "marker": "|", "linestyle": "none", "markersize": 6}
_JOB = ["operation", "curve"]


def _ours(data: Data) -> pd.DataFrame:
    """Of the runs that have any tuned one, with the rate at which the multiplier never rests."""
    rows = data.peaks[data.peaks["operation"].isin(FAMILIES)]
    tuned = rows["variant"].str.startswith(_TUNED)
    rows = rows[(tuned | (rows["variant"] == _RIVAL)) & rows["run"].isin(rows["run"][tuned])]
    limits = {
        tuple(own.row[key] for key in SERIES): 100 * own.row["ops_per_s"] / busy
        for own in predictions(data)
        if (busy := pipes(own.metrics)["Multiplier"])
    }
    keys = rows[SERIES].itertuples(index=False, name=None)
    return rows.assign(limit=[limits.get(key, float("nan")) for key in keys])


def _peers(data: Data) -> pd.DataFrame:
    """Each project's best figure on an H100: of its own code as we ran it, or else second-hand."""
    rows = pd.concat(
        data.published(name).sort_values("ops_per_s", ascending=False).assign(origin=origin)
        for name, origin in _ORIGINS.items()
    )
    rows = rows[rows["operation"].isin(FAMILIES) & (rows["card"] == "H100")]
    return rows.drop_duplicates([*_JOB, "system"])


def _panel(axes: Axes, data: Data, ours: pd.DataFrame, peers: pd.DataFrame) -> None:
    ours = ours.assign(label=ours["curve"] + " " + ours["variant"])
    peers = peers.assign(label=peers["curve"] + " " + peers["system"])
    both = pd.concat([ours, peers]).sort_values("ops_per_s", ascending=False)
    curves = dict.fromkeys([*ours["curve"], *peers["curve"]])
    labels = [*dict.fromkeys(name for c in curves for name in both["label"][both["curve"] == c])]
    ranking.draw(axes, data, ours, labels, 1e-6)
    ranking.foreign_bars(axes, [*map(labels.index, peers["label"])], peers["ops_per_s"] / 1e6)
    (marks,) = axes.plot(ours["limit"] / 1e6, [*map(labels.index, ours["label"])])
    marks.set(**_LIMIT)
    ranking.frame(axes, labels)


def against_peers(data: Data) -> Figure:
    ours, peers = _ours(data), _peers(data)
    figure = Figure((style.PAGE, 4.1), layout="constrained")
    *panels, corner = figure.subplots(2, 3).flat
    for axes, family in zip(panels, dict.fromkeys(FAMILIES.values()), strict=True):
        own = (rows[rows["operation"].map(FAMILIES) == family] for rows in (ours, peers))
        _panel(axes, data, *own)
        axes.set_title(f"{family} (M/s)", loc="left")
    corner.axis("off")
    keys = [
        *lines.run_keys(data, ours),
        Patch(label="A peer's own code, H100", facecolor="white", hatch="/////", lw=0.5, ec="k"),
        lines.key("The multiplier's limit", **_LIMIT),
    ]
    corner.legend(handles=keys, loc="center left", borderaxespad=0).set_in_layout(False)
    origins = peers.groupby("origin", sort=False)["system"].unique().items()
    style.footnote(
        figure,
        "At the best batch size, from plain inputs to plain outputs in device memory. Signatures "
        "are SM2's on sm2, and ECDSA on the others. gecc is the gECC paper written anew. The limit "
        "is the rate at which that kernel would keep the integer multiplier always busy, by Nsight "
        "Compute. The peers' outputs were not checked: "
        + "; ".join(f"{', '.join(systems)} {origin}" for origin, systems in origins)
        + ".",
    )
    return figure


def ratios(data: Data) -> Table:
    peers = _peers(data)
    best = peers.sort_values("ops_per_s").drop_duplicates(_JOB, keep="last")
    rows = _ours(data).merge(best, "left", _JOB, suffixes=("", " of peer"))
    frame = pd.DataFrame(
        {
            **{title: rows[column] for title, column in NAMES.items()},
            "M/s": rows["ops_per_s"] / 1e6,
            "Limit": rows["limit"] / 1e6,
            "Best peer": rows["system"] + ", " + rows["origin"],
            "Its M/s": rows["ops_per_s of peer"] / 1e6,
            "Ratio": rows["ops_per_s"] / rows["ops_per_s of peer"],
        }
    )
    return Table(
        "Each kernel at its best batch size, over the fastest peer's own code on an H100.",
        frame,
        dict.fromkeys(["M/s", "Limit", "Its M/s", "Ratio"], 2),
    )
