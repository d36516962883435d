"""The commands of `eccbench`."""

import gc
import re
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from eccbench import __version__, backends, catalog, settings
from eccbench.backends.evaluate import evaluate
from eccbench.catalog import workloads
from eccbench.cli import (
    claims,
    compare,
    constant_time,
    cpu,
    doctor,
    explain,
    identify,
    lab,
    machine_code,
    new,
    plots,
    predict,
    reproduce,
    show,
    steps,
)
from eccbench.cli.options import (
    BackendOption,
    ConfigOption,
    FormatOption,
    Names,
    PluginOption,
    usable_backend,
)
from eccbench.cli.output import Format, print_rows, raise_failures
from eccbench.cli.workloads import divide, run_and_print
from eccbench.errors import EccbenchError, KernelError, cause_of
from eccbench.measure.job import jobs_of
from eccbench.records import ncu
from eccbench.user_files import expand_home

_PLAIN: dict[str, Any] = {
    "add_completion": False,
    "no_args_is_help": True,
    "pretty_exceptions_enable": False,
    "rich_markup_mode": None,
}
app = typer.Typer(
    help="Benchmarks for elliptic-curve arithmetic on GPUs. Every timed output is checked.",
    **_PLAIN,
)
app.add_typer(steps.app, name="step", hidden=True)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"eccbench {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Holds the option --version."""


app.command()(reproduce.reproduce)
app.command("compile")(reproduce.compile_)


@app.command()
def run(
    operation: Names = None,
    curve: Names = None,
    variant: Names = None,
    batch: Annotated[
        list[int] | None, typer.Option(min=1, metavar="N", help="Batch size. Repeatable.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="The folder for the records. By default, runs/."),
    ] = None,
    config: ConfigOption = "quick",
    backend: BackendOption = None,
    plugin: PluginOption = None,
) -> None:
    """Check and time benchmarks. The configuration decides whatever the options leave open."""
    base = settings.load(config, plugin or ())
    kernels, applications = divide((operation, curve, variant), base.plugins, base.workloads)
    given: dict[str, object] = {
        **dict(zip(("operations", "curves", "variants"), kernels or (), strict=False)),
        "batches": batch and sorted({*batch}),
        "results": out and str(out),
    }
    chosen = base.model_copy(update={key: value for key, value in given.items() if value})
    if kernels:
        chosen.benchmarks()
    device = backends.describe("host" if (backend or base.backend) == "host" else "cuda")
    failures: dict[str, str] = {}
    for job in jobs_of(chosen, device) if kernels else ():
        print(f"Compiling and measuring {job.name}, into {job.record}", file=sys.stderr)
        job.compile()
        failures |= steps.measure_and_print(job).failures
    raise_failures(failures | run_and_print(applications, device, chosen).failures)


@app.command("list")
def list_(
    operation: Names = None,
    curve: Names = None,
    variant: Names = None,
    plugin: PluginOption = None,
    form: FormatOption = Format.table,
) -> None:
    """List the benchmarks."""
    kernels, applications = divide((operation, curve, variant), plugin or (), workloads.NAMES)
    chosen: list[catalog.Benchmark | workloads.Workload] = []
    if kernels:
        operations, curves, variants = kernels
        chosen += catalog.select(operations, curves, variants, plugin or ())
    chosen += applications
    columns = ("operation", "curve", "variant", "constant_time", "description")
    rows = [vars(b) | vars(getattr(b, "attribution", catalog.NO_ATTRIBUTION)) for b in chosen]
    print_rows(rows, (*columns, "paper", "role", "name_in_paper"), form)


app.command()(new.new)
app.command()(show.show)
app.command()(compare.compare)
app.command()(plots.plot)
app.command()(plots.table)
app.command()(claims.claims)
app.command()(identify.identify)
app.command()(doctor.doctor)
app.command()(doctor.setup)
app.command()(machine_code.sass)
app.command()(explain.explain)
app.command()(predict.predict)
app.command()(explain.refresh_predictions)
app.command()(constant_time.constant_time)
app.command()(cpu.cpu)
app.command()(lab.lab)
app.command()(lab.sequence)


@app.command(
    "app",
    add_help_option=False,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def app_(context: typer.Context) -> None:
    """Run an application: the server, the ledger, set intersection, and others."""
    # No other command should pay for loading the applications.
    from eccbench.cli import applications

    group = typer.Typer(help="The papers' applications. None is audited.", **_PLAIN)
    applications.add_commands(group)
    group(context.args, prog_name="eccbench app")


@app.command("ncu")
def ncu_(
    file: Annotated[
        Path,
        typer.Argument(exists=True, dir_okay=False, help="A CSV export, or a .ncu-rep report."),
    ],
    form: FormatOption = Format.table,
) -> None:
    """Print the metrics of an Nsight Compute export, in units without prefixes."""
    rows = [metric._asdict() for metric in ncu.read(file)]
    print_rows(rows, ("kernel", "metric", "value", "unit", "launch"), form)


@app.command("eval")
def eval_(
    operation: Annotated[str, typer.Argument(help="As in `eccbench list`.")],
    curve: Annotated[str, typer.Option(help="As in `eccbench list`.")],
    file: Annotated[
        typer.FileText,
        typer.Argument(encoding="utf-8-sig", errors="replace", help="JSON Lines; - is stdin."),
    ] = "-",  # type: ignore[assignment]
    variant: Annotated[
        str | None, typer.Option(help="By default tuned, or else sos, or else the first listed.")
    ] = None,
    backend: BackendOption = None,
    plugin: PluginOption = None,
) -> None:
    """Run a benchmarked kernel on your own inputs. Input and output are JSON Lines.

    A line that has no result gives {"error": ...}, and the exit status is then 1.
    msm reads one term from each line, and gives one line with their sum.
    """
    benchmark = catalog.find(operation, curve, variant, plugin or ())
    try:
        errors = evaluate(benchmark, usable_backend(backend), file, sys.stdout)
    except KernelError as error:
        raise EccbenchError(f"{benchmark.name}: {error}") from None
    if errors:
        raise EccbenchError(f"Lines with an error: {errors}. The output has the cause of each.")


def _with_home(argument: str) -> str:
    """Expands the ~ in --out=~/runs, which a shell leaves as it is."""
    found = re.fullmatch(r"(--[\w-]+=|)(~|~/.*)", argument, re.DOTALL)
    return f"{found[1]}{expand_home(found[2])}" if found else argument


def main() -> None:
    # Looking through the modules for garbage would take a fifth of a short command's time.
    gc.freeze()
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")
    try:
        app([*map(_with_home, sys.argv[1:])], prog_name="eccbench")
    except EccbenchError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        sys.exit(f"Error: {cause_of(error)}")
    except MemoryError:
        sys.exit("Error: There is not enough memory. Choose a smaller batch, or see `ulimit -a`.")
