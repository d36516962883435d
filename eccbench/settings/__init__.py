"""What to measure and how: the keys of config/*.yaml, checked before anything runs."""

import re
import reprlib
from collections.abc import Iterable, Mapping
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError

from eccbench import catalog
from eccbench.build.plan import Shape
from eccbench.catalog.workloads import Name
from eccbench.errors import UsageError, explain, unknown
from eccbench.files import RECORDED_OUTSIDE, ROOT
from eccbench.operations import OPERATIONS
from eccbench.records.cpu import Library
from eccbench.records.kernels import KERNELS
from eccbench.records.lab import Experiment
from eccbench.settings import config_files
from eccbench.user_files import expand_home

# Each preset names only the keys that it changes in its base.
_BASES = {
    "quick": None,
    "paper": "quick",
    "full": "paper",
    **dict.fromkeys(["tuned", "long-primes", "bn254", "tensor", "msm"], "quick"),
    **dict.fromkeys(["dong", "rns", "guess", "eagl", "apps"], "quick"),
}
PRESETS = tuple(_BASES)


def _as_list(value: object) -> object:
    """`curves: sm2` is `curves: [sm2]`, and a key with nothing after it is an empty list."""
    return [] if value is None else [value] if isinstance(value, str | int) else value


def _distinct(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def _shapes(shapes: list[Shape]) -> list[Shape]:
    if any(shape.threads * shape.blocks > 1024 for shape in shapes):
        raise PydanticCustomError("shapes", "Threads times blocks must be at most 1024")
    return shapes


def _gpu_type(name: str) -> str:
    if not re.fullmatch(r"\w[\w.]*", name, re.ASCII):
        raise PydanticCustomError(
            "type",
            "Snakemake's Slurm executor takes only letters, digits, _ and . in a type. "
            "For another, call eccbench reproduce in a batch job of your own",
        )
    return name


_NUMBER = BeforeValidator(partial(config_files.number, fractions=False))
_FRACTION = BeforeValidator(partial(config_files.number, fractions=True))

Count = Annotated[int, _NUMBER, Field(ge=1)]
Positive = Annotated[float, _FRACTION, Field(gt=0, le=1e6)]
Architecture = Annotated[str, Field(pattern=r"^sm_\d+[af]?$")]
GpuType = Annotated[str, AfterValidator(_gpu_type)]
Names = Annotated[list[str], BeforeValidator(_as_list), AfterValidator(_distinct)]
Counts = Annotated[list[Count], BeforeValidator(_as_list), AfterValidator(_distinct)]
Shapes = Annotated[list[Shape], AfterValidator(_distinct), AfterValidator(_shapes)]


def _as_mapping(value: object) -> object:
    """A key with nothing after it is an empty mapping."""
    return {} if value is None else value


def _file_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,99}", name, re.ASCII):
        raise PydanticCustomError("name", "A name has only letters, digits, _ and -, and no suffix")
    return name


def _one_line(text: str) -> str:
    return " ".join(text.split())


Kind = Literal["ranking", "throughput", "latency"]
_Label = Annotated[str, Field(min_length=1, max_length=60), AfterValidator(_one_line)]


class Selection(BaseModel):
    """What a plot or table shows. docs/plots.md describes each key."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    operations: Annotated[Names, Field(min_length=1)]
    curves: Names = []
    variants: Names = []
    gpus: Names = []
    batches: Counts = []
    kind: Kind = "ranking"
    base: str | None = None
    labels: Annotated[dict[str, _Label], BeforeValidator(_as_mapping)] = {}
    caption: Annotated[str, Field(max_length=2000), AfterValidator(_one_line)] | None = None
    width: Annotated[float, _FRACTION, Field(ge=2, le=20)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, keys: object) -> object:
        if not isinstance(keys, dict | cls):
            raise PydanticCustomError("keys", "Its keys, such as operations, go indented below it")
        for key in dict(keys):
            if key not in cls.model_fields:
                raise unknown("key of a plot or table", str(key), cls.model_fields)
        return keys

    @classmethod
    def of(cls, **keys: object) -> "Selection":
        """Checks the options of a command or a function. None leaves a key at its default."""
        try:
            return cls.model_validate({k: v for k, v in keys.items() if v is not None})
        except ValidationError as error:
            raise UsageError(f"{explain(error)}.") from None

    @property
    def named_variants(self) -> list[str]:
        """The variants that must be there. The base is one of them."""
        return _distinct([*self.variants, *filter(None, [self.base])])

    def has_variant(self, variant: str, *, ranks_fields: bool) -> bool:
        """The kernels that rank the fields have one batch size, so only a ranking has them all."""
        by_default = not self.variants and (self.kind == "ranking" or not ranks_fields)
        return by_default or variant in self.named_variants

    def require_in_catalog(self, plugins: catalog.Plugins) -> None:
        """Finds a misspelt name before anything is measured. Outside code has only records."""
        records = map(KERNELS.read, KERNELS.find(RECORDED_OUTSIDE))
        outside = {m.variant for record in records for m in record.measurements()}
        variants = [name for name in self.named_variants if name not in outside]
        catalog.select(self.operations, self.curves, variants, plugins)


Selections = Annotated[
    dict[Annotated[str, AfterValidator(_file_name)], Selection], BeforeValidator(_as_mapping)
]


def is_compared_with_plugins(benchmark: catalog.Benchmark) -> bool:
    """Whether it runs beside a plug-in by default. Of the multiplications, only one does."""
    is_field = benchmark.ranks_fields or OPERATIONS[benchmark.operation].chained
    return benchmark.field.name == catalog.PLAIN_FIELD or not is_field


class Settings(BaseModel):
    """config/quick.yaml describes each key, and holds its default."""

    # YAML reads a GPU type such as 4090, or a folder such as 2025, as a number.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    plugins: Names
    include: Names
    operations: Names
    curves: Names
    variants: Names
    only: Names = []
    experiments: Annotated[list[Experiment], BeforeValidator(_as_list), AfterValidator(_distinct)]
    cpu_baselines: Annotated[list[Library], BeforeValidator(_as_list), AfterValidator(_distinct)]
    workloads: Annotated[list[Name], BeforeValidator(_as_list), AfterValidator(_distinct)] = []
    batches_per_sm: Annotated[Counts, Field(min_length=1)]
    search_at_per_sm: Annotated[Counts, Field(min_length=1)]
    profile_at_per_sm: Count
    chain_batch_per_sm: Count
    field_batch_per_sm: Count
    protocol_batches_per_sm: Counts = []
    msm_batches: Counts = []
    batches: Counts
    host_batch: Count
    shapes: Annotated[Shapes, Field(min_length=1)]
    msm_shapes: Shapes = []
    chain_steps: Annotated[Count, Field(lt=2**32)]
    seed: Annotated[int, _NUMBER, Field(ge=0, le=2**31)]
    noise_target: Positive
    min_samples: Count
    max_samples: Count
    seconds_per_batch: Positive
    end_to_end_samples: Count
    energy_seconds: Annotated[float, _FRACTION, Field(ge=0, le=60)]
    checked_rows: Count
    timeout_seconds: Annotated[float, _NUMBER, Field(gt=0, le=1e6)]
    profile: bool
    backend: Literal["auto", "cuda", "host"]
    gpu_types: Annotated[list[GpuType], BeforeValidator(_as_list), AfterValidator(_distinct)]
    architectures: Annotated[list[Architecture], BeforeValidator(_as_list), Field(min_length=1)]
    results: Annotated[str, Field(min_length=1)]
    plots: Selections = {}
    tables: Selections = {}

    def for_measuring(self) -> "Settings":
        """Leaves out what only changes a drawing, so that a new label or plot repeats no job."""
        plain: dict[str, object] = {"labels": {}, "caption": None, "width": None}

        def needed(named: dict[str, Selection]) -> dict[str, Selection]:
            return {n: one.model_copy(update=plain) for n, one in named.items() if n in self.only}

        return self.model_copy(update={"plots": needed(self.plots), "tables": needed(self.tables)})

    def benchmarks(self) -> list[catalog.Benchmark]:
        """The selected benchmarks. `include` narrows them, but keeps what was asked for by name.

        It also keeps every plug-in, and the variants that the plug-in is compared with.
        """
        chosen = catalog.select(self.operations, self.curves, self.variants, self.plugins)
        if self.curves or not self.include:
            return chosen
        included = [b for b in chosen if b.plugin or any(fnmatch(b.name, p) for p in self.include)]
        missed_variants = {*self.variants} - {b.variant for b in included}
        missed_operations = {*self.operations} - {b.operation for b in included}
        rest = [
            b for b in chosen if b.variant in missed_variants or b.operation in missed_operations
        ]
        on_sm2 = [b for b in rest if b.curve == "sm2"] or rest
        plugin_groups = {(b.job, b.ranks_fields) for b in chosen if b.plugin and not self.variants}
        compared = [
            b
            for b in chosen
            if (b.job, b.ranks_fields) in plugin_groups and is_compared_with_plugins(b)
        ]
        return [b for b in chosen if b in included or b in on_sm2 or b in compared]


def _read(path: Path) -> dict[str, object]:
    try:
        return config_files.read(path)
    except OSError as error:
        raise UsageError(
            f"Cannot read the configuration {path}: {error.strerror}. "
            f"Name a YAML file, or one of: {', '.join(PRESETS)}."
        ) from None


def _preset(name: object) -> dict[str, object]:
    if name not in PRESETS:
        raise unknown("preset", name if isinstance(name, str) else reprlib.repr(name), PRESETS)
    base = _BASES[str(name)]
    return (_preset(base) if base else {}) | _read(ROOT / "config" / f"{name}.yaml")


def resolve(
    keys: Mapping[str, object],
    origin: str = "the configuration",
    folder: Path = Path(),
    plugins: Iterable[Path] = (),
) -> Settings:
    """Applies `keys` on top of the preset that the key `preset` names, by default quick.

    The plug-ins that it names are relative to `folder`, and `plugins` are added to them.
    """
    given = dict(keys)
    try:
        base = _preset(given.pop("preset", "quick"))
        for key in given:
            if key not in Settings.model_fields:
                raise unknown("key", str(key), ["preset", *Settings.model_fields])
        if "batches_per_sm" in given:
            given = {"protocol_batches_per_sm": [], "msm_batches": []} | given
        if "shapes" in given:
            given.setdefault("msm_shapes", [])
        settings = Settings.model_validate(base | given)
        if settings.min_samples > settings.max_samples:
            raise UsageError("min_samples is above max_samples. Lower one or raise the other.")
        located = [folder / expand_home(name) for name in settings.plugins]
        absolute = dict.fromkeys(str(path.resolve()) for path in (*located, *plugins))
        results = str(expand_home(settings.results))
        settings = settings.model_copy(update={"plugins": [*absolute], "results": results})
        for pattern in settings.include:
            if not any(fnmatch(b.name, pattern) for b in catalog.benchmarks(settings.plugins)):
                raise UsageError(f"{pattern!r} in include matches no operation.curve.variant.")
        settings.benchmarks()
        for name in settings.plots.keys() & settings.tables.keys():
            raise UsageError(f"A plot and a table would both write {name}.csv. Rename one.")
        for selection in (settings.plots | settings.tables).values():
            selection.require_in_catalog(settings.plugins)
    except ValidationError as error:
        raise UsageError(f"In {origin}: {explain(error)}.") from None
    except UsageError as error:
        raise UsageError(f"In {origin}: {error}") from None
    return settings


def load(config: str, plugins: Iterable[Path] = ()) -> Settings:
    """`config` names a preset or a file."""
    keys = {"preset": config} if config in PRESETS else _read(Path(config))
    return resolve(keys, config, Path(config).parent, plugins)
