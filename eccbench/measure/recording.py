"""Measures or profiles a job, and stores the outcome in its record."""

from collections.abc import Hashable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from eccbench import toolkit
from eccbench.build.identity import identify
from eccbench.build.plan import Shape, plan_of
from eccbench.build.unit import Unit
from eccbench.catalog import Benchmark
from eccbench.errors import EccbenchError
from eccbench.files import replacing
from eccbench.measure.field_check import interface_plan
from eccbench.measure.job import Job
from eccbench.measure.profile import profile
from eccbench.measure.profiler import WrongOutputError
from eccbench.measure.provenance import provenance
from eccbench.measure.supervisor import Failure, measure
from eccbench.records import Build, Provenance
from eccbench.records.kernels import (
    KERNELS,
    Invocation,
    KernelRecord,
    Measurement,
    Profile,
    Result,
    add_invocation,
    read_or_new,
)

# A record leaves out these settings: a user's paths, and those that affect no measured time.
_IRRELEVANT = {
    "protocol_batches_per_sm",
    "msm_batches",
    "msm_shapes",
    "results",
    "plugins",
    "gpu_types",
    "include",
    "only",
    "plots",
    "tables",
    "experiments",
    "cpu_baselines",
    "workloads",
    "architectures",
    "profile",
}


def _provenance(job: Job) -> Provenance:
    return provenance(job.device, job.settings.model_dump(mode="json", exclude=_IRRELEVANT))


def _record(job: Job) -> KernelRecord:
    return read_or_new(job.record, job.operation.name, job.curve)


def _builds(job: Job, record: KernelRecord) -> dict[str, Build]:
    """Each variant's build. It includes the shapes that were once wrong, to see if they changed."""

    def build(benchmark: Benchmark) -> Build:
        wrong = (old.build for old in record.wrong_builds if old.variant == benchmark.variant)
        more = (Shape.parse(shape) for old in wrong for shape in old.machine_code)
        shapes = [*dict.fromkeys([*job.shapes, *more])]
        timed = identify(Unit(plan_of(benchmark)), job.device.target, shapes)
        if benchmark.field.is_ours:
            return timed
        check = interface_plan(benchmark)
        interface = identify(Unit(check), job.device.target, [check.default_shape])
        (code,) = interface.machine_code.values()
        return timed.model_copy(update={"interface": code})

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


def _store(job: Job, invocation: Invocation) -> None:
    add_invocation(job.record, job.operation.name, job.curve, invocation)


def _with_old_failures(group: Job, record: KernelRecord) -> Job:
    """Format 1 does not say which code failed, so the sizes at which it did are run again."""
    sizes = {
        entry.batch
        for invocation in record.pieces
        for entry in invocation.measurements
        if entry.error and not invocation.builds and entry.variant in group.settings.variants
    }
    if sizes <= {*group.batches}:
        return group
    batches = sorted({*sizes, *group.batches})
    return replace(group, settings=group.settings.model_copy(update={"batches": batches}))


def record_measurements(job: Job) -> Invocation:
    """Measures a job and stores it. Machine code that is known to be wrong is not run again."""
    # A folder that cannot be written, or a damaged record, should not cost a measurement.
    job.record.parent.mkdir(parents=True, exist_ok=True)
    origin, builds = _provenance(job), _builds(job, record := _record(job))
    wrong = {
        variant: Failure(f"{known.error}. That stands until its code changes", transient=False)
        for variant, build in builds.items()
        if (known := record.known_wrong(build, origin.compiler))
    }

    def store(measurements: list[Measurement]) -> Invocation:
        now = _builds(job, record)
        if any(old.machine_code != now[name].machine_code for name, old in builds.items()):
            raise EccbenchError(f"The code of {job.name} changed meanwhile. Run it again.")
        invocation = Invocation(provenance=origin, measurements=measurements, builds=builds)
        _store(job, invocation)
        return invocation

    measurements = []
    for group in (_with_old_failures(group, record) for group in job.groups):
        left = [benchmark for benchmark in group.benchmarks if benchmark.variant not in wrong]
        for name, outcome in measure(replace(group, benchmarks=left)):
            measurements += (entries := _entries(group, name, builds[name], outcome))
            # A wrong output is stored at once, because the rest of the job may be killed.
            if isinstance(outcome, Failure) and not outcome.transient:
                store(entries)
        for name in (name for name in group.settings.variants if name in wrong):
            measurements += _entries(group, name, builds[name], wrong[name])
    return store(sorted(measurements, key=lambda entry: (entry.error is not None, entry.batch)))


def _wanted(job: Job) -> set[Hashable]:
    """The key of each measurement."""
    return {(b.variant, rows) for g in job.groups for b in g.benchmarks for rows in g.batches}


def is_recorded(job: Job) -> bool:
    """Whether the record holds all of the job, from this machine code and by this method."""
    now, record = _provenance(job), _record(job)
    invocations = [old for old in record.pieces if old.provenance.same_method(now)]
    builds = _builds(job, record) if invocations else {}
    return _wanted(job) <= {
        entry.key
        for invocation in invocations
        for entry in invocation.measurements
        if entry.is_conclusive
        and invocation.has_code(entry.variant, builds.get(entry.variant))
        and invocation.builds[entry.variant].interface == builds[entry.variant].interface
    }


def stored(job: Job) -> list[Measurement]:
    """What the record holds for this job's variants and batch sizes."""
    wanted, record = _wanted(job), KERNELS.read(job.record)
    return [
        record.failed_if_ever_wrong(invocation, entry)
        for invocation in record.pieces
        for entry in invocation.measurements
        if entry.key in wanted
    ]


def record_profiles(job: Job) -> list[Profile]:
    """Profiles the verified variants, and checks them again. The job must be one group.

    Counters that the record already holds for the same machine code and launch are kept.
    """
    rows, record = job.batch_near(job.settings.profile_at_per_sm), _record(job)
    builds = _builds(job, record)
    best_shapes = {m.variant: m.result.shape for m in stored(job) if m.result and m.batch == rows}
    for invocation in record.pieces:
        for old in invocation.profiles:
            if (
                old.export
                and job.record.with_name(old.export).exists()
                and (old.batch, old.shape) == (rows, best_shapes.get(old.variant))
                and invocation.has_code(old.variant, builds[old.variant])
            ):
                del best_shapes[old.variant]
    verified = [benchmark for benchmark in job.benchmarks if benchmark.variant in best_shapes]
    if not verified:
        return []
    shapes = [Shape._make(best_shapes[benchmark.variant]) for benchmark in verified]
    try:
        exports = profile(Job.of(verified, job.device, job.settings), rows, shapes)
    except WrongOutputError as wrong:
        failure = Failure(wrong.cause, transient=False)
        entries = _entries(job, wrong.variant, builds[wrong.variant], failure)
        _store(job, Invocation(provenance=_provenance(job), measurements=entries, builds=builds))
        return record_profiles(job)
    except EccbenchError as reason:
        # Missing counters are not a failure: each profile then holds the reason.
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
        _store(job, Invocation(provenance=_provenance(job), profiles=profiles, builds=builds))
    return profiles


def failures(job: Job, more: Iterable[Measurement] = ()) -> dict[str, str]:
    """The cause of each benchmark's failure. `more` adds transient ones that were not stored."""
    return {f"{job.name}.{m.variant}": m.error for m in (*stored(job), *more) if m.error}
