"""Every benchmark, as (operation, curve, variant), gathered from the variants' declarations."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from eccbench import declarations
from eccbench.curves import CURVES, MODULI
from eccbench.declarations import CurveVariant, Declaration, FieldVariant, Kernel
from eccbench.errors import EccbenchError, UsageError, unknown
from eccbench.files import ROOT
from eccbench.operations import OPERATIONS

SOURCE_FOLDERS = ("mulmod_variants", "ecops", "baselines")
DEFAULT_VARIANT = "tuned"


@dataclass(frozen=True)
class Benchmark:
    operation: str
    curve: str
    variant: str
    description: str
    constant_time: bool
    field: FieldVariant
    kernel: Kernel

    @property
    def name(self) -> str:
        return f"{self.operation}.{self.curve}.{self.variant}"

    @property
    def job(self) -> str:
        """The variants of one job are measured together, on the same inputs."""
        return f"{self.operation}.{self.curve}"


@cache
def _declared() -> dict[str, Declaration]:
    paths = [path for folder in SOURCE_FOLDERS for path in sorted((ROOT / folder).glob("*.toml"))]
    return {str(path.relative_to(ROOT)): declarations.read(path) for path in paths}


def field_variant(name: str) -> FieldVariant:
    fields = {d.name: d for d in _declared().values() if isinstance(d, FieldVariant)}
    if name not in fields:
        raise unknown("field variant", name, fields)
    return fields[name]


def _moduli(field: FieldVariant) -> Collection[str]:
    return MODULI if field.moduli == "any" else field.moduli


def _kernels(declared: Declaration) -> Iterator[tuple[str, Kernel, str, FieldVariant]]:
    if isinstance(declared, CurveVariant):
        for operation, kernel in declared.operations.items():
            for curve, field in (declared.fields | kernel.fields).items():
                yield operation, kernel, curve, field_variant(field)
    else:
        for operation in ("mulmod", "sqrmod"):
            header = "mulmod_variants/dependent_chain.cuh"
            kernel = Kernel(header=header, function=f"ecc::{operation}")
            yield from ((operation, kernel, curve, declared) for curve in _moduli(declared))


def _benchmarks(declared: Declaration) -> Iterator[Benchmark]:
    for operation, kernel, curve, field in _kernels(declared):
        if operation not in OPERATIONS:
            raise unknown("operation", operation, OPERATIONS)
        curves = CURVES if OPERATIONS[operation].on_points else MODULI
        if curve not in curves or curve not in _moduli(field):
            usable = [name for name in curves if name in _moduli(field)]
            raise unknown(f"curve for {operation} on the field {field.name}:", curve, usable)
        constant_time = declared.constant_time and field.constant_time
        yield Benchmark(
            operation, curve, declared.name, declared.description, constant_time, field, kernel
        )


@cache
def benchmarks() -> tuple[Benchmark, ...]:
    found: dict[str, Benchmark] = {}
    for path, declared in _declared().items():
        try:
            for benchmark in _benchmarks(declared):
                if found.setdefault(benchmark.name, benchmark) is not benchmark:
                    raise EccbenchError(f"{benchmark.name} is already declared; rename one.")
        except EccbenchError as error:
            raise EccbenchError(f"{path}: {error}") from None
    operations, curves = list(OPERATIONS), list(MODULI)
    return tuple(
        sorted(found.values(), key=lambda b: (operations.index(b.operation), curves.index(b.curve)))
    )


def select(
    operations: Collection[str] = (), curves: Collection[str] = (), variants: Collection[str] = ()
) -> list[Benchmark]:
    """The benchmarks that match; an empty filter matches all. Raises rather than return none."""
    chosen = list(benchmarks())
    asked: list[str] = []
    for axis, names in (("operation", operations), ("curve", curves), ("variant", variants)):
        known = [getattr(benchmark, axis) for benchmark in benchmarks()]
        for name in names:
            if name not in known:
                raise unknown(axis, name, known)
        offered = dict.fromkeys(getattr(benchmark, axis) for benchmark in chosen)
        chosen = [
            benchmark for benchmark in chosen if not names or getattr(benchmark, axis) in names
        ]
        if not chosen:
            raise UsageError(
                f"There is no {axis} {' or '.join(names)} for {' on '.join(asked)}. "
                f"Choose from: {', '.join(offered)}."
            )
        asked += [" or ".join(names)] if names else []
    return chosen


def find(operation: str, curve: str, variant: str | None = None) -> Benchmark:
    matches = select([operation], [curve], [] if variant is None else [variant])
    return next((match for match in matches if match.variant == DEFAULT_VARIANT), matches[0])


def by_job(chosen: Iterable[Benchmark]) -> dict[str, list[Benchmark]]:
    jobs: dict[str, list[Benchmark]] = {}
    for benchmark in chosen:
        jobs.setdefault(benchmark.job, []).append(benchmark)
    return jobs
