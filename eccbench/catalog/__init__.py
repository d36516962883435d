"""Every benchmark, as (operation, curve, variant), gathered from the variants' declarations."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from eccbench.catalog import declarations
from eccbench.catalog.declarations import (
    Attribution,
    CurveVariant,
    Declaration,
    FieldVariant,
    Kernel,
    Manifest,
)
from eccbench.curves import BUILT_IN, CURVES, MODULI, register
from eccbench.errors import EccbenchError, UsageError, unknown
from eccbench.files import CLAIMS, MANIFEST, ROOT, SOURCE_FOLDERS
from eccbench.operations import OPERATIONS

DEFAULT_VARIANT = "tuned"
# Other multiplications are checked against this one, which takes every modulus.
PLAIN_FIELD = "sos"
NO_ATTRIBUTION = Attribution()

# Each plug-in is a folder that holds a MANIFEST.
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
    attribution: Attribution = NO_ATTRIBUTION
    # Whether it is one of a set that runs the same kernel on every field, to rank the fields.
    ranks_fields: bool = False
    # Whether its kernel, field or curve comes from a plug-in.
    plugin: bool = False

    @property
    def name(self) -> str:
        return f"{self.operation}.{self.curve}.{self.variant}"

    @property
    def is_ours(self) -> bool:
        """Whether all of its code is the project's, on whatever curve."""
        return self.field.is_ours and self.kernel.is_ours

    @property
    def job(self) -> str:
        """The variants of one job are measured together, on the same inputs."""
        return f"{self.operation}.{self.curve}"


Declared = dict[Path, list[Declaration]]


@cache
def _built_in() -> Declared:
    files = (path for folder in SOURCE_FOLDERS for path in sorted((ROOT / folder).rglob("*.toml")))
    paths = (path for path in files if path.name not in (CLAIMS, MANIFEST))
    return {path: declarations.read(path).variants for path in paths}


def _read_plugin(folder: Path) -> tuple[Path, Manifest]:
    path = folder if folder.is_file() else folder / MANIFEST
    if not path.is_file():
        raise UsageError(f"There is no {path}. A plug-in is a folder with that manifest in it.")
    return path, declarations.read(path)


@contextmanager
def _errors_prefixed_with(path: Path) -> Iterator[None]:
    try:
        yield
    except EccbenchError as error:
        raise EccbenchError(f"{path}: {error}") from None


def _fields(declared: Declared, curve: str) -> list[FieldVariant]:
    fields = (d for found in declared.values() for d in found if isinstance(d, FieldVariant))
    return [field for field in fields if field.takes(curve)]


def general_fields(modulus: str) -> list[FieldVariant]:
    """The built-in general multiplications that work with `modulus`, benchmarked on it or not."""
    fields = (d for found in _built_in().values() for d in found if isinstance(d, FieldVariant))
    return [field for field in fields if field.works_with(modulus)]


def field_variant(name: str, curve: str, declared: Declared | None = None) -> FieldVariant:
    fields = {field.name: field for field in _fields(declared or _built_in(), curve)}
    if name not in fields:
        raise unknown(f"field variant for {curve}:", name, fields)
    return fields[name]


def _require_curves(names: Iterable[str], user_moduli: list[str]) -> None:
    for name in names:
        if name not in (known := [*BUILT_IN, *user_moduli]):
            raise unknown("curve", name, known)


def _field_benchmarks(field: FieldVariant, user_moduli: list[str]) -> Iterator[Benchmark]:
    chains = [name for name, op in OPERATIONS.items() if op.chained and not op.curves]
    _require_curves(field.moduli, user_moduli)
    for operation in field.operations:
        if operation not in chains:
            raise unknown("operation", operation, chains)
        function = f"ecc::{operation.replace('-', '_')}"
        kernel = Kernel(header="mulmod_variants/common/dependent_chain.cuh", function=function)
        for curve in filter(field.takes, dict.fromkeys([*BUILT_IN, *user_moduli])):
            names, about = (operation, curve, field.name), field.description
            yield Benchmark(*names, about, field.constant_time, field, kernel, field.attribution)


def _is_declared(variant: str, operation: str, curve: str, declared: Declared) -> bool:
    """Whether a variant of this name has a kernel that names this built-in curve."""
    return curve in BUILT_IN and any(
        d.kind == "curve"
        and d.name == variant
        and operation in d.operations
        and curve in d.fields | d.operations[operation].fields
        for found in declared.values()
        for d in found
    )


def _curve_benchmarks(
    variant: CurveVariant, declared: Declared, user_moduli: list[str]
) -> Iterator[Benchmark]:
    known = [d.name for found in declared.values() for d in found if d.kind == "field"]
    if variant.own_curves_field and variant.own_curves_field not in known:
        raise unknown("own_curves_field", variant.own_curves_field, known)
    for name, kernel in variant.operations.items():
        if name not in OPERATIONS:
            raise unknown("operation", name, OPERATIONS)
        operation, fields = OPERATIONS[name], variant.fields | kernel.fields
        _require_curves([*fields, *kernel.on_every_field], user_moduli)
        if not (fields or kernel.on_every_field or variant.own_curves_field):
            raise EccbenchError(f'{name} has no curve. Add, say, fields = {{ sm2 = "sos" }}.')
        if kernel.table and not operation.on_points:
            raise EccbenchError(f"{name} cannot have a table, since it has no curve.")
        if operation.curves and not {*operation.curves} & {*fields, *kernel.on_every_field}:
            raise EccbenchError(f"{name} runs on {', '.join(operation.curves)}. Add it to fields.")
        if variant.own_curves_field:
            suitable = (
                curve
                for curve in user_moduli
                if operation.runs_on(curve)
                and not _is_declared(variant.name, name, curve, declared)
            )
            fields = dict.fromkeys(suitable, variant.own_curves_field) | fields
        plain = [(c, field_variant(f, c, declared), False) for c, f in fields.items()]
        ranked = [(c, f, True) for c in kernel.on_every_field for f in _fields(declared, c)]
        for curve, field, ranks in plain + ranked:
            if operation.on_points and curve in BUILT_IN and curve not in CURVES:
                raise unknown(f"curve for {name}:", curve, CURVES)
            if not operation.runs_on(curve):
                continue
            label = f"{variant.name}-{field.name}" if ranks else variant.name
            about = f"{variant.name} on the field {field.name}" if ranks else variant.description
            constant_time = variant.constant_time and field.constant_time
            # No paper runs its kernel on every field.
            attribution = NO_ATTRIBUTION if ranks else variant.attribution
            names = name, curve, label
            yield Benchmark(*names, about, constant_time, field, kernel, attribution, ranks)


@cache
def _catalog(plugins: tuple[Path, ...]) -> tuple[Benchmark, ...]:
    manifests, user_moduli = dict(map(_read_plugin, plugins)), []
    for path, manifest in manifests.items():
        with _errors_prefixed_with(path):
            user_moduli += [name for pair in manifest.curves.items() for name in register(*pair)]
    user_curve_names = {name for manifest in manifests.values() for name in manifest.curves}
    user_variants = [variant for manifest in manifests.values() for variant in manifest.variants]
    declared = _built_in() | {path: manifest.variants for path, manifest in manifests.items()}
    found: dict[str, Benchmark] = {}
    # Fields come first, so that the error for a duplicate name points at the file that added it.
    entries = [(path, entry) for path, entries in declared.items() for entry in entries]
    for path, entry in sorted(entries, key=lambda pair: pair[1].kind == "curve"):
        made = (
            _field_benchmarks(entry, user_moduli)
            if entry.kind == "field"
            else _curve_benchmarks(entry, declared, user_moduli)
        )
        with _errors_prefixed_with(path):
            for new in made:
                if new.name in found:
                    raise EccbenchError(f"{new.name} is already in the catalog. Rename it.")
                plugin = (
                    path in manifests or new.field in user_variants or new.curve in user_curve_names
                )
                found[new.name] = replace(new, plugin=plugin)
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

    Raises UsageError if nothing matches, or if a named variant has no matching benchmark.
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
    """Finds one benchmark. The default variant is tuned, or else sos, or else the first listed.

    The default is constant-time code for every operation that takes a secret.
    """
    matches = select([operation], [curve], [] if variant is None else [variant], plugins)
    return max(matches, key=lambda b: (b.variant == DEFAULT_VARIANT, b.variant == PLAIN_FIELD))


def by_job(chosen: Iterable[Benchmark]) -> dict[str, list[Benchmark]]:
    jobs: dict[str, list[Benchmark]] = {}
    for benchmark in chosen:
        jobs.setdefault(benchmark.job, []).append(benchmark)
    return jobs
