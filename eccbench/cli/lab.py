"""`eccbench lab` and `eccbench sequence`."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from eccbench import backends, settings
from eccbench.cli.options import FormatOption, Names
from eccbench.cli.output import Format, print_rows, raise_failures
from eccbench.errors import EccbenchError, UsageError, unknown
from eccbench.lab_records import EXPERIMENTS, Experiment
from eccbench.microbench import assembler, bench, patterns, rewriter
from eccbench.microbench import lab as experiments
from eccbench.microbench.bench import MOST_WARPS, Trial
from eccbench.settings import Settings


def _gpu_target() -> str:
    if device := backends.gpu_if_any():
        return device.target
    raise EccbenchError(
        "No GPU was found, and machine code cannot run without one. Check nvidia-smi and "
        "CUDA_VISIBLE_DEVICES. `eccbench sequence FILE --arch sm_90` checks a sequence without."
    )


def run_and_print(
    chosen: Iterable[Experiment],
    own: Settings,
    form: Format = Format.table,
    *,
    by_compiler: bool = False,
) -> dict[str, str]:
    """Returns the failures."""
    rows = []
    failures: dict[str, str] = {}
    for path, record in experiments.run(chosen, own, by_compiler=by_compiler):
        print(f"Measured {record.experiment}, into {path}", file=sys.stderr)
        failures |= record.failures
        for point in record.points:
            row = {"experiment": record.experiment, "built_by": record.built_by}
            cycles = point.cycles and float(point.cycles.median)
            note = point.error or point.skipped
            rows.append({**row, "point": point.name, "cycles": cycles, "note": note})
    print_rows(rows, ("experiment", "built_by", "point", "cycles", "note"), form)
    return failures


def lab(
    experiment: Names = None,
    out: Annotated[Path, typer.Option(file_okay=False, help="Gets the records.")] = Path("runs"),
    compiler_built: Annotated[
        bool, typer.Option("--compiler-built", help="As on cards after sm_90.")
    ] = False,
    form: FormatOption = Format.table,
) -> None:
    """Measure this GPU's instruction rates, latencies, register banks and caches."""
    for name in {*(experiment or ())} - {*EXPERIMENTS}:
        raise unknown("experiment", name, EXPERIMENTS)
    _gpu_target()
    chosen = [name for name in EXPERIMENTS if not experiment or name in experiment]
    own = settings.resolve({"results": str(out)})
    raise_failures(run_and_print(chosen, own, form, by_compiler=compiler_built))


def sequence(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="See docs/lab.md.")],
    warps: Annotated[
        list[int] | None,
        typer.Option(min=1, max=MOST_WARPS, help="On each scheduler. By default 1 and 4."),
    ] = None,
    arch: Annotated[
        str | None, typer.Option(help="Only assemble for this, and print it. Needs no GPU.")
    ] = None,
    form: FormatOption = Format.table,
) -> None:
    """Run your own SASS instructions exactly as written, and count their cycles."""
    gpu = None if arch else backends.gpu_if_any()
    target = arch or (gpu.target if gpu else "sm_90")
    try:
        rewriter.require_rewritable(target)
    except EccbenchError as error:
        raise (UsageError if arch else EccbenchError)(str(error)) from None
    statements = assembler.read(file, target)
    body = statements * max(1, patterns.SLOTS // len(statements))
    trial, seed = Trial({}, body, len(statements), warps or (1, 4)), settings.resolve({}).seed
    with tempfile.TemporaryDirectory() as folder:
        try:
            image = bench.prepare(trial, Path(folder, "image.cubin"), target, seed)
        except EccbenchError as error:
            raise EccbenchError(f"{file}, {error}") from None
        if arch:
            found = rewriter.require_same(image.cubin, body, target)[: len(statements)]
            print("\n".join(f"{assembler.text_of(i.word)} {i} ;" for i in found))
            return
        _gpu_target()
        with bench.opened(backends.open_backend("cuda"), seed) as table, table.alone():
            points = [table.point(trial, image, count) for count in trial.warps]
    if error_text := next((point.error for point in points if point.error), None):
        raise EccbenchError(
            f"{file} gave {error_text}, so it has no time. An instruction read a result too "
            "early: raise the stall count before it, or wait for a barrier."
        )
    rows = [{**point.labels, **point.cycles._asdict()} for point in points if point.cycles]
    print_rows(
        [row | {"cycles": row["median"]} for row in rows],
        ("warps", "cycles", "least", "most"),
        form,
    )
