"""Identifies a kernel, by a fingerprint of its source and an identifier of its machine code.

The machine code decides whether a measurement is current. The fingerprint needs no compiler, and
while it is unchanged, so is the machine code.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from eccbench.build import headers
from eccbench.build.cache import cached
from eccbench.build.compile import build, compilation, compiler, flags, for_cpu, fuses, host_object
from eccbench.build.constants import constants
from eccbench.build.plan import Shape
from eccbench.build.unit import HOST, HOST_CUDA, Unit
from eccbench.digests import code_and_directives, digest, python_code_of
from eccbench.errors import CompileError
from eccbench.records import Build
from eccbench.sass import carry_fusion


def _launches(unit: Unit) -> list[str]:
    """Describes what a back end does with the unit, apart from its code and constants."""
    plan = unit.plan
    used = (buffer for launch in plan.launches + plan.setup for buffer in launch.buffers)
    names = (buffer.name for buffer in (*plan.declared, *used))
    place = {name: position for position, name in enumerate(dict.fromkeys(names))}
    parts = [f"{plan.lanes} {len(plan.setup)} {place.get(plan.persist or '')}"]
    for launch in plan.setup + plan.launches:
        buffers = [(place[b.name], b.role, b.entry_bytes, b.entries) for b in launch.buffers]
        parts.append(f"{launch.grid} {len(launch.scalars)} {buffers}")
    if plan.pipeline:
        parts.append(python_code_of(Path(plan.pipeline).read_text("utf-8-sig")))
        parts.append(str(plan.derived.macros))
    if cpu := plan.cpu:
        parts += map(code_and_directives, unit.cpu_files.values())
        parts += for_cpu({}).flags
        for stage in (cpu.before, cpu.after):
            copied = stage and [
                [place[name] for name in group] for group in (stage.reads, stage.writes)
            ]
            parts.append(f"{stage and stage.function} {copied}")
    return parts


def fingerprint(
    unit: Unit, target: str, names: Iterable[str], variables: headers.Environment
) -> str:
    """A digest of a unit and of the headers in `names`. Comments and spacing do not change it."""
    if error := unit.plan.derived.error:
        return digest([error])
    read = headers.contents(names, headers.places(unit.include_paths, variables))
    rewriter = carry_fusion.sources() if unit.plan.field.fuse_carries else []
    return digest(
        [
            *unit.generated.values(),
            *map(code_and_directives, [unit.files(target).get(HOST_CUDA, ""), *read]),
            *(value.hex() for value in constants(unit.plan).values()),
            *_launches(unit),
            *map(python_code_of, rewriter),
            *flags(target),
            *headers.assignments(variables),
        ]
    )


def machine_code(unit: Unit, target: str, shape: Shape) -> str:
    """A digest of the instructions, constants and launches. Compiles what is not cached."""
    plan, values = unit.plan, constants(unit.plan)
    binary = host_object(unit) if target == HOST else build(unit, target, shape)

    def read() -> bytes:
        # The commands that only read records should not pay for loading a reader of ELF files.
        from eccbench.build import binaries

        parts = binaries.of_host_object if target == HOST else binaries.of_cubin
        return digest(parts(binary, plan.kernels, values)).encode()

    reader = Path(__file__).with_name("binaries.py").read_text("utf-8")
    key = digest([binary.name, reader, *(f"{name} {v.hex()}" for name, v in values.items())])
    return digest([cached(f"{key}.code", read).read_text("utf-8"), str(shape), *_launches(unit)])


def headers_read(unit: Unit, target: str, shapes: Iterable[Shape]) -> list[str]:
    """The headers read with any of these shapes, or none if the compiler cannot list them."""
    names: set[str] = set()
    for shape in shapes:
        for fused in {False, fuses(unit.plan, target)}:
            with suppress(CompileError):
                names.update(compilation(unit, target, shape, fused=fused).headers)
    return sorted(names)


def identify(unit: Unit, target: str, shapes: Sequence[Shape]) -> Build:
    """Identifies the unit as it compiles now. A shape that does not compile has no machine code."""
    code: dict[str, str | None] = dict.fromkeys(map(str, shapes))
    for shape in shapes:
        with suppress(CompileError):
            code[str(shape)] = machine_code(unit, target, shape)
    names, variables = headers_read(unit, target, shapes), headers.environment(compiler(target))
    return Build(
        fingerprint=fingerprint(unit, target, names, variables), headers=names, machine_code=code
    )
