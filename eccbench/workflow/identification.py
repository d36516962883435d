"""Compiles the sources that changed since they were measured, and notes their machine code."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from eccbench import toolkit
from eccbench.analysis.data import runs
from eccbench.analysis.data.runs import Source
from eccbench.analysis.data.status import KernelIndex, Status
from eccbench.build import headers
from eccbench.build.compile import compiler
from eccbench.build.identity import identify
from eccbench.build.plan import Shape
from eccbench.records import Provenance, machine_code_map
from eccbench.records.kind import kinds
from eccbench.records.machine_code_map import KnownBuild, MeasuredKernel


def measured_in(source: Source) -> Iterator[MeasuredKernel]:
    """The kernel of every measurement, profile and constant-time check."""
    for kind in kinds().values():
        for found in runs.stored(kind, [source]):
            yield from found.record.measured_kernels()


def unknown(source: Source, record: Path | None = None) -> list[MeasuredKernel]:
    """The kernels whose status is "not known yet", in one record or in all."""
    index = KernelIndex(source.folder, source.plugins)
    kernels = measured_in(replace(source, folder=record or source.folder))
    return [kernel for kernel in kernels if index.status(kernel) is Status.UNKNOWN]


def obstacle(index: KernelIndex, measured: MeasuredKernel) -> str | None:
    """Why compiling on this machine cannot tell whether the measurement is current."""
    if not index.what_ran(measured):
        return "Its record does not say which machine code ran. Measure it again."
    return other_compiler(measured.origin)


def other_compiler(origin: Provenance) -> str | None:
    """How this machine's compiler differs from the one that built a measurement, if it does."""
    program = compiler(origin.device.target)
    if origin.compiler != toolkit.version(program):
        return f"It was built by {origin.compiler}, and this is {toolkit.version(program)}."
    if origin.environment != (here := headers.environment(program)):
        then, now = (" ".join(headers.assignments(side)) for side in (origin.environment, here))
        return f"The compiler's variables were: {then or 'none'}. They are now: {now or 'none'}."
    return None


def _merged(builds: Iterable[KnownBuild]) -> list[KnownBuild]:
    """Merges the builds of one source into one build with all their launch shapes."""
    by_source: dict[str, KnownBuild] = {}
    for build in builds:
        key = build.model_dump_json(exclude={"machine_code", "format_1"})
        first = by_source.get(key, build)
        code = dict(sorted((first.machine_code | build.machine_code).items()))
        by_source[key] = first.model_copy(update={"machine_code": code})
    return [*by_source.values()]


def refresh(source: Source, wanted: Sequence[MeasuredKernel]) -> None:
    """Adds these kernels' present builds to the folder's map, and drops those of past sources."""
    index = KernelIndex(source.folder, source.plugins)
    work = {
        (measured.benchmark, measured.origin.device.target, *index.what_ran(measured)): measured
        for measured in wanted
        if not obstacle(index, measured)
    }

    def compile_one(key: tuple[str, ...]) -> KnownBuild:
        name, target, *shapes = key
        unit = index.unit(name)
        assert unit
        return KnownBuild.of(
            identify(unit, target, [*map(Shape.parse, shapes)]), name, work[key].origin
        )

    if not work:
        return
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        new = [*pool.map(compile_one, work)]
    note(source, new, keeps=lambda b: not index.unit(b.benchmark) or index.is_present(b))


def note(source: Source, new: list[KnownBuild], keeps: Callable[[KnownBuild], bool]) -> None:
    """Adds builds to the folder's map. Those of format 1 stay, whatever `keeps` says."""
    with FileLock(source.folder / ".lock"):
        path = source.folder / machine_code_map.NAME
        kept = [build for build in machine_code_map.read(path) if build.format_1 or keeps(build)]
        machine_code_map.write(path, _merged(kept + new))
