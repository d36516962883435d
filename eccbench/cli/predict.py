"""`eccbench predict`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from eccbench.build.compile import build_file
from eccbench.cli.options import FormatOption
from eccbench.cli.output import Format, print_rows
from eccbench.errors import EccbenchError
from eccbench.files import RECORDED
from eccbench.microbench.bench import MOST_WARPS
from eccbench.sass import files
from eccbench.sass.instructions import Instruction
from eccbench.sass.isa import Control
from eccbench.sass.loops import Graph, Loop
from eccbench.simulator import machine
from eccbench.simulator.loops import LoopPrediction, LoopPredictor

_COLUMNS = ("kernel", "loop", "warps", "cycles", "bound", "instructions", "note")
# The listing leaves out a cause that costs fewer cycles than this.
_LEAST_WAIT = 0.05
_LOADS = ("LDG", "LD", "LDL")
_ACCESSES = (*_LOADS, "LDS", "STS", "LDSM", "STG")


def _note(loop: Loop, code: Sequence[Instruction]) -> str:
    trip = [code[place] for place in loop.trip]
    names, loads = {i.name for i in trip}, [i.opcode for i in trip if i.name in _LOADS]
    remarks = {
        "inner loops count once": loop.has_inner_loops,
        "the longest way through its branches": loop.has_branches,
        "calls that a branch can avoid are left out": loop.skips_calls,
        "a function that is called through a pointer or in another file costs nothing": any(
            i.name == "CALL" and i.target is None for i in trip
        ),
        "loads hit L1": any(".STRONG" not in load for load in loads),
        "volatile loads hit L2": any(".STRONG" in load for load in loads),
        "the wait for an asynchronous copy costs nothing": {"DEPBAR", "LDGSTS"} <= names,
        "addresses are computed with 0 for each parameter": not names.isdisjoint(_ACCESSES),
    }
    return "; ".join(remark for remark, holds in remarks.items() if holds)


def _listing(code: Sequence[Instruction], loop: Loop, prediction: LoopPrediction) -> str:
    texts = [f"{Control.of(code[place].word)} {code[place]}" for place in loop.trip]
    width = max(map(len, texts))
    lines = [f"{'address':>8} {'waits':>6}  {'instruction':<{width}}  why"]
    for place, text, waits in zip(loop.trip, texts, prediction.waits, strict=True):
        ranked = sorted(waits.items(), key=lambda pair: -pair[1])
        why = ", ".join(f"{name} {cycles:.1f}" for name, cycles in ranked if cycles >= _LEAST_WAIT)
        lines.append(
            f"{code[place].address:#8x} {sum(waits.values()):6.1f}  {text:<{width}}  {why}"
        )
    return "\n".join(map(str.rstrip, lines))


def _no_loop(kernels: files.Kernels, file: Path) -> EccbenchError:
    branches = (i for code in kernels.values() for i in code if i.name == "BRA")
    if lost := [i.operands[-1] for i in branches if i.target is None and i.operands]:
        advice = f"A branch goes to the label {lost[0]}, which the listing lacks."
    else:
        advice = "If the compiler unrolled one, put `#pragma unroll 1` before it."
    which = f"the kernel {next(iter(kernels))} of " * (len(kernels) == 1)
    return EccbenchError(f"There is no loop in {which}{file}. {advice}")


def predict(
    file: Annotated[
        Path,
        typer.Argument(
            exists=True,
            dir_okay=False,
            help="A cubin, fat binary, program, library, SASS listing or .cu file.",
        ),
    ],
    kernel: Annotated[
        str | None, typer.Option(help="A kernel's name. By default, all kernels.")
    ] = None,
    warps: Annotated[
        list[int] | None,
        typer.Option(min=1, max=MOST_WARPS, help="Warps on each scheduler. By default 1, 2 and 4."),
    ] = None,
    gpu: Annotated[str, typer.Option(help="A card whose lab is on record.")] = machine.DEFAULT_GPU,
    results: Annotated[
        Path | None, typer.Option(exists=True, help="A folder with the lab's records of your card.")
    ] = None,
    listing: Annotated[
        bool, typer.Option(help="After a table, print what each instruction waits for.")
    ] = True,
    form: FormatOption = Format.table,
) -> None:
    """Predict the cycles of each loop in a CUDA kernel from its SASS, without a GPU."""
    card = machine.find(gpu, [RECORDED, *filter(None, [results])])
    compiled = build_file(file, card.target) if file.suffix.lower() == ".cu" else None
    kernels, counts = (
        files.read(file, card.target, kernel, compiled),
        [*dict.fromkeys(warps or (1, 2, 4))],
    )
    rows, listings, without_loop, opcodes = [], [], [], set[str]()
    for name, code in kernels.items():
        if not (loops := [*Graph(code).loops()]):
            without_loop.append(name)
            continue
        predictor = LoopPredictor(card, code)
        for loop in loops:
            opcodes |= {code[place].opcode for place in loop.trip}
            predictions = [predictor.predict(loop, count) for count in counts]
            for count, found in zip(counts, predictions, strict=True):
                values = name, hex(loop.address), count, round(found.cycles, 1), found.bound
                rows.append(
                    dict(zip(_COLUMNS, (*values, len(loop.trip), _note(loop, code)), strict=True))
                )
            # An outer loop's listing would repeat those of its inner loops.
            if listing and form is Format.table and not loop.has_inner_loops:
                title = f"{name}, the loop at {loop.address:#x}. Warps on a scheduler: {counts[0]}."
                listings.append(f"\n{title}\n{_listing(code, loop, predictions[0])}")
    if not rows:
        raise _no_loop(kernels, file)
    for name in without_loop:
        print(f"Note: {name} has no loop.", file=sys.stderr)
    if assumed := card.assumption(opcodes):
        print(f"Note: {assumed}.", file=sys.stderr)
    print_rows(rows, _COLUMNS, form)
    for text in listings:
        print(text)
