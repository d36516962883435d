"""`eccbench explain` and `eccbench refresh-predictions`."""

import itertools
import json
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from eccbench import catalog
from eccbench.analysis.data import runs
from eccbench.analysis.render import text
from eccbench.build.plan import Shape
from eccbench.catalog import Benchmark
from eccbench.cli.options import PluginOption, launch_shape
from eccbench.errors import EccbenchError
from eccbench.simulator import machine

_Results = Annotated[
    Path | None, typer.Option(exists=True, help="Your records. By default, the recorded ones.")
]


def _column(title: str, entries: Mapping[str, object]) -> list[tuple[str, str]]:
    return [(title, ""), *((f"  {name}", str(value)) for name, value in entries.items()), ("", "")]


def _shown(value: float | None, decimals: int = 0) -> str:
    return text.MISSING if value is None else f"{value:,.{decimals}f}"


def _side_by_side(columns: Sequence[Sequence[tuple[str, str]]]) -> Iterator[str]:
    widths = [[max(map(len, part)) for part in zip(*column, strict=True)] for column in columns]
    for cells in itertools.zip_longest(*columns, fillvalue=("", "")):
        pairs = zip(cells, widths, strict=True)
        yield "    ".join(f"{a:<{left}} {b:>{right}}" for (a, b), (left, right) in pairs).rstrip()


def _print(entry: dict[str, Any]) -> None:
    rates = {"measured": entry["ops_per_s"], "predicted": entry["predicted_ops_per_s"]}
    known = ", ".join(f"{text.rate(rate)} {how}" for how, rate in rates.items() if rate)
    print(
        f"{entry['benchmark']} on the {entry['run']}: {known or 'no rate'}"
        + f" at a batch of {entry['batch']:,}, shape {entry['shape']}, "
        + f"{entry['registers']} registers"
    )
    print("".join(f"Note: {note}.\n" for note in (*entry["notes"], *entry["assumptions"])))
    verdict = {
        "predicted": _shown(entry["predicted"]),
        "bound": entry["bound"] or text.MISSING,
        "measured": _shown(entry["measured"]),
        "error (%)": _shown(entry["error_percent"], 1),
    }

    def listed(title: str, key: str, decimals: int = 0) -> list[tuple[str, str]]:
        values = {name: _shown(value, decimals) for name, value in entry[key].items() if value}
        return _column(title, values) if values else []

    columns = [
        _column(f"Opcodes of {entry['counted']}", entry["opcodes"]),
        _column("Cycles for 32 operations", verdict)
        + listed("Cycles that each resource is taken", "bounds")
        + listed("Cycles with no issue, by cause", "idle")
        + listed("Milliseconds of each stage", "stage_ms", 3)
        + listed("Waste", "waste"),
        listed("Busy (%, ncu)", "pipes", 1) + listed("Stalls (%, ncu)", "stalls", 1),
    ]
    columns = [*filter(None, columns)]
    window = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    while len(columns) > 1 and max(map(len, _side_by_side(columns))) > window:
        # The last column goes below the shortest one.
        last = columns.pop()
        min(columns, key=len).extend(last)
    print(*_side_by_side(columns), sep="\n")


def _explanations(
    candidates: Sequence[Benchmark],
    sources: Sequence[runs.Source],
    gpu: str | None,
    shape: Shape | None,
) -> list[dict[str, Any]]:
    """Explains the first candidate that was measured, or else predicts the first of all."""
    # pandas takes a second to load, which no other command should pay.
    from eccbench.analysis.data.frames import Data
    from eccbench.analysis.model import simulating
    from eccbench.analysis.model.predictions import predictions

    folders = [source.folder for source in sources]
    cards = machine.machines(folders)
    measured = [p for p in predictions(Data(sources)) if p.row["source"] == sources[-1].name]
    if gpu:
        name = machine.named(gpu, [*cards, *(p.row["gpu"] for p in measured)])
        measured = [p for p in measured if p.row["gpu"] == name]
    benchmark = next(
        (b for b in candidates if any(p.name == b.name for p in measured)), candidates[0]
    )
    ran = [
        p
        for p in measured
        if p.name == benchmark.name and shape in (None, Shape.parse(p.row["shape"]))
    ]
    present = [p for p in ran if simulating.is_of_present_code(p, benchmark)]
    if not present:
        # A changed kernel keeps the launch shape that was the best for it.
        shape = shape or next((Shape.parse(p.row["shape"]) for p in ran), None)
        card = machine.find(gpu or machine.DEFAULT_GPU, folders)
        return [p.explanation for p in (simulating.unmeasured(benchmark, card, shape), *ran)]
    for index, p in enumerate(present):
        if p.outcome or p.row["times_cpu"] or not p.can_be_simulated:
            continue
        if p.row["gpu"] in cards:
            present[index] = simulating.completed(p, benchmark, cards[p.row["gpu"]])
        else:
            print(
                f"Note: a prediction for the {p.row['run']} needs that card's lab records. "
                "`eccbench lab --out DIR` makes them.",
                file=sys.stderr,
            )
    return [p.explanation for p in present]


def explain(
    operation: Annotated[str, typer.Argument(help="As in `eccbench list`.")],
    curve: Annotated[str, typer.Option(help="As in `eccbench list`.")] = "sm2",
    variant: Annotated[
        str | None, typer.Option(help="By default as in eval, or else the first with a rate.")
    ] = None,
    results: _Results = None,
    plugin: PluginOption = None,
    gpu: Annotated[
        str | None,
        typer.Option(help="Only this card. A new kernel is predicted for the H100 by default."),
    ] = None,
    shape: Annotated[
        str | None, typer.Option(help="Predict this launch shape, such as 128x4.")
    ] = None,
    at_least: Annotated[
        float | None, typer.Option(help="Exit with 1 if fewer operations a second are predicted.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="An object for each card.")] = False,
) -> None:
    """Show a benchmark's opcodes, predicted and measured rate, and counters. It needs no GPU."""
    plugins = tuple(plugin or ())
    candidates = [catalog.find(operation, curve, variant, plugins)]
    candidates += [] if variant else catalog.select([operation], [curve], (), plugins)
    sources = runs.with_recorded(results, plugins)
    entries = _explanations(candidates, sources, gpu, launch_shape(shape) if shape else None)
    if as_json:
        print(json.dumps(entries, indent=1))
    else:
        for entry in entries:
            _print(entry)
    if at_least is None:
        return
    if not (rate := entries[0]["predicted_ops_per_s"]):
        raise EccbenchError(
            f"{entries[0]['benchmark']} has no prediction on the {entries[0]['run']} to compare."
        )
    if not rate >= at_least:
        raise EccbenchError(
            f"{entries[0]['benchmark']} is predicted at {text.rate(rate)}, "
            f"which is below {text.rate(at_least)}."
        )


def refresh_predictions(
    results: _Results = None,
    plugin: PluginOption = None,
    check: Annotated[
        bool,
        typer.Option("--check", help="Simulate nothing. Exit with 1 if a prediction is missing."),
    ] = False,
) -> None:
    """Predict what a folder has measured, and store that in it for the figures."""
    from eccbench.analysis.model import simulating

    sources = runs.with_recorded(results, tuple(plugin or ()))
    if not check:
        for name in simulating.refresh(sources):
            print(f"Predicted {name}", file=sys.stderr, flush=True)
    if missing := simulating.missing(sources):
        raise EccbenchError(
            f"Run `eccbench refresh-predictions` for: {', '.join(dict.fromkeys(missing))}."
        )
    print("All predictions are stored.")
