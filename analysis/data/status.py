"""Decides whether a record measured the present code. Nothing is compiled for this."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

from eccbench import catalog
from eccbench.build.identity import fingerprint
from eccbench.build.plan import plan_of
from eccbench.build.unit import Unit
from eccbench.catalog.workloads import WORKLOADS
from eccbench.files import RECORDED
from eccbench.measure import cpu
from eccbench.microbench import lab
from eccbench.records import Build, machine_code_map, storage
from eccbench.records.applications import WorkloadRecord
from eccbench.records.kind import kinds
from eccbench.records.lab import LabRecord
from eccbench.records.machine_code_map import KnownBuild, MeasuredKernel, format_1_builds

Plugins = tuple[str | Path, ...]


class Status(StrEnum):
    CURRENT = "current"
    OUTDATED = "outdated"
    # The source has changed, and nobody has compiled the new source.
    UNKNOWN = "not known yet"
    # The variant belongs to a plug-in that was not named, or it no longer exists.
    NOT_LOADED = "not loaded"

    @property
    def columns(self) -> dict[str, object]:
        outdated = {Status.CURRENT: False, Status.OUTDATED: True}.get(self)
        return {"status": self.value, "outdated": outdated}


_NOTES = {Status.OUTDATED: "outdated", Status.UNKNOWN: "not known yet whether outdated"}


def note(statuses: Iterable[str]) -> str:
    """The warning, if any, for measurements that are shown together."""
    seen = {*statuses}
    return next((text for status, text in _NOTES.items() if status in seen), "")


def _application_fingerprint(record: WorkloadRecord, build: Build | None = None) -> str | None:
    """The present fingerprint, for the headers that `build` read, or else that the record read."""
    # The applications are slow to import, and most commands do not need them.
    from eccbench.apps.fingerprints import fingerprint

    if not (application := next((a for a in WORKLOADS if a.name == record.name), None)):
        return None
    measured = format_1_builds().get((record.name, record.fingerprint), record)
    headers = build.headers if build else measured.headers
    origin = record.provenance
    return fingerprint(application, origin.device.target, headers, origin.environment)


def _experiment_fingerprint(record: LabRecord) -> str:
    return lab.fingerprint(record.experiment, record.provenance.device.target, record.is_compiled)


# Each kind of record that is identified by its source has a function here. It gives the
# fingerprint that a record would get now, or None if its code no longer exists.
_PRESENT_FINGERPRINT: dict[str, Callable[[Any], str | None]] = {
    "applications": _application_fingerprint,
    "cpu": lambda record: cpu.source_fingerprint(record.library),
    "lab": _experiment_fingerprint,
}


def of_source(record: Any) -> Status:  # noqa: ANN401
    """The status of a record that is identified by its `fingerprint`, and not by machine code."""
    (kind,) = (kind for kind in kinds().values() if kind.model is type(record))
    if (now := _PRESENT_FINGERPRINT[kind.name](record)) is None:
        return Status.NOT_LOADED
    recorded = format_1_builds().get((record.name, record.fingerprint), record).fingerprint
    # The first CPU records have no fingerprint, so nothing can outdate them.
    return Status.CURRENT if recorded in (now, None) else Status.OUTDATED


@cache
def _catalog(plugins: Plugins) -> dict[str, catalog.Benchmark]:
    return {benchmark.name: benchmark for benchmark in catalog.benchmarks(plugins)}


class KernelIndex:
    """The present kernels, and the machine code that is known for each of their sources.

    It reads the machine-code maps of a folder and of the recorded results, and each source once.
    """

    def __init__(self, folder: Path, plugins: Plugins) -> None:
        self._plugins = plugins
        self._builds: dict[str, list[KnownBuild]] = {}
        self._units: dict[str, Unit | None] = {}
        self._fingerprints: dict[tuple[object, ...], str] = {}
        maps = storage.find(folder.parent if folder.is_file() else folder, machine_code_map.NAME)
        for path in {RECORDED / machine_code_map.NAME, *maps}:
            for build in machine_code_map.read(path):
                self._builds.setdefault(build.benchmark, []).append(build)

    def unit(self, name: str) -> Unit | None:
        if name not in self._units:
            benchmark = _catalog(self._plugins).get(name)
            self._units[name] = Unit(plan_of(benchmark)) if benchmark else None
        return self._units[name]

    def _known_builds(self, kernel: MeasuredKernel) -> list[KnownBuild]:
        """The benchmark's builds that had the same environment variables as the measured one."""
        every = [*kernel.builds, *self._builds.get(kernel.benchmark, [])]
        return [build for build in every if build.environment == kernel.origin.environment]

    def is_present(self, build: KnownBuild) -> bool:
        """Whether the build was made from the sources as they are now."""
        key = (build.benchmark, build.target, *build.headers, *build.environment.items())
        if key not in self._fingerprints and (unit := self.unit(build.benchmark)):
            now = fingerprint(unit, build.target, build.headers, build.environment)
            self._fingerprints[key] = now
        return self._fingerprints.get(key) == build.fingerprint

    def _machine_code(
        self, kernel: MeasuredKernel, wanted: Callable[[KnownBuild], bool]
    ) -> dict[str, str | None]:
        made_by = kernel.origin.compiler, kernel.origin.device.target
        alike = (b for b in self._known_builds(kernel) if (b.compiler, b.target) == made_by)
        return dict(item for build in filter(wanted, alike) for item in build.machine_code.items())

    def what_ran(self, kernel: MeasuredKernel) -> dict[str, str | None]:
        """The measured machine code by launch shape, which is empty if that is not known."""
        ran = self._machine_code(kernel, lambda build: build.has_fingerprint(kernel.fingerprint))
        shape = kernel.shape and "{}x{}".format(*kernel.shape)
        return {name: code for name, code in ran.items() if shape in (None, name)}

    def application_builds(self, record: WorkloadRecord) -> list[KnownBuild | None]:
        """The noted builds of the sources that the record measured, and of the present ones."""
        origin = record.provenance
        made_by = origin.compiler, origin.device.target, origin.environment
        noted = self._builds.get(record.name, [])
        alike = [b for b in noted if (b.compiler, b.target, b.environment) == made_by]
        ran = (b for b in alike if b.machine_code and b.fingerprint == record.fingerprint)
        now = (b for b in alike if b.fingerprint == _application_fingerprint(record, b))
        return [next(ran, None), next(now, None)]

    def source_status(self, record: Any) -> Status:  # noqa: ANN401
        """Like `of_source`, but an application stays current if it compiles to the same code."""
        by_source = of_source(record)
        if by_source is Status.OUTDATED and isinstance(record, WorkloadRecord):
            ran, now = self.application_builds(record)
            if ran and now and ran.machine_code == now.machine_code:
                return Status.CURRENT
        return by_source

    def status(self, kernel: MeasuredKernel) -> Status:
        if not self.unit(kernel.benchmark):
            return Status.NOT_LOADED
        builds = self._known_builds(kernel)
        if any(b.has_fingerprint(kernel.fingerprint) and self.is_present(b) for b in builds):
            return Status.CURRENT
        ran = self.what_ran(kernel)
        if ran and not any(ran.values()):
            # The kernel did not compile, so the record is about its source, which has changed.
            return Status.OUTDATED
        # Where the compiler could not list the headers, a fingerprint misses their changes.
        now = self._machine_code(kernel, lambda b: bool(b.headers) and self.is_present(b))
        if any(now.get(shape, code) != code for shape, code in ran.items()):
            return Status.OUTDATED
        return Status.CURRENT if ran and ran.keys() <= now.keys() else Status.UNKNOWN
