"""Identifies an application's timed code, which shows whether a record is outdated.

That code is the kernels, the C++, and benchmark.py with all that it imports from apps/, directly or
not. A module or package that sets `TIMED = False` is left out, and its imports are not followed.
"""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

from eccbench.apps.common.benchmark import benchmark_of
from eccbench.apps.common.kernels import Shapes
from eccbench.build import identity
from eccbench.build.compile import compiler
from eccbench.build.headers import Environment, environment
from eccbench.build.plan import Plan, Shape
from eccbench.build.unit import Unit
from eccbench.catalog.workloads import Workload
from eccbench.digests import code_of, digest, python_code_of
from eccbench.errors import ShapeError
from eccbench.files import PACKAGE
from eccbench.records import Build

# An application that reads a user's file while it is timed also depends on the reader.
_FOLLOWED = ("eccbench.apps.", "eccbench.user_files")


def _path(module: str) -> Path:
    stem = PACKAGE.parent.joinpath(*module.split("."))
    return stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")


def _imported_names(module: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(_path(module).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = import_module(module).__package__
            yield (source := resolve_name("." * node.level + (node.module or ""), package))
            yield from (f"{source}.{alias.name}" for alias in node.names)


def _is_timed(name: str) -> bool:
    if not (name.startswith(_FOLLOWED) and _path(name).is_file()):
        return False
    return all(
        getattr(import_module(one), "TIMED", True) for one in (name.rpartition(".")[0], name)
    )


@cache
def _timed_imports(module: str) -> list[str]:
    return [*filter(_is_timed, dict.fromkeys(_imported_names(module)))]


def timed_modules(workload: Workload) -> list[str]:
    modules = [f"{workload.package}.benchmark"]
    for module in modules:
        modules += [name for name in _timed_imports(module) if name not in modules]
    return sorted(modules)


def kernel_builds(workload: Workload) -> list[tuple[Plan, Shape]]:
    """Each of an application's kernels, in every launch shape that its modules define."""
    values = [v for name in timed_modules(workload) for v in vars(import_module(name)).values()]
    values += [shape for value in values if isinstance(value, Shapes) for shape in value]
    shapes = dict.fromkeys(value for value in values if isinstance(value, Shape))
    return [(plan, shape) for plan in benchmark_of(workload).plans for shape in shapes]


def _cpu_code(workload: Workload) -> Iterator[str]:
    yield from (python_code_of(_path(name).read_text("utf-8")) for name in timed_modules(workload))
    yield from map(code_of, benchmark_of(workload).cpp_sources.values())


def fingerprint(
    workload: Workload, target: str, names: Sequence[str], variables: Environment
) -> str:
    """The fingerprint, given the names of the headers that the application's kernels read."""
    plans = benchmark_of(workload).plans
    kernels = (identity.fingerprint(Unit(plan), target, names, variables) for plan in plans)
    return digest([*_cpu_code(workload), *kernels])


def present(workload: Workload, target: str) -> Build:
    """The present fingerprint, with the headers that the compiler reports."""
    plans = benchmark_of(workload).plans
    headers = (identity.headers_read(Unit(plan), target, [plan.default_shape]) for plan in plans)
    names, variables = sorted(set().union(*headers)), environment(compiler(target))
    return Build(fingerprint=fingerprint(workload, target, names, variables), headers=names)


def identify(workload: Workload, target: str) -> Build:
    """Compiles the kernels, and adds one identifier for their machine code and the CPU's source."""
    code = [*_cpu_code(workload)]
    for plan, shape in kernel_builds(workload):
        # An application cannot launch a kernel in a shape that does not fit it.
        with suppress(ShapeError):
            code.append(identity.machine_code(Unit(plan), target, shape))
    return present(workload, target).model_copy(update={"machine_code": {"all": digest(code)}})
