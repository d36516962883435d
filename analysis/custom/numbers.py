"""The data of a selection, its caption, and its table for print."""

import math
from typing import NamedTuple

import pandas as pd

from eccbench.analysis.custom import names
from eccbench.analysis.custom.matching import Match, is_chain
from eccbench.analysis.render import text
from eccbench.analysis.render.table import Table, places
from eccbench.intervals import LEAST_SAMPLES

ENDS = ("", "_low", "_high")
# The data begin with these columns. The others are numbers and their circumstances.
NAMES = ("operation", "curve", "variant", "label", "gpu", "run")
_DECIMALS = {"ops_per_s": 3, "latency_us": 6, "speedup": 4}
_UNITS = {
    "ops_per_s": ("Throughput", {"Gop/s": 1e-9, "Mop/s": 1e-6, "kop/s": 1e-3, "op/s": 1}),
    "latency_us": ("Latency", {"s": 1e-6, "ms": 1e-3, "µs": 1, "ns": 1e3}),
}


class Quantity(NamedTuple):
    column: str
    scale: float
    title: str


def measured(found: Match, rows: pd.DataFrame) -> Quantity:
    """Throughput or latency, in the largest unit that keeps each operation's median at least 1."""
    column = "latency_us" if found.selection.kind == "latency" else "ops_per_s"
    (name, scales), middle = _UNITS[column], rows.groupby("operation")[column].median().min()
    unit = next((unit for unit, scale in scales.items() if middle * scale >= 1), [*scales][-1])
    return Quantity(column, scales[unit], f"{name} ({unit})")


def speedup(found: Match) -> Quantity | None:
    base, labels = found.selection.base, found.selection.labels
    return Quantity("speedup", 1, f"Speed-up over {labels.get(base, base)}") if base else None


def ordered(found: Match, rows: pd.DataFrame) -> pd.DataFrame:
    """A panel with one batch size in each series is ranked, from the fastest down."""
    column = "speedup" if found.selection.base else measured(found, rows).column
    return pd.concat(
        panel.sort_values(column, ascending=column == "latency_us", kind="stable")
        if panel["series"].is_unique
        else panel
        for _, panel in rows.groupby("panel")
    )


def data(found: Match) -> Table:
    """The columns that `show` has too keep its names and units."""
    rows, base = ordered(found, names.labelled(found)), found.selection.base
    columns = [*NAMES, "batch", "batch_per_sm"]
    columns += [name + end for name in _DECIMALS if name in rows for end in ENDS]
    columns += ["verdict", "base", "base_run", "base_batch"] * bool(base)
    columns += ["samples", "shape", "reduced", "status", "notes", "commit"]
    rows = rows.assign(
        base=base,
        label=[found.selection.labels.get(name, name) for name in rows["variant"]],
        reduced=rows["fully_reduced"].map({True: "fully", False: "weakly"}),
    )
    decimals = {name + end: count for name, count in _DECIMALS.items() for end in ENDS}
    frame = rows[columns].reset_index(drop=True)
    return Table(caption(found), frame, decimals | {"batch_per_sm": 3})


def _origin(found: Match) -> str:
    """Names the runs. Where runs share a model of card, it says which variants each gave."""
    rows, labels, parts = found.rows, found.selection.labels, []
    for (gpu, run), of_run in rows.groupby(["gpu", "run"], sort=False):
        variants = ", ".join(labels.get(name, name) for name in of_run["variant"].unique())
        shared = rows["run"][rows["gpu"] == gpu].nunique() > 1
        name = names.card_label(found, str(gpu), str(run)) or str(run)
        # The caption goes into the user's paper, where the word "yours" would mean the reader.
        name = name.removesuffix(" (yours)") if rows["run"].nunique() == 1 else name
        parts.append(f"the {name}" + f" for {variants}" * shared)
    return f"Measured on {', and on '.join(parts)}."


def caption(found: Match, *, is_figure: bool = False) -> str:
    """A caption of the user's replaces the description, but not the sentences that warn."""
    selection, rows = found.selection, found.rows
    operations, curves = (
        ", ".join(selection.labels.get(name, name) for name in rows[key].unique())
        for key in ("operation", "curve")
    )
    ratio, is_latency = speedup(found), selection.kind == "latency"
    subject = "Latency" if is_latency else "Throughput"
    sizes = rows["batch"].unique()
    at = "at each variant's best batch size" if selection.kind == "ranking" else "by batch size"
    at = f"at a batch size of {sizes[0]:,}" if len(sizes) == 1 else at
    chains = {*map(is_chain, rows["operation"])}
    timed = {False: "one launch, without transfers", True: "one step of a dependent chain"}
    description = [
        f"{ratio.title} in the {subject.lower()}" if ratio and is_figure else subject,
        f"of {operations} on {curves}, {at}.",
        f"Latency is that of {', or '.join(timed[c] for c in sorted(chains))}." * is_latency,
        "Values are medians with 95% intervals." * (not (ratio and is_figure)),
        "A speed-up is a ratio of medians, and its interval has 90% confidence or more."
        * bool(ratio),
        "K is 1024." * (is_figure and selection.kind != "ranking" and len(sizes) > 1),
        _origin(found),
    ]
    absent = [name for name in selection.named_variants if name not in {*rows["variant"]}]
    warnings = [
        f"There is no rate for {', '.join(absent)}." * bool(absent),
        text.WEAKLY_REDUCED * (not rows["fully_reduced"].all()),
        f"Fewer than {LEAST_SAMPLES} samples give no interval."
        * bool(rows["samples"].min() < LEAST_SAMPLES),
    ]
    if is_figure:
        caveats = (part for cell in rows["notes"] for part in cell.split("; ") if part)
        said = "; ".join(dict.fromkeys(caveats))
        warnings.append(said and f"Caveats for some points: {said}.")
    chosen = [selection.caption] if selection.caption else description
    return " ".join(filter(None, [*chosen, *warnings]))


def _interval(low: float, high: float, decimals: int) -> str | None:
    """The ends are rounded outward, so that the printed interval holds the true one."""
    if pd.isna(low):
        return None
    scale = 10 ** (shown := places(low, decimals))
    ends = math.floor(low * scale), math.ceil(high * scale)
    return "\N{EN DASH}".join(f"{end / scale:.{shown}f}" for end in ends)


def printed(found: Match) -> Table:
    rows = ordered(found, names.labelled(found))
    frame = pd.DataFrame({"Measured": rows["title"], "Variant": rows["label"]})
    frame = frame.drop(columns=["Measured"] * (rows["panel"].nunique() == 1))
    if rows["batch"].nunique() > 1 or found.selection.caption:
        frame["Batch size"] = rows["batch"]
    decimals = {}
    for quantity, name in ((measured(found, rows), "95% interval"), (speedup(found), "Interval")):
        if quantity:
            median, low, high = (rows[quantity.column + end] * quantity.scale for end in ENDS)
            frame[quantity.title], decimals[quantity.title] = (
                median,
                1 if median.min() >= 100 else 2,
            )
            frame[name] = [
                _interval(*ends, decimals[quantity.title]) for ends in zip(low, high, strict=True)
            ]
    if rows["notes"].any():
        frame["Notes"] = rows["notes"]
    return Table(caption(found), frame, decimals, headings=["Measured"], data=data(found))
