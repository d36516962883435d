"""Runs the Python file in which a field variant derives constants of its own from the modulus."""

import runpy
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from eccbench.curves import MODULI
from eccbench.declarations import FieldVariant


@dataclass(frozen=True)
class Derived:
    """What `derive(p, *arguments)` returns."""

    # Defined before the header is included. They are sizes: the compiler must not learn p.
    macros: Mapping[str, int] = field(default_factory=dict)
    # The contents of __constant__ or __device__ variables that the header declares.
    symbols: Mapping[str, bytes] = field(default_factory=dict)
    # Where the number of lanes depends on the modulus.
    lanes: int | None = None
    # Why there are no constants. Building the variant then fails with this cause.
    error: str | None = None


@cache
def derived(variant: FieldVariant, curve: str) -> Derived:
    if variant.derivation is None:
        return Derived()
    try:
        result = runpy.run_path(variant.derivation)["derive"](MODULI[curve], *variant.arguments)
    except (Exception, SystemExit) as error:
        return Derived(error=f"derive() in {variant.derivation} failed: {error!r}")
    if not isinstance(result, Derived):
        return Derived(error=f"derive() in {variant.derivation} must return a Derived.")
    return result
