"""The file of predictions beside the records. With it, figures need no compiler or simulator."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from eccbench.errors import EccbenchError
from eccbench.files import RECORDED, write_text
from eccbench.records import FORMAT, Model, storage
from eccbench.simulator.machine import machines

NAME = "predictions.json"
# Raise this when a change to the simulator changes its predictions, and refresh them.
MODEL_VERSION = 3


class Outcome(Model):
    # A scheduler's cycles for 32 operations of a benchmark, or for one trip of a loop.
    cycles: float
    bound: str
    # The shares of the cycles for which each resource is taken, and in which nothing issues.
    utilisation: dict[str, float] = Field(default={})
    idle: dict[str, float] = Field(default={})
    notes: list[str] = Field(default=[])


class Key(Model):
    """All on which a prediction depends, but for the card's parameters."""

    # The identifier of a benchmark's machine code, or a digest of a loop's source and compiler.
    code: str
    gpu: str
    # The batch size per SM and the steps of a chain. A loop has its warps on a scheduler, and 1.
    size: int
    steps: int
    model: int


class StoredPrediction(Model):
    name: str
    key: Key
    # The fingerprint of the card's parameters.
    parameters: str
    outcome: Outcome


class _File(Model):
    format: int
    predictions: list[StoredPrediction]


def read(folders: Iterable[Path]) -> list[StoredPrediction]:
    paths = (path for folder in folders if (path := folder / NAME).is_file())
    return [p for path in paths for p in storage.read(_File, path).predictions]


def current(folders: Sequence[Path]) -> dict[Key, StoredPrediction]:
    """The predictions that were made with the parameters that these folders' labs give now."""
    parameters = {}
    for name, machine in machines([RECORDED, *folders]).items():
        # A lab that lacks a result gives no parameters. `predict` names what it lacks.
        with suppress(EccbenchError):
            parameters[name] = machine.fingerprint
    return {p.key: p for p in read(folders) if p.parameters == parameters.get(p.key.gpu)}


def write(folder: Path, predictions: Iterable[StoredPrediction]) -> None:
    """Writes a line for each prediction."""
    ordered = sorted(predictions, key=lambda p: (p.key.gpu, p.name, p.key.size))
    lines = ",\n".join(f" {p.model_dump_json(exclude_defaults=True)}" for p in ordered)
    write_text(folder / NAME, f'{{"format": {FORMAT}, "predictions": [\n{lines}\n]}}\n')
