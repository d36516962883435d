"""Guess's rates by the width of its windows."""

import pandas as pd
from matplotlib.figure import Figure

from eccbench.analysis import lines, style
from eccbench.analysis.data import Data

# With the bits of the variant `guess`. The others have theirs at the end of their names.
_PANELS = {
    "variable-base": (4, "Bits of a window"),
    "fixed-base": (16, "Bits of a window, and the table's MiB"),
}
BITS = "window_bits"


def rows_of(data: Data) -> pd.DataFrame:
    peaks = data.peaks
    ours = peaks["variant"].str.fullmatch(r"guess(-(window|table)-\d+)?")
    rows = peaks[ours.astype(bool) & peaks["operation"].isin(_PANELS)]
    bits = [
        _PANELS[operation][0] if variant == "guess" else int(variant.rpartition("-")[2])
        for operation, variant in zip(rows["operation"], rows["variant"], strict=True)
    ]
    return rows.assign(window_bits=bits).sort_values(BITS)


def guess_sweeps(data: Data) -> Figure:
    if (ours := rows_of(data)).empty:
        return style.unmeasured()
    figure = Figure((style.PAGE, 2.4), layout="constrained")
    for axes, (operation, (_, label)) in zip(figure.subplots(1, 2), _PANELS.items(), strict=True):
        rows = ours[ours["operation"] == operation]
        for run, own in lines.by_run(data, rows):
            lines.draw(axes, own, 1e-6, BITS, marker="o", color=style.colour(data, run))
        sizes = dict(zip(rows[BITS], rows["table_bytes"].fillna(0), strict=True))
        ticks = [f"{bits}\n{size / 2**20:g}" if size else f"{bits}" for bits, size in sizes.items()]
        axes.set_xticks([*sizes], ticks)
        axes.set_title(f"{operation}, p256", loc="left")
        axes.set(xlabel=label, ylabel="Millions a second", ylim=(0, None))
        axes.grid(axis="y")
    figure.legend(handles=lines.run_keys(data, ours), loc="outside upper center", ncols=3)
    style.footnote(
        figure,
        "Medians with 95% intervals at the best batch size, the inversions on the CPU included. "
        "The paper takes 4 bits for a variable base, and 16 for its table.",
    )
    return figure
