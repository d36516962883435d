"""Measures or profiles a job, and stores the outcome in its record."""

from collections.abc import Hashable

from eccbench import records
from eccbench.analysis.runs import standing
from eccbench.build.unit import Unit
from eccbench.catalog import Benchmark
from eccbench.measure.job import Job
from eccbench.measure.profile import profile
from eccbench.measure.profiler import WrongOutputError
from eccbench.measure.provenance import provenance
from eccbench.measure.supervisor import failed, measure
from eccbench.plan import Shape, plan_of
from eccbench.records import Measurement, Piece, Profile, Provenance

# A user's paths, and what has no bearing on the time of any one measurement.
_IRRELEVANT = {
    "protocol_batches_per_sm",
    "results",
    "plugins",
    "gpu_types",
    "include",
    "experiments",
    "cpu_baselines",
    "workloads",
    "architectures",
    "profile",
}


def _provenance(job: Job) -> Provenance:
    return provenance(job.device, job.settings.model_dump(mode="json", exclude=_IRRELEVANT))


def _store(job: Job, piece: Piece) -> Piece:
    records.add(job.record, job.operation.name, job.curve, piece)
    return piece


def record_measurements(job: Job) -> Piece:
    # A folder that cannot be written, or a damaged record, should not cost a measurement.
    job.record.parent.mkdir(parents=True, exist_ok=True)
    if job.record.exists():
        records.read(job.record)
    measurements = [measurement for part in job.parts for measurement in measure(part)]
    return _store(job, Piece(provenance=_provenance(job), measurements=measurements))


def _wanted(job: Job) -> dict[Hashable, Benchmark]:
    """By the key of each measurement."""
    return {(b.variant, rows): b for p in job.parts for b in p.benchmarks for rows in p.batches}


def is_recorded(job: Job) -> bool:
    """Whether the record holds all of the job, from this code, compiler and configuration."""
    now, pieces = _provenance(job), records.read(job.record).pieces if job.record.exists() else []
    held = {
        (m.key, m.fingerprint)
        for piece in pieces
        if piece.provenance.same_method(now)
        for m in piece.measurements
    }
    return held >= {(key, Unit(plan_of(b)).fingerprint) for key, b in _wanted(job).items()}


def stored(job: Job) -> list[Measurement]:
    """What the record holds for this job's variants and batch sizes."""
    wanted, record = _wanted(job), records.read(job.record)
    return [standing(record, m) for m in record.measurements() if m.key in wanted]


def record_profiles(job: Job) -> list[Profile]:
    """Of the variants that were verified, and are right once more. The job is one part."""
    rows = job.batch_near(job.settings.profile_at_per_sm)
    winners = {m.variant: m.result.shape for m in stored(job) if m.result and m.batch == rows}
    verified = [benchmark for benchmark in job.benchmarks if benchmark.variant in winners]
    if not verified:
        return []
    shapes = [Shape._make(winners[benchmark.variant]) for benchmark in verified]
    try:
        profiles = profile(Job.of(verified, job.device, job.settings), rows, shapes)
    except WrongOutputError as wrong:
        measurements = failed(job, wrong.variant, wrong.cause)
        _store(job, Piece(provenance=_provenance(job), measurements=measurements))
        return record_profiles(job)
    _store(job, Piece(provenance=_provenance(job), profiles=profiles))
    return profiles


def failures(job: Job) -> dict[str, str]:
    """The cause, by benchmark."""
    return {f"{job.name}.{m.variant}": m.error for m in stored(job) if m.error}
