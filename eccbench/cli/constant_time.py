"""The command `eccbench constant-time`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from eccbench import backends, catalog, settings
from eccbench.build.plan import ALL_REGISTERS, Shape, plan_of
from eccbench.cli.options import (
    BackendOption,
    FormatOption,
    Names,
    OutOption,
    PluginOption,
    launch_shape,
)
from eccbench.cli.output import Format, print_rows
from eccbench.errors import EccbenchError, UsageError
from eccbench.leaks.examination import examine
from eccbench.leaks.subject import Subject, secret_columns
from eccbench.records.leaks import CHECKS

_NAMES = ("operation", "curve", "variant", "constant_time")
_SHAPE_HELP = (
    "The launch shape whose cubin is checked. By default 512x1, and 128x2 for points of more than "
    "256 bits."
)


def _usual_shape(benchmark: catalog.Benchmark) -> Shape:
    return ALL_REGISTERS if plan_of(benchmark).default_shape == ALL_REGISTERS else Shape(512, 1)


def subjects_named(names: Sequence[str], plugins: Sequence[Path]) -> list[Subject]:
    """Finds the subjects that are named as OPERATION.CURVE.VARIANT.SHAPE."""
    parts = (name.split(".") for name in names)
    return [
        Subject(catalog.find(o, c, v, plugins), launch_shape(shape)) for o, c, v, shape in parts
    ]


def constant_time(
    operation: Names = None,
    curve: Names = None,
    variant: Names = None,
    shape: Annotated[str | None, typer.Option(help=_SHAPE_HELP)] = None,
    out: OutOption = Path("runs"),
    backend: BackendOption = None,
    plugin: PluginOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Look for branches, addresses and times that depend on a secret.

    The host uses valgrind, and a GPU uses hardware counters and a timing test. By default, the
    tuned variants and your plug-ins are checked. The exit status is 1 if a variant that is
    declared as constant time leaks.
    """
    resolved = settings.resolve({"results": str(out)}, plugins=plugin or ())
    chosen = [
        Subject(b, launch_shape(shape) if shape else _usual_shape(b))
        for b in catalog.select(operation or (), curve or (), variant or (), resolved.plugins)
        if any(secret_columns(b.operation))
        and (variant or b.attribution.role == "tuned" or (b.plugin and not b.ranks_fields))
    ]
    if not chosen:
        raise UsageError(
            "There is nothing to check. Name a --variant, and an operation that has a secret."
        )
    device = backends.describe(backend.value) if backend else backends.gpu_if_any()
    found = [*examine(chosen, device or backends.describe("host"), resolved)]
    print_rows(
        [entry.values for record in found for entry in record.entries()], (*_NAMES, *CHECKS), form
    )
    for cause in {record.left_out for record in found} - {None}:
        print(cause, file=sys.stderr)
    if broken := [r.name for r in found if r.failures]:
        raise EccbenchError(f"Declared as constant time, but leaking: {', '.join(broken)}.")
