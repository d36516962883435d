"""Groups the operations on curves into the panels that several figures have."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from eccbench.analysis.declaration import Figure
from eccbench.analysis.selection import Label

# Operations with the same title share a panel.
TITLES = {
    "variable-base": "Variable base",
    "fixed-base": "Fixed base",
    "ecdh": "ECDH",
    **dict.fromkeys(("sm2-sign", "ecdsa-sign"), "Signing"),
    **dict.fromkeys(("sm2-verify", "ecdsa-verify"), "Verification"),
}
PANELS = [*dict.fromkeys(TITLES.values())]
SIGNATURES = "Signatures are SM2's on sm2, and ECDSA on the other curves."


def has_panel(label: Label) -> bool:
    """Guess, EAGL and the RNS paper have their own figures, and sm2 has its own signatures."""
    theirs = label.attribution.paper in ("guess", "eagl", "rns")
    their_curve = label.curve in ("p192", "p224", "p384", "p521", "bn254", "bls12-381")
    ecdsa_on_sm2 = label.operation in ("ecdsa-sign", "ecdsa-verify") and label.curve == "sm2"
    return label.operation in TITLES and not (theirs or their_curve or ecdsa_on_sm2)


def grid(
    figure: Figure,
    rows: pd.DataFrame,
    heights: Sequence[float],
    **sharing: Any,  # noqa: ANN401
) -> Iterator[tuple[Axes, str, pd.DataFrame]]:
    """Yields each panel with its curve and rows. Curves go down, and operations go across."""
    curves, titles = rows["curve"].unique(), rows["operation"].map(TITLES)
    across = [title for title in PANELS if title in {*titles}]
    panels = figure.subplots(
        len(curves), len(across), squeeze=False, height_ratios=heights, **sharing
    )
    for row, curve in zip(panels, curves, strict=True):
        for axes, title in zip(row, across, strict=True):
            yield axes, curve, rows[(rows["curve"] == curve) & (titles == title)]
        row[0].set_ylabel(curve, weight="bold")
    for axes, title in zip(panels[0], across, strict=True):
        axes.set_title(title)
    figure.align_ylabels()
