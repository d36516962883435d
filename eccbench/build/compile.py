"""Compiles a unit to a cubin or to a host library, once for any given content."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from eccbench.build import toolkit
from eccbench.build.unit import MAIN, NVCC_FLAGS, Unit, digest
from eccbench.errors import KernelError
from eccbench.files import PACKAGE, ROOT, replacing, write_text
from eccbench.plan import Plan, Shape

HOST = "host"

_HOST_FLAGS = (
    *("-std=c++17", "-O2", "-fPIC", "-pthread", "-fno-gnu-unique", "-fno-semantic-interposition"),
    *("-U_FORTIFY_SOURCE", "-Wall", "-Wextra", "-Wno-unknown-pragmas"),
)
_WARNINGS_AS_ERRORS = {"g++": "-Werror", "nvcc": "-Werror=all-warnings"}
_HOST_CUDA = "eccbench/backends/host_cuda.hpp"
_HOST_GRID = "eccbench/backends/host_grid.cpp"
# The host library serves every launch shape.
_HOST_MAX_THREADS = 512


def compiler(target: str) -> str:
    return "g++" if target == HOST else "nvcc"


def _cached(
    program: str, flags: Sequence[str], files: Mapping[str, str], main: str, suffix: str
) -> Path:
    """Compiles a copy of exactly the text that was hashed, so an edit meanwhile cannot mislead."""
    if os.environ.get("ECCBENCH_WERROR"):
        flags = [*flags, _WARNINGS_AS_ERRORS[program]]
    implicit = [os.environ.get(f"NVCC_{end}_FLAGS", "") for end in ("PREPEND", "APPEND")]
    key = digest([toolkit.version(program), *flags, *implicit, *files, *files.values()])
    cache = Path(os.environ.get("ECCBENCH_CACHE") or user_cache_path("eccbench"))
    product = cache.resolve() / f"{key}{suffix}"
    if product.exists():
        return product
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(product.with_suffix(".lock")), tempfile.TemporaryDirectory() as folder:
        if not product.exists():
            for name, text in files.items():
                write_text(Path(folder, name), text)
            with replacing(product) as output:
                includes = (f"-I{folder}", f"-I{ROOT}")
                done = toolkit.run(program, *includes, *flags, Path(folder, main), "-o", output)
                if done.returncode:
                    message = done.stdout.replace(f"{folder}/", "").strip()[:4000]
                    raise KernelError(f"does not compile with {program}:\n{message}")
    return product


def _package_files(*names: str) -> dict[str, str]:
    return {name: (PACKAGE.parent / name).read_text(encoding="utf-8") for name in names}


def build(unit: Unit, target: str, shape: Shape) -> Path:
    """`target` is HOST, or an architecture such as "sm_90"."""
    if target != HOST:
        bounds = (f"-DECC_MAX_THREADS={shape.threads}", f"-DECC_MIN_BLOCKS={shape.blocks}")
        flags = (*NVCC_FLAGS, "-cubin", f"-arch={target}", *bounds)
        return _cached("nvcc", flags, unit.sources, MAIN, ".cubin")
    grid = _package_files(_HOST_CUDA, _HOST_GRID)
    launcher = _cached("g++", (*_HOST_FLAGS, "-c"), grid, _HOST_GRID, ".o")
    threads = f"-DECC_MAX_THREADS={_HOST_MAX_THREADS}"
    linked = (*_HOST_FLAGS, "-shared", threads, str(launcher), "-include", _HOST_CUDA, "-xc++")
    return _cached("g++", linked, unit.sources | _package_files(_HOST_CUDA), MAIN, ".so")


def build_all(
    builds: Iterable[tuple[Plan, Shape]], target: str, threads: int | None = None
) -> list[KernelError | None]:
    """In parallel, by default on every core. Returns each build's error."""

    def attempt(plan_and_shape: tuple[Plan, Shape]) -> KernelError | None:
        try:
            build(Unit(plan_and_shape[0]), target, plan_and_shape[1])
        except KernelError as error:
            return error
        return None

    with ThreadPoolExecutor(threads or len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(attempt, builds))
