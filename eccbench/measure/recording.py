"""Measures or profiles a job, and stores the outcome in its record."""

from eccbench import records
from eccbench.analysis.runs import standing
from eccbench.measure.job import Job
from eccbench.measure.profile import WrongOutputError, profile
from eccbench.measure.provenance import provenance
from eccbench.measure.supervisor import failed, measure
from eccbench.plan import Shape
from eccbench.records import Measurement, Piece, Profile, Provenance


def _provenance(job: Job) -> Provenance:
    own_paths = {"results", "plugins"}
    return provenance(job.device, job.settings.model_dump(mode="json", exclude=own_paths))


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


def stored(job: Job) -> list[Measurement]:
    """What the record holds for this job's variants and batch sizes."""
    wanted = {
        (b.variant, rows) for part in job.parts for b in part.benchmarks for rows in part.batches
    }
    record = records.read(job.record)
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
