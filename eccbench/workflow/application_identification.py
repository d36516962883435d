"""Notes the machine code of applications, so that their records outlast a harmless change.

A record of an application has no machine code, so that must be noted while the record is current.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from eccbench.analysis.data import runs
from eccbench.analysis.data.runs import Source
from eccbench.analysis.data.status import KernelIndex, Status, of_source
from eccbench.catalog.workloads import WORKLOADS
from eccbench.errors import CompileError
from eccbench.records.applications import APPLICATIONS, WorkloadRecord
from eccbench.records.machine_code_map import KnownBuild
from eccbench.workflow import identification

_BY_NAME = {workload.name: workload for workload in WORKLOADS}


def _builds(index: KernelIndex, record: WorkloadRecord) -> tuple[list[KnownBuild], str | None]:
    """The builds that ran and that are present, as far as they are known, and any obstacle."""
    # The applications are slow to import, and most folders have none.
    from eccbench.apps import fingerprints

    ran, now = index.application_builds(record)
    origin, known = record.provenance, [*filter(None, [ran, now])]
    if now or not (ran or of_source(record) is Status.CURRENT):
        return known, None
    if cause := identification.other_compiler(origin):
        return known, cause
    try:
        build = fingerprints.identify(_BY_NAME[record.name], origin.device.target)
    except CompileError:
        return known, "It does not compile."
    return [*known, KnownBuild.of(build, record.name, origin)], None


def refresh(source: Source) -> dict[str, str]:
    """Updates the folder's map. Returns why an application's machine code could not be noted."""
    stored = (found.record for found in runs.stored(APPLICATIONS, [source]))
    if not (records := [record for record in stored if record.name in _BY_NAME]):
        return {}
    index = KernelIndex(source.folder, source.plugins)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found = [*pool.map(partial(_builds, index), records)]
    needed = [build for builds, _ in found for build in builds]
    identification.note(source, needed, keeps=lambda build: build.benchmark not in _BY_NAME)
    return {record.name: cause for record, (_, cause) in zip(records, found, strict=True) if cause}
