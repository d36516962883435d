"""Finds the records of any kind in folders, and turns their entries into flat rows."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic

from eccbench.analysis.data.status import KernelIndex, Plugins, Status
from eccbench.build.headers import assignments
from eccbench.errors import EccbenchError, unknown
from eccbench.files import RECORDED
from eccbench.records import Device
from eccbench.records.applications import APPLICATIONS
from eccbench.records.kernels import KERNELS
from eccbench.records.kind import Entry, RecordKind, RecordType, Row, kinds

HOST_CAVEAT = (
    "The device's code was not run. The CPU ran the C++, without what is under __CUDA_ARCH__."
)


@dataclass(frozen=True)
class Source:
    """A folder of records, and what to call it."""

    name: str
    folder: Path
    # The plug-ins whose records can be compared with their present code.
    plugins: Plugins = ()

    @cached_property
    def kernels(self) -> KernelIndex:
        return KernelIndex(self.folder, self.plugins)


def with_recorded(user_folder: Path | None, plugins: Plugins) -> list[Source]:
    """The recorded results, followed by the user's if those are in another folder."""
    sources = [Source("recorded", RECORDED, plugins)]
    if user_folder and user_folder.resolve() != RECORDED:
        sources.append(Source("yours", user_folder, plugins))
    return sources


def named_source(folder: Path, plugins: Plugins, wanted: Sequence[RecordKind[Any]]) -> Source:
    """A folder that was named on the command line. It must hold one of the wanted kinds."""
    if any(kind.find(folder) for kind in wanted):
        return Source(str(folder), folder, plugins)
    others = [f"--kind {kind.name}" for kind in kinds().values() if kind.find(folder)]
    remedy = (
        f"For the records that are there, use {' or '.join(others)}."
        if others
        else "Name a folder that `eccbench run` or `eccbench reproduce` wrote to."
    )
    raise EccbenchError(f"There is no *{wanted[0].suffix} in {folder}. {remedy}")


def kinds_named(name: str | None) -> list[RecordKind[Any]]:
    """The kind that the option --kind names. Without it, these are kernels and applications."""
    if name is None:
        return [KERNELS, APPLICATIONS]
    if name not in kinds():
        raise unknown("kind of record", name, kinds())
    return [kinds()[name]]


def named_sources(
    folders: Iterable[Path], plugins: Plugins, wanted: Sequence[RecordKind[Any]]
) -> list[Source]:
    """Each folder once. No folder at all, or the word recorded, means the recorded results."""
    recorded = Source("recorded", RECORDED)
    sources = [
        recorded
        if folder == Path(recorded.name) and not folder.exists()
        else named_source(folder, plugins, wanted)
        for folder in folders
    ]
    return [*{source.folder.resolve(): source for source in sources}.values()] or [recorded]


@dataclass(frozen=True, eq=False)
class Stored(Generic[RecordType]):
    """A record, and where it was found."""

    kind: RecordKind[RecordType]
    source: Source
    path: Path
    record: RecordType

    def run_on(self, device: Device) -> str:
        """The name of a run: the device, and the subfolders that tell its runs apart."""
        top = self.source.folder
        folder = self.path.parent.relative_to(top) if top != self.path else Path()
        between = folder.parent if folder.name == device.folder else folder
        place = "/".join([self.source.name, *between.parts])
        return f"{device.name.removeprefix('NVIDIA ')} ({place})"

    @cached_property
    def _source_status(self) -> Status:
        return self.source.kernels.source_status(self.record)

    def row(self, entry: Entry) -> Row:
        origin, device = entry.provenance, entry.provenance.device
        state = self.source.kernels.status(entry.kernel) if entry.kernel else self._source_status
        row = {
            **dict.fromkeys([*self.kind.columns, *self.kind.internal_columns]),
            **{key: getattr(origin, key) for key in ("time", "commit", "compiler")},
            **{k: getattr(device, k) for k in ("target", "backend", "multiprocessors", "driver")},
            "source": self.source.name,
            "run": self.run_on(device),
            "gpu": device.name,
            "device_code_run": device.backend != "host",
            "environment": shlex.join(assignments(origin.environment)),
            "name": entry.name,
            "verified": entry.error is None,
            "error": entry.error,
            **state.columns,
            **entry.values,
        }
        if entry.kernel and "l2_window_bytes" in entry.values:
            # These two columns depend on the variant's declaration, which no record holds.
            unit = self.source.kernels.unit(entry.name)
            row["times_cpu"] = bool(unit and unit.plan.cpu)
            row["machine_code"] = self.source.kernels.what_ran(entry.kernel).get(row["shape"])
            if not (unit and unit.plan.persist):
                row["l2_window_bytes"] = None
        return row

    @cached_property
    def rows(self) -> list[Row]:
        return [*map(self.row, self.record.entries())]


def stored(kind: RecordKind[RecordType], sources: Iterable[Source]) -> Iterator[Stored[RecordType]]:
    """Reads every record of a kind. Two records of the same thing in one run are refused."""
    for source in sources:
        seen: dict[tuple[str, str], Path] = {}
        for path in kind.find(source.folder):
            found = Stored(kind, source, path, kind.read(path))
            for origin in found.record.provenances()[:1]:
                first = seen.setdefault((found.run_on(origin.device), found.record.name), path)
                if first != path:
                    raise EccbenchError(f"{path} duplicates the rows of {first}. Remove one.")
            yield found


def rows(kind: RecordKind[Any], sources: Iterable[Source]) -> list[Row]:
    return [row for found in stored(kind, sources) for row in found.rows]


def listing(
    wanted: Sequence[RecordKind[Any]], sources: Sequence[Source]
) -> tuple[list[str], list[Row]]:
    """The columns and rows of `show`. A row has None in the columns that its kind lacks."""
    columns, found = dict.fromkeys(wanted[0].columns), []
    for kind in wanted:
        if of_kind := rows(kind, sources):
            columns |= dict.fromkeys(kind.columns)
            found += of_kind
    return [*columns], [columns | row for row in found]
