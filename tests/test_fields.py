"""Addition, subtraction, selection and the zero test of every field, on unreduced values too."""

import itertools
import math
import runpy

import pytest
from support import field_probe

from eccbench import catalog
from eccbench.curves import MODULI, limb_count
from eccbench.files import ROOT
from eccbench.program import Program
from eccbench.random_rows import random_rows

FIELDS = catalog.select(["mulmod"])


def operands(curve):
    """Pairs whose sum, in the form that a variant keeps, is p, just above it, or just below R."""
    p, r = MODULI[curve], 1 << 32 * limb_count(curve)
    values = [0, 1, 2, p - 1, p - 2, (r - p) % p, (r - p - 1) % p, (r - p + 1) % p, 2**64 - 1]
    forms = (1, pow(r, -1, p), pow(2, -260, p))
    pairs = itertools.product(forms, values, values)
    return [(a * form % p, b * form % p) for form, a, b in pairs] + random_rows("mulmod", curve, 20)


def answers(a, b, p):
    total = a + b
    many = (total - b) * 2**24 + b
    return [v % p for v in (2 * total, -total, total * (a - b), total**2, many, total % p == 0)]


@pytest.mark.parametrize("entry", FIELDS, ids=lambda b: f"{b.variant}.{b.curve}")
def test_the_rest_of_the_interface(backend, entry):
    plan, pairs = field_probe(entry), operands(entry.curve)
    got = Program(backend, plan).evaluate([pair for pair in pairs for _ in range(6)])
    assert got == [(value,) for pair in pairs for value in answers(*pair, MODULI[entry.curve])]


def test_every_general_variant_is_offered_on_four_moduli():
    for name in {entry.variant for entry in FIELDS if entry.field.general}:
        offered = {entry.curve for entry in FIELDS if entry.variant == name}
        assert offered >= {"sm2", "sm2-n", "p256", "bn254"}


@pytest.mark.parametrize("p", [*MODULI.values(), 3 * 5 * 17 * 257 * (2**127 - 1)])
@pytest.mark.parametrize("bits", [16, 32])
def test_rns_bases_are_coprime_and_large_enough(p, bits):
    first, second = runpy.run_path(ROOT / "mulmod_variants" / "rns.py")["bases"](p, bits)
    assert math.lcm(p, *first, *second) == math.prod([p, *first, *second])
    assert math.prod(second) > math.prod(first) > (9 * (len(first) + 2)) ** 2 * p
    # Kawamura's estimate of alpha must be off by less than a half.
    assert sum(2**bits - m + 2 ** (bits - 16) for m in second) < 2 ** (bits - 1)
    if (p, bits) == (MODULI["p224"], 16):
        assert len(first) == 15  # as in the paper
