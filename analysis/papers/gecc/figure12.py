"""gECC's Figure 12: the modular multiplications ranked by throughput, with latency beside it."""

import pandas as pd

from eccbench.analysis import peers
from eccbench.analysis.declaration import Data, Figure, FigureOutput, Kernels, Table
from eccbench.analysis.render import looks, ranking, style, text
from eccbench.analysis.render.rates import rate_table

_KERNELS = Kernels(["mulmod"], ["sm2"])


def numbers(data: Data) -> Table:
    rows = pd.concat([data.peaks, data.alone])
    return rate_table(data, _KERNELS.rows(data, rows[~rows.index.duplicated()]))


def draw(data: Data, run: str) -> Figure:
    rates, alone = (ranking.ranked(_KERNELS.rows(data, x), run) for x in (data.peaks, data.alone))
    authors = peers.best(data, "version")
    authors = authors[(authors["operation"] == "mulmod") & authors["curve"].str.startswith("sm2")]
    authors = authors.assign(label=authors["system"] + ", " + authors["version"])
    labels = [*rates["label"], *authors["label"]]

    figure = Figure((style.COLUMN, 0.6 + ranking.INCHES * len(labels)))
    throughput, latency = figure.subplots(1, 2, sharey=True, width_ratios=(8, 5))
    ranking.draw(throughput, data, rates, labels, 1e-9)
    ranking.draw_others(throughput, authors, labels, 1e-9, looks.UNCHECKED_BAR)
    ranking.frame(throughput, labels, "Throughput (Gop/s)", room=1.25)
    ranking.draw(latency, data, alone, labels, 1e9, power=-1)
    ranking.frame(latency, labels, "Latency (ns)", room=1.6)
    caption = (
        "gECC Figure 12: modular multiplications on SM2, ranked by throughput. Latency is that of "
        f"one step of a single chain. {text.WEAKLY_REDUCED}{ranking.outside_code(rates)} CGBN "
        "appears in three forms. As released, its shuffles have masks that "
        "the compiler cannot see, so its warps take a slow fallback for divergence. Its hatched "
        "bars are changed to use a constant full-warp mask, and cgbn-style is our rewrite, "
        "which does the same. The published rates, on a V100 and an A100, are unavailable. "
        f"{style.origin(run, rates[rates['run'] == run])}"
    )
    return style.finished(figure, caption, [ranking.unchecked_key(authors)])


OUTPUTS = [FigureOutput("figure12", "gecc", [_KERNELS], numbers, draw)]
