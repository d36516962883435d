"""What to measure and how: the keys of config/*.yaml, checked before anything runs."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
)
from pydantic_core import PydanticCustomError

from eccbench import catalog
from eccbench.cpu_records import Library
from eccbench.errors import UsageError, explain, unknown
from eccbench.files import ROOT
from eccbench.lab_records import Experiment
from eccbench.operations import OPERATIONS
from eccbench.plan import Shape
from eccbench.workloads import Name

# Each names only the keys that it changes in its base.
_BASES = {
    "quick": None,
    "paper": "quick",
    "full": "paper",
    **dict.fromkeys(["tuned", "bn254", "dong", "rns", "guess", "eagl", "apps"], "quick"),
}
PRESETS = tuple(_BASES)


def _as_list(value: object) -> object:
    """`curves: sm2` is `curves: [sm2]`, and a key with nothing after it is an empty list."""
    return [] if value is None else [value] if isinstance(value, str | int) else value


def _no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise PydanticCustomError("number", "Input should be a number, not yes or no")
    return value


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


Count = Annotated[int, BeforeValidator(_no_boolean), Field(ge=1)]
Positive = Annotated[float, BeforeValidator(_no_boolean), Field(gt=0, le=1e6)]
Architecture = Annotated[str, Field(pattern=r"^sm_\d+$")]
# YAML reads a type such as 4090 as a number.
GpuType = Annotated[str, Field(coerce_numbers_to_str=True), AfterValidator(_gpu_type)]
Names = Annotated[list[str], BeforeValidator(_as_list), AfterValidator(_distinct)]
Counts = Annotated[list[Count], BeforeValidator(_as_list), AfterValidator(_distinct)]


def checks_plugins(rival: catalog.Benchmark) -> bool:
    is_field = rival.ranks_fields or OPERATIONS[rival.operation].chained
    return rival.field.name == catalog.PLAIN_FIELD or not is_field


class Settings(BaseModel):
    """config/quick.yaml describes each key, and holds its default."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    plugins: Names
    include: Names
    operations: Names
    curves: Names
    variants: Names
    experiments: Annotated[list[Experiment], BeforeValidator(_as_list), AfterValidator(_distinct)]
    cpu_baselines: Annotated[list[Library], BeforeValidator(_as_list), AfterValidator(_distinct)]
    workloads: Annotated[list[Name], BeforeValidator(_as_list), AfterValidator(_distinct)] = []
    batches_per_sm: Annotated[Counts, Field(min_length=1)]
    search_at_per_sm: Annotated[Counts, Field(min_length=1)]
    profile_at_per_sm: Count
    chain_batch_per_sm: Count
    field_batch_per_sm: Count
    protocol_batches_per_sm: Counts = []
    batches: Counts
    host_batch: Count
    shapes: Annotated[
        list[Shape], Field(min_length=1), AfterValidator(_distinct), AfterValidator(_shapes)
    ]
    chain_steps: Annotated[Count, Field(lt=2**32)]
    seed: Annotated[int, BeforeValidator(_no_boolean), Field(ge=0, le=2**31)]
    noise_target: Positive
    min_samples: Count
    max_samples: Count
    seconds_per_batch: Positive
    end_to_end_samples: Count
    energy_seconds: Annotated[float, BeforeValidator(_no_boolean), Field(ge=0, le=60)]
    checked_rows: Count
    timeout_seconds: Positive
    profile: bool
    backend: Literal["auto", "cuda", "host"]
    gpu_types: Annotated[list[GpuType], BeforeValidator(_as_list), AfterValidator(_distinct)]
    architectures: Annotated[list[Architecture], BeforeValidator(_as_list), Field(min_length=1)]
    results: Annotated[str, Field(min_length=1)]

    def benchmarks(self) -> list[catalog.Benchmark]:
        """`include` narrows the choice, but never drops a curve or variant asked for by name.

        Nor does it drop a plug-in, or the rival that checks it.
        """
        chosen = catalog.select(self.operations, self.curves, self.variants, self.plugins)
        if self.curves or not self.include:
            return chosen
        usual = [b for b in chosen if b.plugin or any(fnmatch(b.name, p) for p in self.include)]
        missed_variants = {*self.variants} - {b.variant for b in usual}
        missed_operations = {*self.operations} - {b.operation for b in usual}
        rest = [
            b for b in chosen if b.variant in missed_variants or b.operation in missed_operations
        ]
        on_sm2 = [b for b in rest if b.curve == "sm2"] or rest
        parts = {(b.job, b.ranks_fields) for b in chosen if b.plugin and not self.variants}
        rivals = [b for b in chosen if (b.job, b.ranks_fields) in parts and checks_plugins(b)]
        return [b for b in chosen if b in usual or b in on_sm2 or b in rivals]


class _Loader(yaml.SafeLoader):
    """PyYAML would keep the last of two equal keys and say nothing."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats {key.value!r}")
        return mapping


def _read(path: Path) -> dict[str, object]:
    try:
        with path.open("rb") as stream:
            document = yaml.load(stream, _Loader)
    except OSError as error:
        raise UsageError(
            f"Cannot read the configuration {path}: {error.strerror}. "
            f"Name a YAML file, or one of: {', '.join(PRESETS)}."
        ) from None
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict | None):
        raise UsageError(f"{path} must hold lines of the form `key: value`, as quick.yaml does.")
    return document or {}


def _preset(name: object) -> dict[str, object]:
    if name not in PRESETS:
        raise unknown("preset", str(name), PRESETS)
    base = _BASES[str(name)]
    return (_preset(base) if base else {}) | _read(ROOT / "config" / f"{name}.yaml")


def resolve(
    keys: Mapping[str, object],
    origin: str = "the configuration",
    folder: Path = Path(),
    plugins: Iterable[Path] = (),
) -> Settings:
    """`keys` laid over the preset that its `preset` key names, which by default is quick.

    The plug-ins that it names are relative to `folder`, and `plugins` are added to them.
    """
    own = dict(keys)
    try:
        base = _preset(own.pop("preset", "quick"))
        for key in own:
            if key not in Settings.model_fields:
                raise unknown("key", str(key), ["preset", *Settings.model_fields])
        if "batches_per_sm" in own:
            own.setdefault("protocol_batches_per_sm", [])
        settings = Settings.model_validate(base | own)
        if settings.min_samples > settings.max_samples:
            raise UsageError("min_samples is above max_samples. Lower one or raise the other.")
        located = [folder / Path(name).expanduser() for name in settings.plugins]
        absolute = dict.fromkeys(str(path.resolve()) for path in (*located, *plugins))
        settings = settings.model_copy(update={"plugins": [*absolute]})
        for pattern in settings.include:
            if not any(fnmatch(b.name, pattern) for b in catalog.benchmarks(settings.plugins)):
                raise UsageError(f"{pattern!r} in include matches no operation.curve.variant.")
        settings.benchmarks()
    except ValidationError as error:
        raise UsageError(f"In {origin}: {explain(error)}.") from None
    except UsageError as error:
        raise UsageError(f"In {origin}: {error}") from None
    return settings


def load(config: str, plugins: Iterable[Path] = ()) -> Settings:
    """`config` names a preset or a file."""
    keys = {"preset": config} if config in PRESETS else _read(Path(config))
    return resolve(keys, config, Path(config).parent, plugins)
