"""The records of microbenchmarks (docs/results.md): one file for each GPU model and experiment."""

import json
import statistics
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Self, get_args

from pydantic import model_validator

from eccbench.intervals import Interval
from eccbench.records import Model, Provenance
from eccbench.records.kind import TRAILING_COLUMNS, Entry, Record, RecordKind, interval_columns

Experiment = Literal[
    "intervals", "latencies", "pairs", "ratios", "warps", "banks", "fetch", "int-and-float", "l2",
    "l1", "bandwidths", "units", "scoreboards", "distances", "control", "clocks", "loops",
]  # fmt: skip
EXPERIMENTS: tuple[Experiment, ...] = get_args(Experiment)
# The simulator takes its parameters from these.
MODEL_EXPERIMENTS: tuple[Experiment, ...] = (
    "fetch",
    "l2",
    "l1",
    "bandwidths",
    "units",
    "scoreboards",
    "distances",
    "control",
    "clocks",
)
# These are CUDA kernels, and the others are sequences of instructions.
KERNEL_EXPERIMENTS: tuple[Experiment, ...] = ("l2", "l1", "bandwidths", "clocks", "loops")

Label = str | int
# The values of the label `operands`.
PLAIN, REUSED, COMPILED = "registers", "reuse cache", "as compiled"
# The values of the label `measure`, which latencies have.
LATENCY, TO_ADDITION, DEPENDENT = "latency", "latency to IADD3", "dependent"


class Cycles(NamedTuple):
    """The range of a cycle count over the SMs, or over repeated launches."""

    least: float
    median: float
    most: float

    @classmethod
    def of(cls, samples: Sequence[float]) -> "Cycles":
        return cls._make(round(pick(samples), 3) for pick in (min, statistics.median, max))


class Point(Model):
    labels: dict[str, Label]
    # There are cycles only if the launch's output was right.
    cycles: Cycles | None = None
    error: str | None = None
    # Why this card or compiler could not run it.
    skipped: str | None = None

    @property
    def name(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in self.labels.items() if value != "")

    @model_validator(mode="after")
    def _one_outcome(self) -> Self:
        if [self.cycles, self.error, self.skipped].count(None) != 2:
            raise ValueError("a point has one of cycles, error and skipped")
        return self


class LabRecord(Record):
    experiment: Experiment
    provenance: Provenance
    fingerprint: str
    built_by: Literal["rewriter", "compiler"]
    sm_clock_mhz: int | None
    throttled_by: list[str]
    points: list[Point]

    @property
    def stopped(self) -> bool:
        """Whether it ended early, for example for lack of memory. A later run tries again."""
        return any(point.error and not point.labels for point in self.points)

    @property
    def name(self) -> str:
        return self.experiment

    @property
    def is_compiled(self) -> bool:
        """Whether the compiler built what the rewriter builds on other cards."""
        return self.built_by == "compiler" and self.experiment not in KERNEL_EXPERIMENTS

    def entries(self) -> Iterator[Entry]:
        shared = {key: getattr(self, key) for key in ("experiment", "built_by", "sm_clock_mhz")}
        shared["throttled_by"] = ", ".join(self.throttled_by)
        for point in self.points:
            values = shared | interval_columns("cycles", point.cycles and Interval(*point.cycles))
            values |= {"point": point.name or None, "skipped": point.skipped}
            values["verified"] = bool(point.cycles)
            name = f"{self.experiment} ({point.name or 'all of it'})"
            stopped = bool(point.error) and not point.labels
            yield Entry(name, self.provenance, values, point.error, stopped)

    def as_text(self) -> str:
        """Indented JSON, with each point on one line."""
        head = json.dumps(self.model_dump(mode="json", exclude={"points"}), indent=1)
        points = ",\n".join(f"  {p.model_dump_json(exclude_none=True)}" for p in self.points)
        return f'{head[:-2]},\n "points": [\n{points}\n ]\n}}\n'


LAB = RecordKind(
    name="lab",
    suffix=".lab.json",
    model=LabRecord,
    columns=(
        *("source", "gpu", "experiment", "point", "built_by", "verified", "cycles", "cycles_low"),
        *("cycles_high", "skipped", "sm_clock_mhz", "throttled_by", *TRAILING_COLUMNS),
    ),
    summary=("gpu", "experiment", "point", "verified", "cycles", "throttled_by", "status"),
    keys=("experiment", "point"),
    metric="cycles",
    lower_is_better=True,
)
