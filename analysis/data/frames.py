"""Everything that a table or figure may draw on, as pandas frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from eccbench.analysis.data import lab_runs, runs, status
from eccbench.analysis.data.lab_runs import Lab
from eccbench.analysis.data.runs import Source, Stored
from eccbench.build.disassembly import DISASSEMBLIES, Disassembly
from eccbench.curves import MODULI
from eccbench.files import ROOT
from eccbench.measure.tally import TALLIES, Tally
from eccbench.operations import OPERATIONS
from eccbench.records import ncu
from eccbench.records.applications import APPLICATIONS
from eccbench.records.cpu import CPU, CpuRecord
from eccbench.records.kernels import KERNELS
from eccbench.records.kind import (
    BENCHMARK_COLUMNS,
    TRAILING_COLUMNS,
    RecordKind,
    RecordType,
    Row,
    kinds,
)
from eccbench.records.lab import LAB, Experiment, LabRecord

# The columns that tell one curve of a plot from another.
SERIES = ["run", "operation", "curve", "variant"]
NAMES = dict(zip(("Card", "Operation", "Curve", "Variant"), SERIES, strict=True))

# This source holds other projects' code, which the suite measured as plug-ins.
OUTSIDE = "outside code"

_PROFILE_COLUMNS = (
    *("source", "gpu", "backend", "multiprocessors", *BENCHMARK_COLUMNS, "batch"),
    *(*TRAILING_COLUMNS, "shape", "metrics", "batch_per_sm"),
)


def _gpu_frame(rows: list[Row], columns: Sequence[str]) -> pd.DataFrame:
    """Leaves out the host back end, whose times say nothing about a GPU."""
    frame = pd.DataFrame([row for row in rows if row["backend"] == "cuda"], columns=[*columns])
    order = {name: position for position, name in enumerate([*OPERATIONS, *MODULI])}
    return frame.sort_values(
        ["operation", "curve"], key=lambda names: names.map(order), kind="stable"
    )


def notes(rows: pd.DataFrame | Sequence[Mapping[Any, Any]]) -> str:
    """What a reader must know about these measurements before quoting them."""

    def seen(key: str) -> set[Any]:
        return {*rows[key]} if isinstance(rows, pd.DataFrame) else {row[key] for row in rows}

    causes = sorted({cause for text in seen("throttled_by") for cause in text.split(", ") if cause})
    found = [f"throttled ({', '.join(causes)})"] if causes else []
    found += ["no persisting L2 on this card"] * (0 in seen("l2_window_bytes"))
    found += ["not rewritten"] * (False in seen("carries_fused"))
    return "; ".join(filter(None, [*found, status.note(seen("status"))]))


@dataclass(eq=False)
class Data:
    sources: Sequence[Source]
    disassemblies: Sequence[Path] = ()
    tally_file: Path | None = None
    _stored: dict[str, list[Stored[Any]]] = field(default_factory=dict, init=False)

    def stored(self, kind: RecordKind[RecordType]) -> list[Stored[RecordType]]:
        """The records of one kind, from all sources. They are read once."""
        if kind.name not in self._stored:
            self._stored[kind.name] = [*runs.stored(kind, self.sources)]
        return self._stored[kind.name]

    @property
    def all_records(self) -> list[Stored[Any]]:
        return [found for kind in kinds().values() for found in self.stored(kind)]

    @cached_property
    def rows(self) -> list[Row]:
        """The rows of all kernels, including those of the host back end."""
        return [row for found in self.stored(KERNELS) for row in found.rows]

    @cached_property
    def measurements(self) -> pd.DataFrame:
        return _gpu_frame(self.rows, [*KERNELS.columns, *KERNELS.internal_columns])

    @cached_property
    def rates(self) -> pd.DataFrame:
        """The measurements whose output was right."""
        return self.measurements[self.measurements["verified"].astype(bool)]

    @cached_property
    def swept(self) -> pd.DataFrame:
        """The rates that are measured over batch sizes, so neither chains nor field rankings."""
        chains = [name for name, operation in OPERATIONS.items() if operation.chained]
        single = self.rates["operation"].isin(chains) | self.rates["ranks_fields"].astype(bool)
        return self.rates[~single]

    @cached_property
    def peaks(self) -> pd.DataFrame:
        """Each series at its best batch size."""
        return self.rates.loc[self.rates.groupby(SERIES, sort=False)["ops_per_s"].idxmax()]

    @cached_property
    def joules(self) -> dict[Any, float]:
        """The least energy of one operation, for each series."""
        measured = self.rates.dropna(subset="joules_per_op")
        return measured.groupby(SERIES)["joules_per_op"].min().to_dict()

    @cached_property
    def alone(self) -> pd.DataFrame:
        """The batches of one operation, whose rate is the inverse of a latency."""
        return self.rates[self.rates["batch"] == 1]

    @cached_property
    def run_names(self) -> list[str]:
        """Lists recorded runs first, so that a card keeps its colour when a user adds a run."""
        order = [source.name for source in self.sources]
        pairs = [*zip(self.measurements["source"], self.measurements["run"], strict=True)]
        pairs += zip(self.workloads["source"], self.workloads["run"], strict=True)
        pairs += [(lab.source, lab.run) for lab in self.labs]
        return [run for _, run in sorted({(order.index(source), run) for source, run in pairs})]

    @cached_property
    def workloads(self) -> pd.DataFrame:
        """The applications' points on GPUs, and a row for each application that failed."""
        rows = (row for found in self.stored(APPLICATIONS) for row in found.rows)
        on_gpu = [row | {"throttled_by": ""} for row in rows if row["backend"] == "cuda"]
        columns = [*APPLICATIONS.columns, "name", *APPLICATIONS.internal_columns]
        numbers = dict.fromkeys(["median_latency", "latency_99", "host_bytes"], float)
        return pd.DataFrame(on_gpu, columns=columns).astype(numbers)

    @cached_property
    def labs(self) -> list[Lab]:
        return lab_runs.labs(self.stored(LAB))

    @cached_property
    def _labs_of_models(self) -> dict[str, dict[Experiment, LabRecord]]:
        merged: dict[str, dict[Experiment, LabRecord]] = {}
        for lab in self.labs:
            merged.setdefault(lab.gpu, {}).update(lab.records)
        return merged

    def lab_of(self, row: Mapping[Any, Any]) -> Lab | None:
        """Takes each experiment from the row's run, or else from the same model of card."""
        same_run = next((lab.records for lab in self.labs if lab.run == row["run"]), {})
        merged = {**self._labs_of_models.get(row["gpu"], {}), **same_run}
        return Lab(row["source"], row["gpu"], row["run"], merged) if merged else None

    @cached_property
    def cpus(self) -> list[tuple[str, CpuRecord]]:
        """Each CPU baseline's record, after the name of its run."""
        return [(s.run_on(s.record.provenance.device), s.record) for s in self.stored(CPU)]

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """The column `metrics` maps the name of each metric that the profiler gave to its value."""
        rows = []
        for found in self.stored(KERNELS):
            for invocation in found.record.pieces:
                for profile in invocation.profiles:
                    read = ncu.read(found.path.parent / profile.export) if profile.export else []
                    values = {
                        "shape": "{}x{}".format(*profile.shape),
                        "metrics": {m.metric: m.value for m in read if m.value is not None},
                    }
                    rows.append(found.row(found.record.entry(invocation, profile, values)))
        return _gpu_frame(rows, _PROFILE_COLUMNS)

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return TALLIES.validate_json(self.tally_file.read_bytes()) if self.tally_file else {}

    @cached_property
    def code(self) -> list[Disassembly]:
        lists = (DISASSEMBLIES.validate_json(path.read_bytes()) for path in self.disassemblies)
        return [entry for entries in lists for entry in entries]

    @staticmethod
    def published(name: str) -> pd.DataFrame:
        return pd.read_csv(ROOT / "baselines" / f"{name}.csv", comment="#")

    @cached_property
    def peers(self) -> pd.DataFrame:
        names = ("peers", "peers_rerun", "sppark")
        return pd.concat([self.published(f"peers/{name}") for name in names], ignore_index=True)
