"""The TOML file that stands beside each variant's source (docs/variants.md)."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from eccbench.curves import MODULI
from eccbench.errors import EccbenchError, explain, unknown
from eccbench.files import ROOT

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=64)]
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z_][\w:]*$")]

# "rows": a thread per row. "resident": as many blocks as the launch shape keeps on the card at
# once, which share the rows.
Grid = Literal["rows", "resident"]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class FieldVariant(_Strict):
    """A multiplication. It is benchmarked as mulmod and sqrmod, and curve code is built on it."""

    kind: Literal["field"] = "field"
    name: Name
    description: str = ""
    header: str
    include_paths: tuple[str, ...] = ()
    # A template, whose parameters are the modulus and then these arguments.
    type: Identifier
    arguments: tuple[bool | int, ...] = ()
    derivation: str | None = None
    lanes: Annotated[int, Field(ge=1, le=512)] = 1
    block_wide: bool = False
    # A general variant works for any odd modulus, and the compiler does not get to see which.
    general: bool
    moduli: Annotated[tuple[str, ...], Field(min_length=1)] = tuple(MODULI)
    operations: tuple[str, ...] = ("mulmod", "sqrmod")
    constant_time: bool = False
    fully_reduced: bool = False

    @model_validator(mode="after")
    def _lanes_fit_a_warp(self) -> Self:
        if 32 % self.lanes and not self.block_wide:
            raise ValueError("lanes must be 1, 2, 4, 8, 16 or 32, unless block_wide is true")
        return self


class Table(_Strict):
    """Built once per curve, by one thread for each bit of the order."""

    function: Identifier
    entry_type: str
    elements_per_entry: int


class Kernel(_Strict):
    header: str
    function: Identifier
    # Types that follow the field or curve among the function's template arguments.
    arguments: tuple[Identifier, ...] = ()
    grid: Grid = "rows"
    scratch: tuple[Identifier, ...] = ()
    persist: Identifier | None = None
    table: Table | None = None
    # Further curves for this operation alone, each with its field variant.
    fields: dict[str, str] = {}
    # Curves on which it is also built on each field variant F, as the variant NAME-F.
    on_every_field: tuple[str, ...] = ()


class CurveVariant(_Strict):
    """Batch operations, as templates over a field."""

    kind: Literal["curve"]
    name: Name
    description: str
    constant_time: bool
    fields: dict[str, str]
    operations: dict[str, Kernel]


Declaration = FieldVariant | CurveVariant


def _header(name: str, folder: Path) -> str:
    """As an #include finds it: from the top of the project, or from a plug-in's folder."""
    path = folder / name
    if not path.is_file():
        raise EccbenchError(f"The header {path} does not exist.")
    return str(path.relative_to(ROOT)) if path.is_relative_to(ROOT) else name


def _field_variant(keys: dict[str, Any], folder: Path) -> FieldVariant:
    for key in keys.keys() - FieldVariant.model_fields.keys():
        raise unknown("key", key, [*FieldVariant.model_fields, "variants"])
    variant = FieldVariant.model_validate(keys)
    includes = [(folder / Path(name).expanduser()).resolve() for name in variant.include_paths]
    for path in includes:
        if not path.is_dir():
            raise EccbenchError(f"The include path {path} is not a folder.")
    if variant.derivation is not None and not (folder / variant.derivation).is_file():
        raise EccbenchError(f"The derivation {folder / variant.derivation} does not exist.")
    located = {
        "header": _header(variant.header, folder),
        "include_paths": tuple(map(str, [folder, *includes])),
        "derivation": variant.derivation and str(folder / variant.derivation),
    }
    return variant.model_copy(update=located)


def _declarations(keys: dict[str, Any], folder: Path) -> list[Declaration]:
    if keys.get("kind") != "curve":
        variants = keys.pop("variants", [{}])
        if not isinstance(variants, list) or not all(isinstance(own, dict) for own in variants):
            raise EccbenchError("Each of several variants goes under a [[variants]] of its own.")
        return [_field_variant(keys | own, folder) for own in variants]
    variant = CurveVariant.model_validate(keys)
    operations = {
        name: kernel.model_copy(update={"header": _header(kernel.header, folder)})
        for name, kernel in variant.operations.items()
    }
    return [variant.model_copy(update={"operations": operations})]


def read(path: Path) -> list[Declaration]:
    """Paths in the file are relative to it. Its [[variants]] share the keys above them."""
    try:
        return _declarations(tomllib.loads(path.read_text(encoding="utf-8-sig")), path.parent)
    except ValidationError as error:
        raise EccbenchError(f"{path}: {explain(error)}.") from None
    except ValueError as error:
        raise EccbenchError(f"{path} is not TOML in UTF-8: {error}.") from None
    except EccbenchError as error:
        raise EccbenchError(f"{path}: {error}") from None
