"""Measures or profiles a job, and stores the outcome in its record."""

from collections.abc import Hashable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from eccbench import records
from eccbench.build import toolkit
from eccbench.build.identity import identify
from eccbench.build.unit import Unit
from eccbench.catalog import Benchmark
from eccbench.errors import EccbenchError
from eccbench.files import replacing
from eccbench.measure.job import Job
from eccbench.measure.profile import profile
from eccbench.measure.profiler import WrongOutputError
from eccbench.measure.provenance import provenance
from eccbench.measure.supervisor import Failure, measure
from eccbench.plan import Shape, plan_of
from eccbench.records import Build, Measurement, Piece, Profile, Provenance, Record, Result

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


def _record(job: Job) -> Record:
    return records.read_or_new(job.record, job.operation.name, job.curve)


def _builds(job: Job, record: Record) -> dict[str, Build]:
    """By variant. Also in the shapes in which it was once wrong, to tell if its code changed."""

    def build(benchmark: Benchmark) -> Build:
        wrong = (own.build for own in record.wrong_builds if own.variant == benchmark.variant)
        more = (Shape.parse(shape) for own in wrong for shape in own.machine_code)
        shapes = [*dict.fromkeys([*job.shapes, *more])]
        return identify(Unit(plan_of(benchmark)), job.device.target, shapes)

    return {benchmark.variant: build(benchmark) for benchmark in job.benchmarks}


def _entries(
    job: Job, variant: str, build: Build, outcome: dict[int, Result] | Failure
) -> list[Measurement]:
    """A variant that fails anywhere gets a failure at every batch size, and no rate at all."""
    entry = partial(Measurement, variant=variant, fingerprint=build.fingerprint)
    if isinstance(outcome, Failure):
        failed = partial(entry, error=outcome.cause, transient=outcome.transient)
        return [failed(batch=rows) for rows in job.batches]
    return [entry(batch=rows, result=result) for rows, result in outcome.items()]


def _store(job: Job, piece: Piece) -> None:
    records.add(job.record, job.operation.name, job.curve, piece)


def record_measurements(job: Job) -> Piece:
    """Machine code that the record knows to be wrong is not run again."""
    # A folder that cannot be written, or a damaged record, should not cost a measurement.
    job.record.parent.mkdir(parents=True, exist_ok=True)
    builds, measurements = _builds(job, record := _record(job)), []
    wrong = {
        variant: Failure(known.error, transient=False)
        for variant, build in builds.items()
        if (known := record.known_wrong(build))
    }
    for part in job.parts:
        left = [benchmark for benchmark in part.benchmarks if benchmark.variant not in wrong]
        outcomes = {**measure(replace(part, benchmarks=left)), **wrong}
        for name in (benchmark.variant for benchmark in part.benchmarks):
            measurements += _entries(part, name, builds[name], outcomes[name])
    if any(own.machine_code != builds[n].machine_code for n, own in _builds(job, record).items()):
        raise EccbenchError(f"The code of {job.name} changed while it was measured. Run it again.")
    measurements.sort(key=lambda entry: (entry.error is not None, entry.batch))
    _store(
        job, piece := Piece(provenance=_provenance(job), measurements=measurements, builds=builds)
    )
    return piece


def _wanted(job: Job) -> set[Hashable]:
    """The key of each measurement."""
    return {(b.variant, rows) for p in job.parts for b in p.benchmarks for rows in p.batches}


def is_recorded(job: Job) -> bool:
    """Whether the record holds all of the job, from this machine code and by this method."""
    now, record = _provenance(job), _record(job)
    pieces = [piece for piece in record.pieces if piece.provenance.same_method(now)]
    builds = _builds(job, record) if pieces else {}
    return _wanted(job) <= {
        entry.key
        for piece in pieces
        for entry in piece.measurements
        if entry.is_conclusive and piece.has_code(entry.variant, builds.get(entry.variant))
    }


def stored(job: Job) -> list[Measurement]:
    """What the record holds for this job's variants and batch sizes."""
    wanted, record = _wanted(job), records.read(job.record)
    held = ((piece, entry) for piece in record.pieces for entry in piece.measurements)
    return [record.standing(piece, entry) for piece, entry in held if entry.key in wanted]


def record_profiles(job: Job) -> list[Profile]:
    """Of the variants that were verified, and are right once more. The job is one part.

    Counters that the record already holds for the same machine code and launch are kept.
    """
    rows, record = job.batch_near(job.settings.profile_at_per_sm), _record(job)
    builds = _builds(job, record)
    winners = {m.variant: m.result.shape for m in stored(job) if m.result and m.batch == rows}
    for piece in record.pieces:
        for own in piece.profiles:
            if (
                own.export
                and job.record.with_name(own.export).exists()
                and (own.batch, own.shape) == (rows, winners.get(own.variant))
                and piece.has_code(own.variant, builds[own.variant])
            ):
                del winners[own.variant]
    if not (
        verified := [benchmark for benchmark in job.benchmarks if benchmark.variant in winners]
    ):
        return []
    shapes = [Shape._make(winners[benchmark.variant]) for benchmark in verified]
    try:
        exports = profile(Job.of(verified, job.device, job.settings), rows, shapes)
    except WrongOutputError as wrong:
        failure = Failure(wrong.cause, transient=False)
        entries = _entries(job, wrong.variant, builds[wrong.variant], failure)
        _store(job, Piece(provenance=_provenance(job), measurements=entries, builds=builds))
        return record_profiles(job)
    except EccbenchError as reason:
        # Counters that cannot be had are no failure: each profile then holds the reason.
        exports, outcome = [], {"error": str(reason)}
    else:
        outcome = {"profiler": toolkit.version("ncu")}
    profiles = [
        Profile(
            **outcome,
            variant=benchmark.variant,
            batch=rows,
            shape=shape,
            fingerprint=builds[benchmark.variant].fingerprint,
            export=f"{benchmark.name}.ncu.csv" if exports else None,
        )
        for benchmark, shape in zip(verified, shapes, strict=True)
    ]
    # The old exports stay for as long as the record names them.
    with ExitStack() as stack:
        for entry, text in zip(profiles, exports, strict=False):
            path = job.record.with_name(str(entry.export))
            stack.enter_context(replacing(path)).write_text(text, encoding="utf-8")
        _store(job, Piece(provenance=_provenance(job), profiles=profiles, builds=builds))
    return profiles


def failures(job: Job, more: Iterable[Measurement] = ()) -> dict[str, str]:
    """The cause, by benchmark. `more` may hold transient ones that the record did not take."""
    return {f"{job.name}.{m.variant}": m.error for m in (*stored(job), *more) if m.error}
