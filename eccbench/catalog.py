"""Every benchmark, as (operation, curve, variant), gathered from the variants' declarations."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from eccbench import declarations
from eccbench.curves import CURVES, MODULI, modulus
from eccbench.declarations import CurveVariant, Declaration, FieldVariant, Kernel
from eccbench.errors import EccbenchError, UsageError, unknown
from eccbench.files import ROOT
from eccbench.operations import OPERATIONS

SOURCE_FOLDERS = ("mulmod_variants", "ecops", "baselines")
DEFAULT_VARIANT = "tuned"
MANIFEST = "eccbench.toml"

# Folders that each hold a MANIFEST.
Plugins = Sequence[str | Path]


@dataclass(frozen=True)
class Benchmark:
    operation: str
    curve: str
    variant: str
    description: str
    constant_time: bool
    field: FieldVariant
    kernel: Kernel
    # One of a set that runs the same kernel on every field, to rank the fields.
    ranks_fields: bool = False
    plugin: bool = False

    @property
    def name(self) -> str:
        return f"{self.operation}.{self.curve}.{self.variant}"

    @property
    def job(self) -> str:
        """The variants of one job are measured together, on the same inputs."""
        return f"{self.operation}.{self.curve}"


@cache
def _built_in() -> dict[Path, list[Declaration]]:
    paths = [path for folder in SOURCE_FOLDERS for path in sorted((ROOT / folder).glob("*.toml"))]
    return {path: declarations.read(path) for path in paths}


def _plugged_in(folder: Path) -> tuple[Path, list[Declaration]]:
    path = folder if folder.is_file() else folder / MANIFEST
    if not path.is_file():
        raise UsageError(f"There is no {path}. A plug-in is a folder with that manifest in it.")
    found = declarations.read(path)
    if not all(isinstance(declared, FieldVariant) for declared in found):
        raise EccbenchError(f'{path}: a plug-in must be of the kind "field".')
    return path, found


def _fields(declared: dict[Path, list[Declaration]], curve: str) -> list[FieldVariant]:
    fields = (d for found in declared.values() for d in found if isinstance(d, FieldVariant))
    return [field for field in fields if curve in field.moduli]


def field_variant(name: str, curve: str) -> FieldVariant:
    fields = {field.name: field for field in _fields(_built_in(), curve)}
    if name not in fields:
        raise unknown(f"field variant for {curve}:", name, fields)
    return fields[name]


def _of_field(field: FieldVariant) -> Iterator[Benchmark]:
    chains = [name for name, operation in OPERATIONS.items() if operation.chained]
    for operation in field.operations:
        if operation not in chains:
            raise unknown("operation", operation, chains)
        function = f"ecc::{operation.replace('-', '_')}"
        kernel = Kernel(header="mulmod_variants/dependent_chain.cuh", function=function)
        for curve in field.moduli:
            modulus(curve)
            yield Benchmark(
                operation, curve, field.name, field.description, field.constant_time, field, kernel
            )


def _of_curve(
    variant: CurveVariant, declared: dict[Path, list[Declaration]]
) -> Iterator[Benchmark]:
    for operation, kernel in variant.operations.items():
        if operation not in OPERATIONS:
            raise unknown("operation", operation, OPERATIONS)
        own = [(c, field_variant(f, c), False) for c, f in (variant.fields | kernel.fields).items()]
        ranked = [(c, f, True) for c in kernel.on_every_field for f in _fields(declared, c)]
        for curve, field, ranks in own + ranked:
            if OPERATIONS[operation].on_points and curve not in CURVES:
                raise unknown(f"curve for {operation}:", curve, CURVES)
            if curve not in (OPERATIONS[operation].curves or MODULI):
                continue
            name = f"{variant.name}-{field.name}" if ranks else variant.name
            about = f"{variant.name} on the field {field.name}" if ranks else variant.description
            constant_time = variant.constant_time and field.constant_time
            yield Benchmark(operation, curve, name, about, constant_time, field, kernel, ranks)


@cache
def _catalog(plugins: tuple[Path, ...]) -> tuple[Benchmark, ...]:
    outside = dict(map(_plugged_in, plugins))
    foreign = [field for fields in outside.values() for field in fields]
    declared = _built_in() | outside
    found: dict[str, Benchmark] = {}
    # Fields first, so that a name which is taken is blamed on the file that took it.
    entries = [(path, entry) for path, entries in declared.items() for entry in entries]
    for path, entry in sorted(entries, key=lambda pair: pair[1].kind == "curve"):
        try:
            for new in _of_field(entry) if entry.kind == "field" else _of_curve(entry, declared):
                if new.name in found:
                    raise EccbenchError(f"{new.name} is already in the catalog. Rename it.")
                found[new.name] = replace(new, plugin=new.field in foreign)
        except EccbenchError as error:
            raise EccbenchError(f"{path}: {error}") from None
    operations, curves = list(OPERATIONS), list(MODULI)
    return tuple(
        sorted(found.values(), key=lambda b: (operations.index(b.operation), curves.index(b.curve)))
    )


def benchmarks(plugins: Plugins = ()) -> tuple[Benchmark, ...]:
    return _catalog(tuple(Path(folder).resolve() for folder in plugins))


def select(
    operations: Collection[str] = (),
    curves: Collection[str] = (),
    variants: Collection[str] = (),
    plugins: Plugins = (),
) -> list[Benchmark]:
    """The benchmarks that match; an empty filter matches all.

    Raises rather than return none, or none of a variant that was named.
    """
    chosen = list(benchmarks(plugins))
    asked: list[str] = []
    for axis, names in (("operation", operations), ("curve", curves), ("variant", variants)):
        known = [getattr(benchmark, axis) for benchmark in benchmarks(plugins)]
        for name in names:
            if name not in known:
                raise unknown(axis, name, known)
        offered = dict.fromkeys(getattr(benchmark, axis) for benchmark in chosen)
        chosen = [
            benchmark for benchmark in chosen if not names or getattr(benchmark, axis) in names
        ]
        missing = [name for name in names if name not in offered]
        if not chosen or (missing and axis == "variant"):
            raise UsageError(
                f"There is no {axis} {' or '.join(missing)} for {' on '.join(asked)}. "
                f"Choose from: {', '.join(offered)}."
            )
        asked += [" or ".join(names)] if names else []
    return chosen


def find(
    operation: str, curve: str, variant: str | None = None, plugins: Plugins = ()
) -> Benchmark:
    matches = select([operation], [curve], [] if variant is None else [variant], plugins)
    return next((match for match in matches if match.variant == DEFAULT_VARIANT), matches[0])


def by_job(chosen: Iterable[Benchmark]) -> dict[str, list[Benchmark]]:
    jobs: dict[str, list[Benchmark]] = {}
    for benchmark in chosen:
        jobs.setdefault(benchmark.job, []).append(benchmark)
    return jobs
