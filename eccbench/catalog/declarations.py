"""Reads the TOML declaration that stands beside each variant's source (docs/plugins.md)."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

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

from eccbench import user_files
from eccbench.catalog.user_curves import UserCurve
from eccbench.curves import BUILT_IN, MODULI, USER_DEFINED, Curve, limb_count
from eccbench.errors import EccbenchError, explain, unknown
from eccbench.files import MANIFEST, ROOT, SOURCE_FOLDERS
from eccbench.operations import FIELD_MULTIPLICATIONS, OPERATIONS

MAX_BYTES = 256 * user_files.KIB

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=64)]


def _identifier(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][\w:]*", text):
        hint = " Template arguments go under the key arguments" if "<" in text else ""
        raise PydanticCustomError("identifier", f"Input should be a C++ name.{hint}".rstrip("."))
    return text


def _argument(value: object) -> object:
    if type(value) is int:
        return str(value)
    return _identifier(value) if isinstance(value, str) else value


Identifier = Annotated[str, AfterValidator(_identifier)]
# A template argument is a type or an integer.
Argument = Annotated[str, BeforeValidator(_argument)]

# "rows" launches a thread for each input. "resident" launches as many blocks as the launch shape
# keeps on the card at once, and these share the inputs.
Grid = Literal["rows", "resident"]

# A variant is its paper's proposal, a baseline that the paper compares with, an ablation or
# intermediate step, or one setting of a swept parameter; or it is the suite's own tuned code.
Role = Literal["proposal", "baseline", "ablation", "sweep", "tuned"]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


def in_project(folders: Iterable[str]) -> bool:
    """Whether all these folders hold built-in kernels. A plug-in in the checkout does not count."""
    tops = {ROOT / name for name in SOURCE_FOLDERS}
    return all(
        tops & {folder, *folder.parents} and not (folder / MANIFEST).exists()
        for folder in map(Path, folders)
    )


class Attribution(_Strict):
    """Which paper a variant belongs to, and in what role. Figures select variants by these keys."""

    # Each of the project's papers is named as its folder in baselines/ is.
    paper: Name | None = None
    role: Role | None = None
    name_in_paper: str | None = None
    # Its position in a breakdown where each variant adds one technique to the one before.
    step: Annotated[int, Field(ge=1)] | None = None
    # Its value of each design parameter that the paper varies.
    parameters: dict[Name, int | str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _sweep_has_a_parameter(self) -> Self:
        if self.role == "sweep" and not self.parameters:
            raise ValueError('role = "sweep" needs parameters, such as { window_bits = 4 }')
        return self

    @property
    def attribution(self) -> "Attribution":
        """These keys alone, without the rest of a declaration."""
        return Attribution(**{key: getattr(self, key) for key in Attribution.model_fields})


class FieldVariant(Attribution):
    """A multiplication. It is benchmarked as mulmod and sqrmod, and curve code is built on it."""

    kind: Literal["field"] = "field"
    name: Name
    description: str = ""
    header: str
    include_paths: tuple[str, ...] = ()
    # This class template is instantiated with the modulus and then `arguments`.
    type: Identifier
    arguments: tuple[bool | int, ...] = ()
    derivation: str | None = None
    lanes: Annotated[int, Field(ge=1, le=512)] = 1
    block_wide: bool = False
    # Whether all threads of a warp must call its functions together, though it has one lane.
    whole_warps: bool = False
    # An element in memory takes at most this many times the bytes of a plain value.
    size_factor: Annotated[float, Field(ge=1, le=8)] = 1
    # A general variant works for any odd modulus, and the compiler does not get to see which.
    general: bool
    moduli: Annotated[tuple[str, ...], Field(min_length=1)] = BUILT_IN
    # A general variant also takes each user-defined modulus whose limbs are a multiple of this.
    limb_multiple: Annotated[int, Field(ge=1)] = 1
    # It takes only moduli that are at least this many bits shorter than their limbs.
    spare_bits: Annotated[int, Field(ge=0, le=31)] = 0
    operations: tuple[str, ...] = FIELD_MULTIPLICATIONS
    constant_time: bool = False
    fully_reduced: bool = False
    # Whether its cubins hold the placeholders of three_input_sum.cuh, if ECC_FUSE_CARRIES is 1.
    fuse_carries: bool = False

    @model_validator(mode="after")
    def _lanes_fit_a_warp(self) -> Self:
        if 32 % self.lanes and not self.block_wide:
            raise ValueError("lanes must be 1, 2, 4, 8, 16 or 32, unless block_wide is true")
        return self

    @property
    def is_ours(self) -> bool:
        return in_project(self.include_paths)

    def _has_room(self, modulus: str) -> bool:
        return -MODULI[modulus].bit_length() % 32 >= self.spare_bits

    def works_with(self, modulus: str) -> bool:
        """Whether it is general and this modulus has a size that it allows."""
        whole = limb_count(modulus) % self.limb_multiple == 0
        return self.general and whole and self._has_room(modulus)

    def takes(self, modulus: str) -> bool:
        if modulus in self.moduli:
            return modulus not in MODULI or self._has_room(modulus)
        return (modulus in USER_DEFINED or modulus not in BUILT_IN) and self.works_with(modulus)


class Table(_Strict):
    """A precomputed table. It is built once per curve, by one instance for each entry."""

    function: Identifier
    # These follow the curve among the function's template arguments.
    arguments: tuple[Argument, ...] = ()
    # By default, the table has one entry for each bit of the order.
    entries: Annotated[int, Field(ge=1, le=2**30)] | None = None
    entry_type: str
    elements_per_entry: Annotated[int, Field(ge=1)]


class Stage(_Strict):
    """A function on the CPU. It gets a copy of each buffer that it reads or writes, in order."""

    function: Identifier
    reads: tuple[Identifier, ...]
    writes: tuple[Identifier, ...]


class OnCpu(_Strict):
    """The CPU stages before and after the launch, which are part of the timed region."""

    # The first is compiled, and may include the others by name.
    sources: Annotated[tuple[str, ...], Field(min_length=1)]
    before: Stage | None = None
    after: Stage | None = None


class Kernel(_Strict):
    header: str
    include_paths: tuple[str, ...] = ()
    function: Identifier
    # These follow the field or curve among the function's template arguments.
    arguments: tuple[Argument, ...] = ()
    derivation: str | None = None
    # These follow the curve among the arguments of the derivation's derive().
    derivation_arguments: tuple[bool | int, ...] = ()
    # Whether the derivation spreads an instance over several lanes, though its field has one.
    block_wide: bool = False
    grid: Grid = "rows"
    scratch: tuple[Identifier, ...] = ()
    # Each scratch array has this many field elements for each input.
    scratch_elements: Annotated[int, Field(ge=1)] = 1
    persist: Identifier | None = None
    table: Table | None = None
    cpu: OnCpu | None = None
    # This Python file adds further kernels and buffers around this one, and schedules them all.
    pipeline: str | None = None
    # This limits the batch size per SM of a kernel that is too slow for larger sizes.
    most_rows_per_sm: Annotated[int, Field(ge=1)] | None = None
    # These curves, each with its field variant, are added for this operation alone.
    fields: dict[str, str] = {}
    # On these curves it is also built on each field variant F, as the variant NAME-F.
    on_every_field: tuple[str, ...] = ()

    @property
    def is_ours(self) -> bool:
        return in_project(self.include_paths)

    @model_validator(mode="after")
    def _scratch_is_consistent(self) -> Self:
        if len({*self.scratch}) < len(self.scratch):
            raise ValueError("scratch repeats a name")
        if self.persist not in (None, *self.scratch):
            raise ValueError("persist must be one of scratch")
        return self


class CurveVariant(Attribution):
    """Batch operations, as templates over a field."""

    kind: Literal["curve"]
    name: Name
    description: str = ""
    constant_time: bool = False
    # These name the field variant for each curve, and for all user-defined curves and primes.
    fields: dict[str, str] = {}
    own_curves_field: str | None = None
    operations: Annotated[dict[str, Kernel], Field(min_length=1)]


Declaration = FieldVariant | CurveVariant


class Manifest(NamedTuple):
    variants: list[Declaration]
    curves: dict[str, Curve | int]


class _Curves(_Strict):
    curves: dict[Name, UserCurve]


def _located(name: str, folder: Path) -> Path:
    """A file beside the declaration, or else one of the project, such as ecops/msm/pipeline.py."""
    is_ours = name.partition("/")[0] in SOURCE_FOLDERS and not (folder / name).exists()
    return (ROOT if is_ours and (ROOT / name).is_file() else folder) / name


def _resolve_paths(declared: FieldVariant | Kernel, folder: Path) -> dict[str, object]:
    """Resolves a declaration's paths. The header is relative to the project or to the plug-in."""
    if declared.derivation is not None and not _located(declared.derivation, folder).is_file():
        raise EccbenchError(f"The derivation {folder / declared.derivation} does not exist.")
    includes = [
        (folder / user_files.expand_home(name)).resolve() for name in declared.include_paths
    ]
    for path in includes:
        if not path.is_dir():
            raise EccbenchError(f"The include path {path} is not a folder.")
    if not (path := _located(declared.header, folder)).is_file():
        raise EccbenchError(f"The header {path} does not exist.")
    return {
        "header": str(path.relative_to(ROOT)) if path.is_relative_to(ROOT) else declared.header,
        "include_paths": tuple(map(str, [folder, *includes])),
        "derivation": declared.derivation and str(_located(declared.derivation, folder)),
    }


def _resolve_cpu_sources(name: str, kernel: Kernel, folder: Path) -> OnCpu | None:
    if not (cpu := kernel.cpu):
        return None
    operation = OPERATIONS[name]
    buffers = [
        *(f"in_{c}" for c in operation.inputs),
        *(f"out_{c}" for c in operation.result.columns),
    ]
    for stage in filter(None, [cpu.before, cpu.after]):
        for buffer in {*stage.reads, *stage.writes} - {*buffers, *kernel.scratch}:
            raise unknown("buffer", buffer, [*buffers, *kernel.scratch])
    paths = [folder / source for source in cpu.sources]
    for path in paths:
        if not path.is_file():
            raise EccbenchError(f"The source {path} does not exist.")
    return cpu.model_copy(update={"sources": tuple(map(str, paths))})


def _resolve_pipeline(name: str, kernel: Kernel, folder: Path) -> str | None:
    if kernel.pipeline is None:
        return None
    if not OPERATIONS[name].sums_rows:
        raise EccbenchError(f"{name} cannot have a pipeline. Only msm can.")
    if not (path := _located(kernel.pipeline, folder)).is_file():
        raise EccbenchError(f"The pipeline {path} does not exist.")
    return str(path)


def _require_known(keys: dict[str, Any], kind: type[BaseModel], *others: str) -> None:
    for key in keys.keys() - kind.model_fields.keys():
        raise unknown("key", key, [*kind.model_fields, *others])


def _field_variant(keys: dict[str, Any], folder: Path) -> FieldVariant:
    _require_known(keys, FieldVariant, "variants", "curves")
    variant = FieldVariant.model_validate(keys)
    return variant.model_copy(update=_resolve_paths(variant, folder))


def _kernels(keys: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The operations that are TOML tables. pydantic reports the error in any other."""
    found = keys.get("operations")
    tables = found.items() if isinstance(found, dict) else ()
    kernels = {name: kernel for name, kernel in tables if isinstance(kernel, dict)}
    for name, kernel in kernels.items():
        if name not in OPERATIONS:
            raise unknown("operation", name, OPERATIONS)
        _require_known(kernel, Kernel)
    return kernels


def _curve_variant(shared: dict[str, Any], entry: dict[str, Any], folder: Path) -> CurveVariant:
    """Merges shared keys with a variant's. An operation that both name gets the keys of both."""
    _require_known(keys := shared | entry, CurveVariant, "variants", "curves")
    common = _kernels(shared)
    if entry and "operations" not in entry:
        raise EccbenchError("It names no operation. Add one, as [variants.operations.NAME].")
    if merged := {name: common.get(name, {}) | kernel for name, kernel in _kernels(entry).items()}:
        keys["operations"] = entry["operations"] | merged
    variant = CurveVariant.model_validate(keys)
    operations = {
        name: kernel.model_copy(
            update=_resolve_paths(kernel, folder)
            | {"cpu": _resolve_cpu_sources(name, kernel, folder)}
            | {"pipeline": _resolve_pipeline(name, kernel, folder)}
        )
        for name, kernel in variant.operations.items()
    }
    for name, operation in OPERATIONS.items():
        if operation.kernels_from in operations:
            operations.setdefault(name, operations[operation.kernels_from])
    return variant.model_copy(update={"operations": operations})


def _numbered_curve_variant(
    shared: dict[str, Any], entry: dict[str, Any], folder: Path, number: int
) -> CurveVariant:
    try:
        return _curve_variant(shared, entry, folder)
    except (ValidationError, EccbenchError) as error:
        cause = f"{explain(error)}." if isinstance(error, ValidationError) else error
        raise EccbenchError(f"variant {entry.get('name', number)}: {cause}") from None


def _variants(keys: dict[str, Any], folder: Path) -> list[Declaration]:
    variants = keys.pop("variants", [{}])
    if not isinstance(variants, list) or not all(isinstance(entry, dict) for entry in variants):
        raise EccbenchError("Each of several variants goes under a [[variants]] of its own.")
    if any(
        "curves" in entry or entry.get("kind") == "curve" != keys.get("kind") for entry in variants
    ):
        raise EccbenchError('Curves and kind = "curve" go above the first [[variants]].')
    if keys.get("kind") == "curve":
        if variants in ([], [{}]):
            return [_curve_variant(keys, {}, folder)]
        return [
            _numbered_curve_variant(keys, entry, folder, n) for n, entry in enumerate(variants, 1)
        ]
    if isinstance(keys.get("operations"), dict):
        raise EccbenchError('A manifest of whole operations begins with kind = "curve".')
    return [_field_variant(keys | entry, folder) for entry in variants]


def _manifest(keys: dict[str, Any], folder: Path) -> Manifest:
    curves = {}
    for name, user_curve in _Curves(curves=keys.pop("curves", {})).curves.items():
        try:
            curves[name] = user_curve.checked()
        except EccbenchError as error:
            raise EccbenchError(f"curves.{name}: {error}") from None
    return Manifest(_variants(keys, folder) if keys or not curves else [], curves)


def read(path: Path) -> Manifest:
    """Paths in the file are relative to it. Its [[variants]] share the keys above them."""
    keys = user_files.read_toml(path, MAX_BYTES)
    try:
        return _manifest(keys, path.parent)
    except ValidationError as error:
        raise EccbenchError(f"{path}: {explain(error)}.") from None
    except (EccbenchError, ValueError) as error:
        raise EccbenchError(f"{path}: {error}") from None
