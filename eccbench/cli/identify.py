"""The command `eccbench identify`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from eccbench.analysis.data import runs
from eccbench.analysis.data.status import KernelIndex, Status
from eccbench.cli.options import PluginOption
from eccbench.errors import EccbenchError
from eccbench.files import RECORDED
from eccbench.records.applications import APPLICATIONS
from eccbench.records.kernels import KERNELS
from eccbench.records.kind import kinds
from eccbench.workflow import application_identification, identification


def _print_counts(title: str, statuses: Counter[Status]) -> None:
    if counts := [f"{count} {status}" for status, count in sorted(statuses.items())]:
        print(f"{title}: {', '.join(counts)}.")


def identify(
    folder: Annotated[
        Path | None,
        typer.Argument(exists=True, file_okay=False, help="By default, the recorded results."),
    ] = None,
    plugin: PluginOption = None,
    check: Annotated[
        bool,
        typer.Option("--check", help="Compile nothing. Exit with 1 if a status is not known yet."),
    ] = False,
) -> None:
    """Find out which measurements a change of the sources has outdated.

    It compiles the sources that changed, and notes their machine code in machine-code.json.
    """
    plugins = tuple(plugin or ())
    source = runs.Source("recorded", RECORDED, plugins)
    if folder:
        source = runs.named_source(folder, plugins, [KERNELS, *kinds().values()])
    if not check and (changed := identification.unknown(source)):
        print(
            f"Benchmarks whose sources changed: {len({m.benchmark for m in changed})}", flush=True
        )
        identification.refresh(source, changed)
    for name, cause in ({} if check else application_identification.refresh(source)).items():
        print(f"The machine code of {name} was not noted. {cause}")
    index = KernelIndex(source.folder, plugins)
    statuses = Counter(map(index.status, identification.measured_in(source)))
    _print_counts("Measurements of kernels", statuses)
    applications = runs.stored(APPLICATIONS, [source])
    _print_counts("Applications", Counter(index.source_status(a.record) for a in applications))
    causes = {
        measured.benchmark: "Run `eccbench identify`."
        if check
        else identification.obstacle(index, measured) or "It does not compile."
        for measured in identification.unknown(source)
    }
    if causes:
        listed = "".join(f"\n  {name}: {cause}" for name, cause in causes.items())
        raise EccbenchError(f"It is not known whether these are current:{listed}")
