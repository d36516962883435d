"""Compiles a unit to a cubin or to a host library, once for any given content."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from platformdirs import user_cache_path

from eccbench.build import toolkit
from eccbench.build.unit import MAIN, NVCC_FLAGS, Unit, digest
from eccbench.errors import KernelError
from eccbench.files import PACKAGE, ROOT, replacing, write_text
from eccbench.microbench import carry_fusion
from eccbench.microbench.isa import UnbuildableError
from eccbench.plan import Plan, Shape

HOST = "host"
FUSED_SUFFIX = ".fused.cubin"

# Kernels run on few rows here. -O2 and more inlining take long to compile, and gain a tenth.
_HOST_FLAGS = (
    "--param=max-inline-insns-single=10",
    *("-std=c++17", "-O1", "-fPIC", "-pthread", "-fno-gnu-unique", "-fno-semantic-interposition"),
    *("-Wall", "-Wextra", "-Wno-unknown-pragmas"),
)
_WARNINGS_AS_ERRORS = {"g++": "-Werror", "nvcc": "-Werror=all-warnings"}
_HOST_CUDA = "eccbench/backends/host_cuda.hpp"
_HOST_GRID = "eccbench/backends/host_grid.cpp"
_WORDS = "mulmod_variants/words.cuh"
# The host library serves every launch shape.
_HOST_MAX_THREADS = 512


class ShapeError(KernelError):
    """With this launch shape, the kernel needs more than the card has. Another shape may fit."""


class _Source(NamedTuple):
    files: Mapping[str, str]
    main: str
    include_paths: Sequence[Path]
    # Everything that the compiler will read.
    texts: Sequence[str]


def compiler(target: str) -> str:
    return "g++" if target == HOST else "nvcc"


def cache_folder() -> Path:
    return Path(os.environ.get("ECCBENCH_CACHE") or user_cache_path("eccbench")).resolve()


def _compile(program: str, flags: Sequence[str], source: _Source, product: Path) -> None:
    """In a folder of its own, with links for the include paths: nvcc hands its paths to a shell."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in source.files.items():
            write_text(Path(folder, name), text)
        links = {Path(folder, f"path{i}"): path for i, path in enumerate(source.include_paths)}
        for link, path in links.items():
            link.symlink_to(path)
        includes = [f"-I{path}" for path in (folder, *links)]
        output = Path(folder, product.name)
        done = toolkit.run(program, *includes, *flags, Path(folder, source.main), "-o", output)
        if done.returncode:
            # That is no fault of the variant, and must not be recorded as one.
            for code in (errno.ENOSPC, errno.EDQUOT):
                if os.strerror(code) in done.stdout:
                    raise OSError(code, os.strerror(code), tempfile.gettempdir())
            message = done.stdout
            for link, path in links.items():
                message = message.replace(f"{link}/", "" if path == ROOT else f"{path}/")
            message = message.replace(f"{folder}/", "").strip()[:4000]
            kind = ShapeError if "uses too much shared data" in done.stdout else KernelError
            raise kind(f"does not compile with {program}:\n{message}")
        with replacing(product) as temporary:
            shutil.copy(output, temporary)


def _cached(program: str, flags: Sequence[str], source: _Source, suffix: str) -> Path:
    if os.environ.get("ECCBENCH_WERROR"):
        flags = [*flags, _WARNINGS_AS_ERRORS[program]]
    implicit = [os.environ.get(f"NVCC_{end}_FLAGS", "") for end in ("PREPEND", "APPEND")]
    key = digest([toolkit.version(program), *flags, *implicit, *source.texts])
    product = cache_folder() / f"{key}{suffix}"
    if not product.exists():
        product.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(product.with_suffix(".lock")):
            if not product.exists():
                _compile(program, flags, source, product)
    return product


def _fused(plan: Plan, target: str, flags: Sequence[str], source: _Source) -> Path | None:
    """None where the carries cannot be fused. A file in the cache then holds the cause."""
    if target != carry_fusion.TARGET or not toolkit.version("nvcc").startswith(carry_fusion.NVCC):
        return None
    compiled = _cached("nvcc", (*flags, "-DECC_FUSE_CARRIES=1"), source, ".placeholders")
    stem = compiled.with_name(digest([compiled.name, *carry_fusion.sources()]))
    product, refusal = stem.with_suffix(FUSED_SUFFIX), stem.with_suffix(".refused")
    if not product.exists() and not refusal.exists():
        try:
            with replacing(product) as temporary:
                kernels = [launch.kernel for launch in plan.setup + plan.launches]
                carry_fusion.fuse(compiled, temporary, kernels)
        except UnbuildableError as cause:
            write_text(refusal, f"{cause}\n")
    return product if product.exists() else None


def _host_runtime(unit: Unit) -> tuple[str, ...]:
    """The arguments that bring in the grid, the CUDA built-ins and the carry chains.

    Each is compiled only once. The grid also brings the standard libraries, which link slowly.
    """
    own = {name: (PACKAGE.parent / name).read_text("utf-8") for name in (_HOST_CUDA, _HOST_GRID)}
    flags = (*_HOST_FLAGS[1:], "-O3", "-shared", "-Wl,--no-as-needed")
    grid = _cached("g++", flags, _Source(own, _HOST_GRID, [], [*own.values()]), ".so")
    text = f'{own[_HOST_CUDA].replace("#pragma once", "")}#include "{_WORDS}"\n'
    files = {**unit.generated, MAIN: text}
    source = _Source(files, MAIN, [ROOT], [*files.values(), (ROOT / _WORDS).read_text("utf-8")])
    header = _cached("g++", (*_HOST_FLAGS, "-xc++-header"), source, ".hpp.gch").with_suffix("")
    # g++ reads the text if another build of it precompiled the header.
    if not header.exists():
        write_text(header, text)
    return "-nodefaultlibs", "-Wl,--no-as-needed", str(grid), "-include", str(header)


def build(unit: Unit, target: str, shape: Shape) -> Path:
    """`target` is HOST, or an architecture such as "sm_90"."""
    if error := unit.plan.derived.error:
        raise KernelError(f"has no constants: {error}")
    if shape.threads < unit.plan.lanes:
        raise ShapeError(f"needs blocks of {unit.plan.lanes} threads or more, and not {shape}")
    source = _Source(unit.generated, MAIN, unit.include_paths, unit.texts)
    if target != HOST:
        bounds = (f"-DECC_MAX_THREADS={shape.threads}", f"-DECC_MIN_BLOCKS={shape.blocks}")
        flags = (*NVCC_FLAGS, "-cubin", f"-arch={target}", *bounds)
        fused = unit.plan.field.fuse_carries and _fused(unit.plan, target, flags, source)
        return fused or _cached("nvcc", flags, source, ".cubin")
    threads = f"-DECC_MAX_THREADS={_HOST_MAX_THREADS}"
    linked = (*_HOST_FLAGS, "-shared", threads, *_host_runtime(unit), "-xc++")
    return _cached("g++", linked, source, ".so")


def build_alone(text: str, architecture: str) -> Path:
    """The cubin of CUDA text that includes nothing."""
    flags = (*NVCC_FLAGS, "-cubin", f"-arch={architecture}")
    return _cached("nvcc", flags, _Source({MAIN: text}, MAIN, [], [text]), ".cubin")


def _for_cpu(files: Mapping[str, str], suffix: str, *more: str) -> Path:
    flags = ("-std=c++20", "-O2", "-pthread", "-Wall", "-Wextra", *more)
    return _cached("g++", flags, _Source(files, next(iter(files)), [], [*files.values()]), suffix)


def build_program(files: Mapping[str, str], link: str) -> Path:
    """A CPU program from the first of these files."""
    return _for_cpu(files, ".exe", "-Wl,--no-as-needed", link)


def build_library(files: Mapping[str, str], *link: str) -> Path:
    """The same as a shared library, with OpenMP."""
    return _for_cpu(files, ".so", "-fopenmp", "-fPIC", "-shared", "-Wl,--no-as-needed", *link)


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
