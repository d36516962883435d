"""The result format (docs/results.md): one JSON record per GPU model, operation and curve."""

import json
import re
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from eccbench.errors import EccbenchError, explain
from eccbench.files import write_text

FORMAT = 1
SUFFIX = ".record.json"

BackendName = Literal["cuda", "host"]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


_Kind = TypeVar("_Kind", bound=Model)


class Device(Model):
    backend: BackendName
    name: str
    target: str
    multiprocessors: Annotated[int, Field(ge=1)]
    memory_bytes: int
    driver: str

    @property
    def folder(self) -> str:
        return "-".join(re.findall(r"[a-z0-9]+", self.name.lower())).removeprefix("nvidia-")


class Provenance(Model):
    time: str
    device: Device
    compiler: str
    eccbench: str
    commit: str | None
    # The settings in force, with the seed among them.
    configuration: dict[str, Any]

    def same_method(self, other: "Provenance") -> bool:
        return (self.compiler, self.configuration) == (other.compiler, other.configuration)


class Code(Model):
    """What the disassembly of the timed kernel holds."""

    registers: int
    stack_bytes: int
    shared_bytes: int
    opcodes: dict[str, int]
    # What one thread runs for one step of a dependent chain.
    step_opcodes: dict[str, int] | None
    # Of that step, or else of the text: by opcode, how often it reads each pattern of registers.
    reads: dict[str, dict[str, int]]
    # The code that the step, or else the longest loop, runs through.
    loop_bytes: int
    # Instructions of the step, or else of the text, that move carries out of predicates and back.
    carry_spills: int


class Table(Model):
    size_bytes: int
    build_seconds: Seconds


class Result(Model):
    """Exists only for launches whose output was right."""

    shape: tuple[int, int]
    # Seconds by launch shape, at a batch size where the search ran.
    search: dict[str, Seconds]
    operations_per_row: int
    samples: Annotated[list[Seconds], Field(min_length=1)]
    end_to_end_samples: Annotated[list[Seconds], Field(min_length=1)]
    sm_clock_mhz: list[int]
    throttled_by: list[str]
    device_bytes: int
    l2_window_bytes: int
    table: Table | None
    field: str
    ranks_fields: bool
    lanes: int
    general: bool
    fully_reduced: bool
    rows_checked: int
    compared_with: list[str]
    code: Code | None
    # What the whole card used for one launch. None where that was not measured.
    joules: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    # The batch was cut into so many parts at most, whose copies overlapped the launches.
    end_to_end_parts: Annotated[int, Field(ge=1)] = 1
    # Of a variant that asks for the rewriter: False if it fell back.
    carries_fused: bool | None = None


class _Entry(Model):
    variant: str
    batch: Annotated[int, Field(ge=1)]
    fingerprint: str
    error: str | None = None


class Measurement(_Entry):
    result: Result | None = None

    @property
    def key(self) -> Hashable:
        return self.variant, self.batch

    @model_validator(mode="after")
    def _result_or_error(self) -> Self:
        if (self.result is None) == (self.error is None):
            raise ValueError("a measurement has either a result or an error")
        return self


class Profile(_Entry):
    shape: tuple[int, int]
    profiler: str | None = None
    # Nsight Compute's CSV export, beside the record. Without one, `error` says why.
    export: Annotated[str, Field(pattern=r"^[\w.-]+$")] | None = None

    @property
    def key(self) -> Hashable:
        return self.variant


class Piece(Model):
    """What one invocation measured."""

    provenance: Provenance
    measurements: list[Measurement] = []
    profiles: list[Profile] = []

    def keys(self) -> list[Hashable]:
        return [m.key for m in self.measurements] + [p.key for p in self.profiles]


class Record(Model):
    format: int
    operation: str
    curve: str
    pieces: list[Piece]

    @model_validator(mode="after")
    def _no_duplicates(self) -> Self:
        keys = [key for piece in self.pieces for key in piece.keys()]  # noqa: SIM118
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise ValueError(f"duplicate rows for {repeated[0]}")
        return self

    def measurements(self) -> Iterator[Measurement]:
        return (measurement for piece in self.pieces for measurement in piece.measurements)


def path_of(folder: Path, device: Device, job: str) -> Path:
    return folder / device.folder / f"{job}{SUFFIX}"


def find(folder: Path, suffix: str = SUFFIX) -> list[Path]:
    """The records at any depth, outside hidden folders."""
    if folder.is_file():
        return [folder]
    paths = sorted(folder.rglob(f"*{suffix}"))
    return [p for p in paths if not any(part[0] == "." for part in p.relative_to(folder).parts)]


def read(path: Path) -> Record:
    return read_as(Record, path)


def read_as(kind: type[_Kind], path: Path) -> _Kind:
    try:
        document = json.loads(path.read_text(encoding="utf-8-sig"))
        version = document.get("format") if isinstance(document, dict) else None
        if isinstance(version, int) and version > FORMAT:
            raise EccbenchError(
                f"{path} has result format {version}, and this eccbench reads up to {FORMAT}. "
                "Upgrade eccbench."
            )
        return kind.model_validate(document)
    except ValueError as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise EccbenchError(
            f"{path} is not a whole record ({cause}). Restore it, or remove it and measure again."
        ) from None


def as_text(record: Model) -> str:
    """Indented, but with a list of numbers on one line."""
    text = json.dumps(record.model_dump(mode="json"), indent=1)
    numbers = re.compile(r"\[\n([-+.\deE,\s]+)\]")
    return numbers.sub(lambda found: f"[{' '.join(found[1].split())}]", text) + "\n"


def add(path: Path, operation: str, curve: str, piece: Piece) -> None:
    """Puts a piece into a record. It replaces what it measured again, and nothing else.

    A profile without counters does not replace one of the same code that has them.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / ".lock"):
        stored = read(path).pieces if path.exists() else []
        counted = {(p.key, p.fingerprint) for old in stored for p in old.profiles if p.export}
        profiles = [p for p in piece.profiles if p.export or (p.key, p.fingerprint) not in counted]
        piece = piece.model_copy(update={"profiles": profiles})
        new = piece.keys()
        older = [
            Piece(
                provenance=old.provenance,
                measurements=[m for m in old.measurements if m.key not in new],
                profiles=[p for p in old.profiles if p.key not in new],
            )
            for old in stored
        ]
        pieces = [kept for kept in (*older, piece) if kept.keys()]
        record = Record(format=FORMAT, operation=operation, curve=curve, pieces=pieces)
        write_text(path, as_text(record))
