"""The commands that the workflow's rules call. They are no interface for other programs."""

import json
from pathlib import Path
from typing import Annotated

import typer

from eccbench import catalog, lab_records, records
from eccbench.analysis import runs
from eccbench.build.compile import build_all
from eccbench.cli import lab
from eccbench.cli.output import MEASUREMENT_SUMMARY, print_rows, raise_failures
from eccbench.errors import EccbenchError
from eccbench.files import RECORDED_OUTSIDE, write_text
from eccbench.measure import recording
from eccbench.measure.inputs import generator_plans
from eccbench.measure.job import Job
from eccbench.measure.profile import launch_once
from eccbench.microbench.disassembly import DISASSEMBLIES, disassemble_all
from eccbench.operations import OPERATIONS
from eccbench.plan import DEFAULT_SHAPE, Shape, plan_of
from eccbench.settings import resolve
from eccbench.workflow.context import FIGURES, Context

app = typer.Typer()

SettingsOption = Annotated[str, typer.Option(help="The settings, as JSON.")]
Disassemblies = Annotated[list[Path] | None, typer.Argument()]


def _context(settings: str) -> Context:
    return Context.of(resolve(json.loads(settings)))


def _jobs(settings: str) -> list[Job]:
    return [*_context(settings).jobs.values()]


def measure_and_print(job: Job) -> dict[str, str]:
    """Returns the failures."""
    piece = recording.record_measurements(job)
    source = runs.Source(job.settings.results, Path(job.settings.results))
    print_rows([*runs.flatten(source, records.read(job.record), piece)], MEASUREMENT_SUMMARY[:-1])
    return recording.failures(job)


@app.command()
def build(settings: SettingsOption, threads: int = 1) -> None:
    for job in _jobs(settings):
        job.compile(threads)


@app.command()
def compile_all(architecture: str) -> None:
    """Every operation of every variant, and the kernels that make its inputs.

    A curve variant is built on one curve, and a field on every modulus.
    """
    distinct = {
        (b.operation, b.variant, OPERATIONS[b.operation].on_points or b.curve): b
        for b in reversed(catalog.benchmarks())
    }
    plans = {benchmark.name: plan_of(benchmark) for benchmark in distinct.values()}
    for name, (first, *_) in catalog.by_job(distinct.values()).items():
        generators = generator_plans(OPERATIONS[first.operation], first.curve)
        plans |= {f"input {position} of {name}": plan for position, plan in enumerate(generators)}
    errors = build_all([(plan, DEFAULT_SHAPE) for plan in plans.values()], architecture)
    if failed := [f"{name} {error}" for name, error in zip(plans, errors, strict=True) if error]:
        raise EccbenchError("\n".join(failed))
    print(f"{len(distinct)} benchmarks compile for {architecture}.")


@app.command()
def disassemble(
    settings: SettingsOption, architecture: str, summary: Path, threads: int = 1
) -> None:
    """The listings go into a folder beside the summary."""
    built = disassemble_all(_context(settings).multiplications, architecture, threads)
    for entry, text in built:
        write_text(summary.with_suffix("") / f"{entry.name}.sass", text)
    write_text(summary, DISASSEMBLIES.dump_json([entry for entry, _ in built], indent=1).decode())


@app.command()
def measure(settings: SettingsOption) -> None:
    for job in _jobs(settings):
        for name, cause in measure_and_print(job).items():
            print(f"{name} failed: {cause}")


@app.command()
def profile(settings: SettingsOption) -> None:
    context = _context(settings)
    for job in context.jobs.values():
        stamp = Path(context.stamp("profiled", job.name)).resolve()
        profiles = [entry for part in job.parts for entry in recording.record_profiles(part)]
        for error in {entry.error for entry in profiles} - {None}:
            print(f"No counters for {job.name}. {error}\nTo try again, remove {stamp}")


@app.command()
def experiment(settings: SettingsOption, name: str) -> None:
    chosen = resolve(json.loads(settings) | {"experiments": name})
    lab.run_and_print(chosen.experiments, chosen)


@app.command()
def launch(settings: SettingsOption, rows: int, shapes: list[str]) -> None:
    (job,) = _jobs(settings)
    launch_once(job, rows, [Shape._make(map(int, shape.split("x"))) for shape in shapes])


@app.command()
def render(settings: SettingsOption, name: str, disassemblies: Disassemblies = None) -> None:
    # pandas and matplotlib take a second to load, which no other command should pay.
    from eccbench.analysis import outputs
    from eccbench.analysis.data import OUTSIDE, Data

    chosen = resolve(json.loads(settings))
    sources = runs.with_recorded(Path(chosen.results), tuple(chosen.plugins))
    sources.append(runs.Source(OUTSIDE, RECORDED_OUTSIDE))
    outputs.render(name, Data(sources, disassemblies or []), Path(FIGURES))


@app.command()
def verdict(settings: SettingsOption, disassemblies: Disassemblies = None) -> None:
    failures: dict[str, str] = {}
    for path in disassemblies or []:
        built = DISASSEMBLIES.validate_json(path.read_bytes())
        failures |= {entry.name: entry.error for entry in built if entry.error}
    context = _context(settings)
    for job in context.jobs.values():
        failures |= recording.failures(job)
    for name in context.experiments:
        failures |= lab_records.read(Path(context.lab_record(name))).failures
    raise_failures(failures, " Change its source, or remove its record, to have it measured again.")
