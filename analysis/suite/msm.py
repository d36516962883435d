"""Multi-scalar multiplication: its time by size, the share of each stage, and skewed scalars."""

import pandas as pd
from matplotlib.patches import Patch

from eccbench.analysis.data.frames import NAMES
from eccbench.analysis.declaration import Data, Figure, FigureOutput, Kernels, Table, TableOutput
from eccbench.analysis.render import lines, looks, style

_UNIFORM = Kernels(["msm"])
_SKEWS = {"msm-equal": "All equal", "msm-sparse": "Mostly 0 or 1"}
_ANY_SCALARS = Kernels(["msm", *_SKEWS])
_SERIES = {title: column for title, column in NAMES.items() if column != "operation"}
_POINTS, _TIME = "Points", "Time (ms)"
_PEER_MARKERS = "x+1234"


def _timed(kernels: Kernels, data: Data, run: str | None = None) -> pd.DataFrame:
    """The measurements, with their milliseconds and the interval of those."""
    rows = kernels.rows(data, data.swept, run)
    ends = {"ms": "ops_per_s", "ms_low": "ops_per_s_high", "ms_high": "ops_per_s_low"}
    return rows.assign(**{ms: 1e3 * rows["batch"] / rows[rate] for ms, rate in ends.items()})


def _peers(data: Data) -> pd.DataFrame:
    """Each project's best time on an H100, without precomputed multiples."""
    rows = data.published("peers/msm").rename(columns={"points": "batch"}).sort_values("ms")
    rows = rows[(rows["card"] == "H100") & ~rows["precomputed"]]
    return rows.drop_duplicates(["system", "curve", "batch"]).sort_values("batch")


def _named(rows: pd.DataFrame, more: dict[str, "pd.Series[float]"]) -> pd.DataFrame:
    names = {title: rows[column] for title, column in (_SERIES | {_POINTS: "batch"}).items()}
    return pd.DataFrame(names | more)


def times(data: Data) -> Table:
    rows = _timed(_UNIFORM, data)
    peers = _peers(data).pivot(index=["curve", "batch"], columns="system", values="ms")
    beside = rows.join(peers, on=["curve", "batch"])
    columns = {
        _TIME: rows["ms"],
        "Low": rows["ms_low"],
        "High": rows["ms_high"],
        "Converting the points (ms)": 1e3 * rows["table_build_seconds"].astype(float),
        **{f"{system} on an H100, over ours": beside[system] / rows["ms"] for system in peers},
    }
    caption = "Medians, with their 95% intervals, and each peer's time over ours."
    return Table(caption, _named(rows, columns), dict.fromkeys(columns, 3))


def draw_times(data: Data, run: str) -> Figure:
    if (ours := _timed(_UNIFORM, data, run)).empty:
        return style.unmeasured()
    peers = _peers(data)
    peers = peers[peers["curve"].isin(ours["curve"])]
    peer_looks = {
        system: looks.UNCHECKED_POINT | {"marker": marker}
        for system, marker in zip(sorted({*peers["system"]}), _PEER_MARKERS, strict=False)
    }
    figure = Figure((style.PAGE, 4))
    grid = figure.subplots(2, ours["curve"].nunique(), sharex=True, squeeze=False)
    for (above, below), (curve, rows) in zip(
        grid.T, ours.groupby("curve", sort=False), strict=True
    ):
        best = rows.groupby("batch")["ms"].min()
        spans = ["ms", "ms_low", "ms_high"]
        for variant, series in rows.groupby("variant"):
            look = looks.of(data, variant) | looks.OPEN
            lines.draw(above, series, 1, "batch", "ms", **look)
            ratios = series[spans].div(series["batch"].map(best), axis="index")
            lines.draw(below, ratios.assign(batch=series["batch"]), 1, "batch", "ms", **look)
        for system, series in peers[peers["curve"] == curve].groupby("system"):
            look = peer_looks[system]
            above.plot(series["batch"], series["ms"], **look)
            below.plot(series["batch"], series["ms"] / series["batch"].map(best), **look)
        lines.frame(above, str(curve), "", _TIME, log_y=True)
        lines.frame(below, "", _POINTS, "Time over our fastest", log_y=True)
        below.set_yticks([t for t in (1, 1.5, 2, 3, 5, 10) if t <= below.get_ylim()[1]])
    caption = (
        "Time of a multi-scalar multiplication, by the number of points. The scalars are uniform. "
        "The time runs from plain scalars and converted points in device memory to the affine sum, "
        "with the last step on the CPU. The points are medians with 95% intervals. The peers ran "
        "on an H100 outside this suite, without precomputed multiples, and only sppark's output "
        "was checked. The time of era-bellman-cuda leaves out its last doublings. "
        f"{style.origin(run, ours)}"
    )
    keys = lines.variant_keys(data, sorted({*ours["variant"]}), **looks.OPEN)
    return style.finished(figure, caption, keys + lines.keys(peer_looks), across=4)


def _stage_ms(rows: pd.DataFrame) -> pd.DataFrame:
    """A column for each stage. A kernel with no pipeline has no stages, and no row."""
    stages = rows["stages"].dropna()
    return 1e3 * pd.DataFrame([*stages], index=stages.index)


def stages(data: Data) -> Table:
    rows = _timed(_UNIFORM, data)
    ms = _stage_ms(rows)
    columns = {f"Time of {name} (ms)": ms[name] for name in ms}
    frame = _named(rows.loc[ms.index], columns)
    return Table("The median time of each stage.", frame, dict.fromkeys(columns, 3))


def draw_stages(data: Data, run: str) -> Figure:
    if (ours := _timed(_UNIFORM, data, run).dropna(subset="stages")).empty:
        return style.unmeasured()
    ms = _stage_ms(ours).fillna(0)
    shares = 100 * ms.div(ms.sum(axis="columns"), axis="index")
    colours = {name: look["color"] for name, look in looks.ordered([*ms]).items()}
    curves, variants = [*ours["curve"].unique()], sorted({*ours["variant"]})
    powers = sorted({*ours["batch"]})
    figure = Figure((style.PAGE, 0.7 + 1.3 * len(curves)))
    grid = figure.subplots(len(curves), len(variants), sharex=True, sharey=True, squeeze=False)
    for (curve, variant), rows in ours.groupby(["curve", "variant"]):
        axes = grid[curves.index(curve), variants.index(variant)]
        tops, places = (
            shares.loc[rows.index].cumsum(axis="columns"),
            rows["batch"].map(powers.index),
        )
        for name, colour in colours.items():
            height = shares.loc[rows.index, name]
            axes.bar(places, height, bottom=tops[name] - height, color=colour)
        axes.set_title(f"{curve}\n{variant}")
    every = -(-len(powers) // 4)
    labels = [*map(lines.count, powers)]
    grid[0, 0].set(xticks=range(0, len(powers), every), xticklabels=labels[::every], ylim=(0, 100))
    figure.supxlabel(_POINTS)
    figure.supylabel("Share of the time (%)")
    caption = (
        "Each stage's share of a multi-scalar multiplication. Sorting includes cutting the scalars "
        "into digits. Accumulation adds the points into the buckets, and reduction turns those "
        "into one point for each byte. The CPU's share includes its copies. "
        f"{style.origin(run, ours)}"
    )
    keys = [Patch(color=colour, label=str(name)) for name, colour in colours.items()]
    return style.finished(figure, caption, keys)


def skews(data: Data) -> Table:
    keys, rows = [*_SERIES.values(), "batch"], _timed(_ANY_SCALARS, data)
    ms = rows.pivot(index=keys, columns="operation", values="ms").reindex(columns=["msm", *_SKEWS])
    ms = ms.dropna(subset="msm").dropna(subset=[*_SKEWS], how="all").reset_index()
    columns = {"Uniform (ms)": ms["msm"]} | {t: ms[name] / ms["msm"] for name, t in _SKEWS.items()}
    return Table(
        "Multi-scalar multiplication with skewed scalars. The last two columns are times over that "
        "with uniform scalars. In the last, nine scalars in ten are 0 or 1.",
        _named(ms, columns),
        dict.fromkeys(columns, 2),
    )


OUTPUTS = [
    FigureOutput("msm_by_size", None, [_UNIFORM], times, draw_times),
    FigureOutput("msm_stages", None, [_UNIFORM], stages, draw_stages),
    TableOutput("msm_skewed_scalars", None, [_ANY_SCALARS], skews),
]
