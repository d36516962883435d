"""Records as flat rows: one for each measurement, and one for each profile."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median_low

from eccbench import catalog, records
from eccbench.analysis import ncu
from eccbench.build.unit import Unit
from eccbench.errors import EccbenchError
from eccbench.files import RECORDED
from eccbench.intervals import median_interval
from eccbench.plan import plan_of
from eccbench.records import Measurement, Piece, Profile, Record, Result

FlatRow = dict[str, object]

_IDENTITY = (
    *("source", "gpu", "backend", "multiprocessors", "operation", "curve", "variant", "batch"),
    *("outdated", "error", "time", "commit", "compiler", "driver"),
)
_RATES = (
    *("ops_per_s", "ops_per_s_low", "ops_per_s_high", "end_to_end_ops_per_s", "samples", "shape"),
    *("registers", "sm_clock_mhz", "throttled_by", "fully_reduced", "bytes_per_row"),
    *("field", "lanes", "table_bytes", "table_build_seconds", "joules_per_op"),
)
MEASUREMENT_COLUMNS = (*_IDENTITY[:8], "verified", *_RATES, *_IDENTITY[8:])
ANALYSIS_COLUMNS = (
    *MEASUREMENT_COLUMNS,
    *("target", "general", "ranks_fields", "code", "operations_per_row"),
)
PROFILE_COLUMNS = (*_IDENTITY, "shape", "metrics")


@dataclass(frozen=True)
class Source:
    """A folder of records, and what to call it."""

    name: str
    folder: Path
    # Those whose records can be compared with their code.
    plugins: tuple[str | Path, ...] = ()


def with_recorded(own: Path | None, plugins: tuple[str | Path, ...]) -> list[Source]:
    """The recorded results, and then a user's, if those are others."""
    sources = [Source("recorded", RECORDED, plugins)]
    if own and own.resolve() != RECORDED:
        sources.append(Source("yours", own, plugins))
    return sources


def run_name(gpu: str, source: str) -> str:
    return f"{gpu.removeprefix('NVIDIA ')} ({source})"


@cache
def _fingerprint_now(name: str, plugins: tuple[str | Path, ...]) -> str | None:
    benchmark = next((b for b in catalog.benchmarks(plugins) if b.name == name), None)
    return Unit(plan_of(benchmark)).fingerprint if benchmark else None


def _pieces(sources: Sequence[Source]) -> Iterator[tuple[Source, Path, Record, Piece]]:
    for source in sources:
        seen: dict[object, Path] = {}
        for path in records.find(source.folder):
            record = records.read(path)
            # Subfolders may hold different runs of one card. One folder may not.
            if seen.setdefault(key := (path.parent, record.operation, record.curve), path) != path:
                raise EccbenchError(f"{path} duplicates the rows of {seen[key]}. Remove one.")
            yield from ((source, path, record, piece) for piece in record.pieces)


def _identity(
    source: Source, record: Record, piece: Piece, entry: Measurement | Profile
) -> FlatRow:
    origin, device = piece.provenance, piece.provenance.device
    current = _fingerprint_now(f"{record.operation}.{record.curve}.{entry.variant}", source.plugins)
    return {
        "source": source.name,
        "gpu": device.name,
        "target": device.target,
        "backend": device.backend,
        "multiprocessors": device.multiprocessors,
        "operation": record.operation,
        "curve": record.curve,
        "variant": entry.variant,
        "batch": entry.batch,
        "outdated": current and entry.fingerprint != current,
        "error": entry.error,
        "time": origin.time,
        "commit": origin.commit,
        "compiler": origin.compiler,
        "driver": device.driver,
    }


def _rates(result: Result, batch: int) -> FlatRow:
    operations, seconds = batch * result.operations_per_row, median_interval(result.samples)
    return {
        "ops_per_s": operations / seconds.median,
        "ops_per_s_low": operations / seconds.high,
        "ops_per_s_high": operations / seconds.low,
        "end_to_end_ops_per_s": operations / median_interval(result.end_to_end_samples).median,
        "samples": len(result.samples),
        "shape": "{}x{}".format(*result.shape),
        "registers": result.code.registers if result.code else None,
        "sm_clock_mhz": median_low(result.sm_clock_mhz) if result.sm_clock_mhz else None,
        "throttled_by": ", ".join(result.throttled_by),
        "code": result.code,
        "operations_per_row": result.operations_per_row,
        "field": result.field,
        "lanes": result.lanes,
        "general": result.general,
        "ranks_fields": result.ranks_fields,
        "fully_reduced": result.fully_reduced,
        "bytes_per_row": round(result.device_bytes / batch, 1),
        "joules_per_op": result.joules and result.joules / operations,
        "table_bytes": result.table.size_bytes if result.table else None,
        "table_build_seconds": result.table.build_seconds if result.table else None,
    }


def standing(record: Record, entry: Measurement) -> Measurement:
    """The entry, but without its rate if the same code failed anywhere in the record."""
    for other in record.measurements():
        same_code = (other.variant, other.fingerprint) == (entry.variant, entry.fingerprint)
        if same_code and other.error and entry.result:
            cause = f"failed at a batch of {other.batch}: {other.error}"
            return entry.model_copy(update={"result": None, "error": cause})
    return entry


def flatten(source: Source, record: Record, piece: Piece) -> Iterator[FlatRow]:
    for entry in (standing(record, measurement) for measurement in piece.measurements):
        row = _identity(source, record, piece, entry) | {"verified": entry.result is not None}
        row |= _rates(entry.result, entry.batch) if entry.result else {}
        yield {column: row.get(column) for column in ANALYSIS_COLUMNS}


def measurements(sources: Sequence[Source]) -> list[FlatRow]:
    return [
        row
        for source, _, record, piece in _pieces(sources)
        for row in flatten(source, record, piece)
    ]


def profiles(sources: Sequence[Source]) -> list[FlatRow]:
    """`metrics` maps a name to its value, and lacks those that the profiler did not give."""
    rows = []
    for source, path, record, piece in _pieces(sources):
        for entry in piece.profiles:
            read = ncu.read(path.parent / entry.export) if entry.export else []
            metrics = {m.metric: m.value for m in read if m.value is not None}
            shape = "{}x{}".format(*entry.shape)
            rows.append(
                _identity(source, record, piece, entry) | {"shape": shape, "metrics": metrics}
            )
    return rows
