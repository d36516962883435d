"""Each benchmark's and test loop's predicted cycles, beside its measured ones."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd

from eccbench.analysis.data.frames import SERIES, Data, notes
from eccbench.analysis.model.counters import pipes, stalls
from eccbench.analysis.model.waste import waste
from eccbench.build.plan import Shape
from eccbench.digests import digest
from eccbench.operations import OPERATIONS
from eccbench.records.kernels import Code
from eccbench.simulator import stored
from eccbench.simulator.core import LANES, SCHEDULERS
from eccbench.simulator.machine import machines
from eccbench.simulator.stored import MODEL_VERSION, Key, Outcome, StoredPrediction

# A stall below this percentage is left out.
_LEAST_STALL = 1
_MOST_UNCOUNTED, _FULL_CLOCK = 1.1, 0.99
_EXECUTED = "smsp__inst_executed.sum"


def error_percent(predicted: float | None, measured: float | None) -> float | None:
    return 100 * (predicted / measured - 1) if predicted and measured else None


@dataclass(frozen=True)
class Prediction:
    """Cycles are one scheduler's for 32 operations: a warp's work, if each has one thread."""

    # A row of data.rates. That of a kernel which was never measured has no rate.
    row: Mapping[Any, Any]
    code: Code
    # Nsight Compute's metrics for the same batch and code. They are empty without a profile.
    metrics: Mapping[str, float]
    outcome: Outcome | None
    # The tensor cores slow the clock to this share of the reported one.
    clock_share: float = 1

    @property
    def name(self) -> str:
        return ".".join(self.row[key] for key in ("operation", "curve", "variant"))

    @property
    def key(self) -> Key:
        row = self.row
        size = -(-int(row["batch"]) // int(row["multiprocessors"]))
        steps = int(row["operations_per_row"])
        return Key(
            code=str(row["machine_code"]),
            gpu=row["gpu"],
            size=size,
            steps=steps,
            model=MODEL_VERSION,
        )

    @property
    def can_be_simulated(self) -> bool:
        """The simulator runs one multiprocessor, but all of them work on a sum together."""
        operation = OPERATIONS.get(self.row["operation"])
        return not (operation and operation.sums_rows)

    @property
    def seen_over_counted(self) -> float | None:
        """The instructions that the profiler saw in a chain, over those counted in its code.

        That is near 1, unless its warps take a fallback that the count leaves out.
        """
        if not (self.code.step_opcodes and _EXECUTED in self.metrics):
            return None
        threads, row = Shape.parse(self.row["shape"]).threads, self.row
        warps = row["batch"] / (threads // int(row["lanes"])) * threads / LANES
        counted = warps * row["operations_per_row"] * sum(self.code.step_opcodes.values())
        return float(self.metrics[_EXECUTED] / counted)

    def _converted(self, value: float | None) -> float | None:
        """Turns cycles into operations a second, or the reverse."""
        if not value or pd.isna(self.row["sm_clock_mhz"]):
            return None
        hertz = 1e6 * self.row["sm_clock_mhz"] * self.row["multiprocessors"] * SCHEDULERS
        return float(LANES * self.clock_share * hertz / value)

    @property
    def summary(self) -> dict[str, Any]:
        measured = None if self.row["times_cpu"] else self._converted(self.row["ops_per_s"])
        predicted = self.outcome.cycles if self.outcome else None
        idle = self.outcome.idle if self.outcome else {}
        return {
            "predicted": predicted,
            "measured": measured,
            "error_percent": error_percent(predicted, measured),
            "predicted_ops_per_s": self._converted(predicted),
            "bound": self.outcome and self.outcome.bound,
            "conflicts": predicted and predicted * idle.get("bank conflict", 0),
        }

    def _caveats(self) -> Iterator[str]:
        if not self.can_be_simulated:
            yield "a sum is not predicted, and the opcodes and counters are of its main kernel"
            return
        if self.row["times_cpu"]:
            yield "its time includes work on the CPU, which is not predicted"
        elif pd.isna(self.row["sm_clock_mhz"]):
            yield "no measured cycles, since the clock could not be read"
        if self.clock_share < _FULL_CLOCK:
            yield f"the tensor cores slow the clock by {1 - self.clock_share:.0%}"
        if (ratio := self.seen_over_counted or 1) > _MOST_UNCOUNTED:
            yield f"it ran {ratio:.1f} times the counted instructions"
        if not (self.outcome or self.row["times_cpu"]):
            yield "no prediction is stored for this code and card"

    @property
    def notes(self) -> list[str]:
        measured = notes([self.row]) if self.row["ops_per_s"] else "this code was not measured"
        return [*filter(None, [measured]), *self._caveats()]

    @property
    def explanation(self) -> dict[str, Any]:
        row, code = self.row, self.code
        outcome = self.outcome or Outcome(cycles=0, bound="")
        return {
            "benchmark": self.name,
            **{key: row[key] for key in ("run", "batch", "shape", "ops_per_s")},
            "registers": code.registers,
            "counted": "one thread's step" if code.step_opcodes else "the kernel's text",
            "opcodes": code.step_opcodes or code.opcodes,
            **self.summary,
            "bounds": {name: share * outcome.cycles for name, share in outcome.utilisation.items()},
            "idle": {name: share * outcome.cycles for name, share in outcome.idle.items()},
            "assumptions": outcome.notes,
            "stage_ms": {name: 1e3 * s for name, s in (row.get("stages") or {}).items()},
            "waste": waste(code),
            "pipes": pipes(self.metrics),
            "stalls": {name: p for name, p in stalls(self.metrics).items() if p >= _LEAST_STALL},
            "notes": self.notes
            + ["no counters were collected"] * bool(row["ops_per_s"] and not self.metrics),
        }


@lru_cache(maxsize=1)
def _stored(data: Data) -> dict[str, dict[Key, StoredPrediction]]:
    """For each source, what holds with its own lab records and those of the sources before it."""
    folders = [source.folder for source in data.sources]
    return {s.name: stored.current(folders[: at + 1]) for at, s in enumerate(data.sources)}


def _outcome(data: Data, source: str, key: Key) -> Outcome | None:
    found = _stored(data)[source].get(key)
    return found.outcome if found else None


@lru_cache(maxsize=1)
def predictions(data: Data) -> list[Prediction]:
    """One for each series: at the batch size that was profiled, or else at its best one."""
    keys = [*SERIES, "batch", "shape", "status"]
    counters = data.profiles.set_index(keys)["metrics"].to_dict()
    series: dict[Hashable, list[Mapping[Any, Any]]] = {}
    for row in data.rates.dropna(subset="code").to_dict("records"):
        series.setdefault(tuple(row[key] for key in SERIES), []).append(row)
    found, cards = [], machines(source.folder for source in data.sources)
    for rows in series.values():
        pairs = [(counters.get(tuple(row[key] for key in keys), {}), row) for row in rows]
        metrics, best = max(pairs, key=lambda pair: (bool(pair[0]), pair[1]["ops_per_s"]))
        code, card = best["code"], cards.get(best["gpu"])
        bare = Prediction(best, code, metrics, None, card.clock_share(code.opcodes) if card else 1)
        found.append(replace(bare, outcome=_outcome(data, best["source"], bare.key)))
    return found


class LoopPrediction(NamedTuple):
    source: str
    run: str
    kernel: str
    key: Key
    measured: float
    outcome: Outcome | None


def loop_predictions(data: Data) -> Iterator[LoopPrediction]:
    """One for each point of the experiment `loops`."""
    for lab in data.labs:
        for point in lab.points("loops"):
            record, kernel = lab.records["loops"], str(point.labels["kernel"])
            code = digest([record.fingerprint, record.provenance.compiler, kernel])
            key = Key(
                code=code,
                gpu=lab.gpu,
                size=int(point.labels["warps"]),
                steps=1,
                model=MODEL_VERSION,
            )
            assert point.cycles
            outcome = _outcome(data, lab.source, key)
            yield LoopPrediction(lab.source, lab.run, kernel, key, point.cycles.median, outcome)
