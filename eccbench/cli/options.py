"""Options that several commands take."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from eccbench import backends
from eccbench.cli.output import Format
from eccbench.records import BackendName
from eccbench.settings import PRESETS


class Backend(StrEnum):
    cuda = "cuda"
    host = "host"


def usable_backend(given: Backend | None) -> BackendName:
    """By default a GPU, if there is one."""
    return given.value if given else "cuda" if backends.gpu_if_any() else "host"


BackendOption = Annotated[
    Backend | None, typer.Option(help="cuda: the first visible GPU. host: the CPU, slowly.")
]
ConfigOption = Annotated[
    str,
    typer.Option(metavar="PRESET|FILE", help=f"What to measure, and how: {', '.join(PRESETS)}."),
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the rows.")]
Names = Annotated[list[str] | None, typer.Option(help="Only this one. Repeatable.")]
PluginOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="FOLDER", help="Add your own variant or curve. Repeatable."),
]
