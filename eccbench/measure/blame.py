"""Finds whose fault a wrong output is. Rivals share their inputs and the device's memory."""

from collections.abc import Sequence

import numpy as np

from eccbench.errors import DefectError, KernelError
from eccbench.measure.check import Wrong, find_wrong
from eccbench.measure.contestant import Contestant


def _writes_to_inputs(entry: Contestant) -> bool:
    intact = entry.inputs.download()
    entry.launch_untimed()
    return not all(map(np.array_equal, intact, entry.inputs.download()))


def _is_wrong(suspect: Contestant, row: int, beside: Sequence[Contestant] = ()) -> bool:
    """On the same inputs again, with a new table, and with these launched before and after it."""
    suspect.set_up(suspect.shape)
    for entry in (*beside, suspect, *beside):
        entry.launch_untimed()
    output = {suspect.name: suspect.batch.of("output")}
    return bool(find_wrong(suspect.job, suspect.inputs, output, [row]))


def blame(wrong: Wrong, group: Sequence[Contestant], about: str) -> KernelError:
    """Announces the culprit, and returns its error."""
    (suspect,) = (entry for entry in group if entry.name == wrong.name)
    fault = f"{wrong.fault} (shape {suspect.shape}, {about})"
    if any(map(_writes_to_inputs, group)):
        return DefectError("writes to its inputs")
    foreign = [entry for entry in group if entry is not suspect and not entry.benchmark.is_ours]
    if not foreign or _is_wrong(suspect, wrong.row):
        suspect.announce()
        return DefectError(fault)
    for other in foreign:
        # Twice each way, since a race in the suspect also comes and goes.
        trials: list[list[Contestant]] = [[other], [], [other], []]
        if all(_is_wrong(suspect, wrong.row, beside) == bool(beside) for beside in trials):
            other.announce()
            return DefectError(f"writes outside its buffers, into those of {suspect.name}")
    suspect.announce()
    return KernelError(f"{fault}. It did not happen again, and another plug-in ran beside it")
