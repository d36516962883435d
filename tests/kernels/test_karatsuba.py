"""Karatsuba's product, at the edges of its carries."""

import itertools
import random

import pytest

from eccbench import catalog, curves
from eccbench.backends.program import Program
from eccbench.build.plan import Shape, make_plan
from eccbench.catalog.declarations import Kernel


@pytest.mark.parametrize("name", ["bn254", "bls12-381"])
def test_halves_whose_sums_do_and_do_not_carry(backend, name):
    half, rng = 1 << 16 * curves.limb_count(name), random.Random(1)
    values = [
        high * half + low
        for high in (0, 1, 2**32, half // 2 - 1, rng.randrange(half // 2))
        for low in (0, 1, half - 1, half - 1 - high, -high % half, rng.randrange(half))
    ]
    kernel = Kernel(header="tests/kernels/probes/karatsuba.cuh", function="wide_product")
    columns = {"inputs": ["a", "b"], "outputs": ["low", "high"]}
    field = catalog.field_variant("tuned-karatsuba", name)
    plan = make_plan(name, field, kernel, on_points=False, scalars=("rows",), **columns)
    rows = [*itertools.product(values, repeat=2)]
    # Without a spare bit, the middle term can need one more limb.
    top = half**2 >> 32
    rows += [((t + 1) * top - 1, (2**32 - t + 1) * top - 1) for t in (1, 2**31, 2**32 - 1)]
    results = Program(backend, plan, Shape(64, 1)).evaluate(rows)
    assert [low + high * half**2 for low, high in results] == [a * b for a, b in rows]
