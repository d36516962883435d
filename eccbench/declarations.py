"""The TOML file that stands beside each variant's source (docs/architecture.md)."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from eccbench.errors import EccbenchError, explain

Name = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]*$")]
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z_][\w:]*$")]

# "rows": a thread per row. "resident": as many blocks as the launch shape keeps on the card at
# once, which share the rows.
Grid = Literal["rows", "resident"]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class FieldVariant(_Strict):
    """A multiplication. It is benchmarked as mulmod and sqrmod, and curve code is built on it."""

    kind: Literal["field"]
    name: Name
    description: str
    header: str
    type: Identifier
    # "any" hides the modulus from the compiler. A list makes it a compile-time constant.
    moduli: Literal["any"] | tuple[str, ...]
    constant_time: bool
    fully_reduced: bool


class Table(_Strict):
    """Built once per curve, by one thread for each bit of the order."""

    function: Identifier
    entry_type: str
    elements_per_entry: int


class Kernel(_Strict):
    header: str
    function: Identifier
    grid: Grid = "rows"
    scratch: tuple[Identifier, ...] = ()
    persist: Identifier | None = None
    table: Table | None = None
    # Further curves for this operation alone, each with its field variant.
    fields: dict[str, str] = {}


class CurveVariant(_Strict):
    """Batch operations, as templates over a field."""

    kind: Literal["curve"]
    name: Name
    description: str
    constant_time: bool
    fields: dict[str, str]
    operations: dict[str, Kernel]


Declaration = FieldVariant | CurveVariant
_ADAPTER: TypeAdapter[Declaration] = TypeAdapter(
    Annotated[Declaration, Field(discriminator="kind")]
)


def read(path: Path) -> Declaration:
    try:
        return _ADAPTER.validate_python(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        raise EccbenchError(f"{path}: {explain(error)}") from None
    except ValueError as error:
        raise EccbenchError(f"{path} is not TOML in UTF-8: {error}") from None
