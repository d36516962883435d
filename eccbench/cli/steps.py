"""The commands that the workflow's rules call. Other programs should not rely on them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from eccbench import backends, catalog
from eccbench.analysis.data import runs
from eccbench.backends.subgroup import subgroup_plan
from eccbench.build.compile import build_all
from eccbench.build.disassembly import DISASSEMBLIES, disassemble_all
from eccbench.build.plan import Shape, plan_of
from eccbench.catalog import workloads
from eccbench.cli import cpu, lab
from eccbench.cli.constant_time import subjects_named
from eccbench.cli.options import PluginOption
from eccbench.cli.output import print_summary, raise_failures
from eccbench.cli.workloads import run_and_print
from eccbench.errors import EccbenchError, cause_of
from eccbench.files import RECORDED_OUTSIDE, write_text
from eccbench.leaks import counters
from eccbench.measure import recording, tally
from eccbench.measure.inputs import generator_plans
from eccbench.measure.job import Job
from eccbench.measure.profile import launch_once
from eccbench.microbench.lab import is_recorded, run_on
from eccbench.operations import OPERATIONS
from eccbench.records import Device
from eccbench.records.kernels import KERNELS
from eccbench.records.kind import kind_of
from eccbench.settings import resolve
from eccbench.workflow import identification, stamps
from eccbench.workflow.context import FIGURES, TALLIES, Context
from eccbench.workflow.launch import sweep as sweep_on_node
from eccbench.workflow.needs import Needs, outputs_named, selected_outputs
from eccbench.workflow.stamps import Stamp

app = typer.Typer()

SettingsOption = Annotated[str, typer.Option(help="The settings, as JSON.")]
Disassemblies = Annotated[list[Path] | None, typer.Argument()]


def _context(settings: str) -> Context:
    return Context.of(resolve(json.loads(settings)))


def _job(settings: str, model: str) -> Job:
    """The job that these settings describe, on this model of card."""
    (job,) = (job for key, job in _context(settings).jobs.items() if key[0] == model)
    return job


@contextmanager
def _on_a_card(name: str, model: Device) -> Iterator[None]:
    """Takes a free card, and names the job in any error, because several jobs print at once.

    A machine's only card is not held for the whole job, but only while the job uses it.
    """
    backends.wait_quietly()
    try:
        shared = model.backend == "cuda" and backends.has_one_shared_gpu()
        with nullcontext() if shared else backends.on_free_card(model):
            yield
    except (EccbenchError, OSError) as error:
        raise EccbenchError(f"{name} on {model.folder} stopped: {cause_of(error)}") from None


def _source(job: Job) -> runs.Source:
    return runs.Source(job.settings.results, Path(job.settings.results), (*job.settings.plugins,))


def measure_and_print(job: Job) -> Stamp:
    invocation = recording.record_measurements(job)
    stored = runs.Stored(KERNELS, _source(job), job.record, KERNELS.read(job.record))
    print_summary([*map(stored.row, stored.record.entries_of(invocation))], KERNELS.summary[:-1])
    failures = recording.failures(job, invocation.measurements)
    transient = any(measurement.transient for measurement in invocation.measurements)
    return Stamp(records=[job.record], failures=failures, transient=transient)


@app.command()
def build(settings: SettingsOption, model: str, threads: int = 1) -> None:
    _job(settings, model).compile(threads)


def _compiled_code(benchmark: catalog.Benchmark) -> tuple[object, ...]:
    """`compile_all` builds only the first of the benchmarks for which this is equal.

    So a curve variant is built on one curve, and only once for a sweep of numbers. A field is built
    on every modulus, and its squaring inside the curve operations.
    """
    operation, kernel = OPERATIONS[benchmark.operation], benchmark.kernel
    name = operation.kernels_from or operation.name
    function = operation.is_field_multiplication or (name, kernel.function)
    types = (value for value in kernel.arguments if isinstance(value, str))
    modulus = operation.on_points or benchmark.curve
    return function, benchmark.field.name, modulus, kernel.derivation_arguments, *types


@app.command()
def compile_all(architecture: str) -> None:
    """Compiles every kernel, and the kernels that make its inputs."""
    distinct = {_compiled_code(b): b for b in reversed(catalog.benchmarks())}
    plans = {benchmark.name: plan_of(benchmark) for benchmark in distinct.values()}
    for name, (first, *_) in catalog.by_job(distinct.values()).items():
        generators = generator_plans(OPERATIONS[first.operation], first.curve)
        plans |= {f"input {position} of {name}": plan for position, plan in enumerate(generators)}
    plans["the subgroup check"] = subgroup_plan("bls12-381")
    # The applications are slow to import, and no other step needs them.
    from eccbench.apps.common.benchmark import benchmark_of

    for application in workloads.WORKLOADS:
        plans |= {
            f"{plan.launches[0].kernel} on {plan.curve} of {application.operation}": plan
            for plan in benchmark_of(application).plans
            if plan.header.startswith("apps/")
        }
    errors = build_all([(plan, plan.default_shape) for plan in plans.values()], architecture)
    if failed := [f"{name} {error}" for name, error in zip(plans, errors, strict=True) if error]:
        raise EccbenchError("\n".join(failed))
    print(f"{len(distinct)} benchmarks compile for {architecture}.")


@app.command()
def disassemble(
    settings: SettingsOption, architecture: str, summary: Path, threads: int = 1
) -> None:
    """Writes the summary, and the listings into a folder beside it."""
    built = disassemble_all(_context(settings).multiplications, architecture, threads)
    for entry, text in built:
        write_text(summary.with_suffix("") / f"{entry.name}.sass", text)
    write_text(summary, DISASSEMBLIES.dump_json([entry for entry, _ in built], indent=1).decode())


@app.command("tally")
def tally_() -> None:
    write_text(Path(TALLIES), tally.TALLIES.dump_json(tally.count(), indent=1).decode())


@app.command()
def measure(settings: SettingsOption, model: str, stamp: Path) -> None:
    job = _job(settings, model)
    with _on_a_card(job.name, job.device):
        if recording.is_recorded(job):
            print(f"{job.record} already holds this. Remove it to measure again.")
            done = Stamp(records=[job.record])
        else:
            done = measure_and_print(job)
            for name, cause in done.failures.items():
                print(f"{name} failed: {cause}")
        identification.refresh(source := _source(job), identification.unknown(source, job.record))
        stamps.write(stamp, done)


@app.command()
def profile(settings: SettingsOption, model: str, stamp: Path) -> None:
    job = _job(settings, model)
    with _on_a_card(job.name, job.device):
        profiles = [entry for group in job.groups for entry in recording.record_profiles(group)]
        stamps.write(stamp, Stamp(records=[job.record]))
    for error in {entry.error for entry in profiles} - {None}:
        print(f"No counters for {job.name}. {error}\nTo try again, remove {stamp.resolve()}")


@app.command()
def experiment(settings: SettingsOption, name: str, model: str, stamp: Path) -> None:
    chosen = resolve(json.loads(settings) | {"experiments": name})
    context = Context(Needs(chosen, []), backends.visible("cuda"), {})
    device, (chosen_experiment,) = context.models[model], chosen.experiments
    done = Stamp(records=[context.lab_record(model, name)])
    if not is_recorded(chosen_experiment, device, chosen):
        path, record = run_on(device, _on_a_card(name, device), chosen_experiment, chosen)
        lab.print_records([(path, record)])
        if record.stopped:
            done.add(path, record)
    stamps.write(stamp, done)


@app.command()
def cpu_baseline(settings: SettingsOption, library: str, stamp: Path) -> None:
    chosen = resolve(json.loads(settings) | {"cpu_baselines": library})
    stamps.write(stamp, cpu.run_and_print(chosen.cpu_baselines, chosen))


@app.command()
def workload(settings: SettingsOption, name: str, model: str, stamp: Path) -> None:
    chosen = resolve(json.loads(settings) | {"workloads": name})
    device = {
        card.folder: card for card in backends.visible("host" if model == "host" else "cuda")
    }[model]
    with _on_a_card(name, device):
        stamps.write(stamp, run_and_print(workloads.select([name]), device, chosen))


@app.command()
def launch(settings: SettingsOption, rows: int, shapes: list[str]) -> None:
    job, *_ = _context(settings).jobs.values()
    with backends.exclusive(job.device.backend):
        launch_once(job, rows, [*map(Shape.parse, shapes)])


@app.command()
def launch_secrets(names: list[str], plugin: PluginOption = None) -> None:
    counters.launch_each(subjects_named(names, plugin or ()))


@app.command()
def sweep(settings: SettingsOption, gpu_type: str, stamp: Path) -> None:
    stamps.write(stamp, sweep_on_node(resolve(json.loads(settings)), gpu_type))


def _on_model(context: Context, model: str, failures: dict[str, str]) -> dict[str, str]:
    """Adds the model of card to the names, if there are several."""
    place = f" on {model}" * (len(context.models) > 1 and model in context.models)
    return {name + place: cause for name, cause in failures.items()}


def _failures_on_record(context: Context) -> dict[str, str]:
    """The failures that the records of the planned steps hold now."""
    found: dict[str, str] = {}
    # A record of kernels may also hold variants and batch sizes that were not asked for.
    for (model, _), job in context.jobs.items():
        found |= _on_model(context, model, recording.failures(job))
    for stamp, model in context.planned_models.items():
        # A batch job has read its records itself, and `drop_orphans` may have removed a stamp.
        if model != stamps.CLUSTER and Path(stamp).exists():
            for path in stamps.read(stamp).records:
                if (kind := kind_of(path)) is not KERNELS:
                    found |= _on_model(context, model, kind.read(path).failures)
    return found


@app.command()
def collect(settings: SettingsOption) -> None:
    context, whole = _context(settings), Stamp()
    for path, model in context.planned_models.items():
        done = stamps.read(path)
        whole.records += done.records
        whole.transient |= done.transient
        whole.failures |= _on_model(context, model, done.failures)
    whole.failures |= _failures_on_record(context)
    stamps.write(stamps.COLLECTED, whole)


@app.command()
def render(settings: SettingsOption, disassemblies: Disassemblies = None, threads: int = 1) -> None:
    # pandas and matplotlib take a second to import, and no other step needs them.
    from eccbench.analysis import outputs
    from eccbench.analysis.data.frames import OUTSIDE, Data

    chosen = resolve(json.loads(settings))
    sources = runs.with_recorded(Path(chosen.results), tuple(chosen.plugins))
    sources.append(runs.Source(OUTSIDE, RECORDED_OUTSIDE))
    data = Data(sources, disassemblies or [], Path(TALLIES))
    selected = selected_outputs(chosen)
    if chosen.only:
        files = outputs.render_some(outputs_named(chosen.only, selected), data, Path(FIGURES))
    else:
        files = outputs.render_all(data, Path(FIGURES), threads, selected)
    stamps.write(stamps.RENDERED, Stamp(records=files))


@app.command()
def verdict(settings: SettingsOption, disassemblies: Disassemblies = None) -> None:
    failures: dict[str, str] = {}
    for path in disassemblies or []:
        built = DISASSEMBLIES.validate_json(path.read_bytes())
        failures |= {entry.name: entry.error for entry in built if entry.error}
    # `eccbench run` may have found a failure since the records were collected.
    failures |= stamps.read(stamps.COLLECTED).failures | _failures_on_record(_context(settings))
    raise_failures(failures)
