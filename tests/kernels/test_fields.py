"""Addition, subtraction, selection and the zero test of every field, on unreduced values too."""

import math
import runpy

import pytest

from eccbench import catalog
from eccbench.curves import MODULI
from eccbench.files import ROOT
from eccbench.measure.field_check import require_interface

FIELDS = catalog.select(["mulmod"])


@pytest.mark.parametrize("entry", FIELDS, ids=lambda b: f"{b.variant}.{b.curve}")
def test_the_rest_of_the_interface(backend, entry):
    require_interface(backend, entry)


def test_every_general_variant_is_offered_on_four_moduli():
    four = {"sm2", "sm2-n", "p256", "bn254"}
    for name in {entry.variant for entry in FIELDS if entry.field.general}:
        offered = {entry.curve for entry in FIELDS if entry.variant == name}
        # Of these, only BN254 has the spare bit that `tensor` needs.
        assert offered & four == ({"bn254"} if name == "tensor" else four)


@pytest.mark.parametrize("p", [*MODULI.values(), 3 * 5 * 17 * 257 * (2**127 - 1)])
@pytest.mark.parametrize("bits", [16, 32])
def test_rns_bases_are_coprime_and_large_enough(p, bits):
    first, second = runpy.run_path(ROOT / "mulmod_variants/rns/constants.py")["bases"](p, bits)
    assert math.lcm(p, *first, *second) == math.prod([p, *first, *second])
    assert math.prod(second) > math.prod(first) > (9 * (len(first) + 2)) ** 2 * p
    # Kawamura's estimate of alpha must be off by less than a half.
    assert sum(2**bits - m + 2 ** (bits - 16) for m in second) < 2 ** (bits - 1)
    if (p, bits) == (MODULI["p224"], 16):
        assert len(first) == 15  # as in the paper
