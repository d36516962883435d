"""Where the tuned kernels' reasoning could fail: exceptional additions, and rare carries."""

import itertools
from dataclasses import replace

import pytest

from eccbench import catalog
from eccbench.backends.program import Program
from eccbench.build.plan import make_plan, plan_of
from eccbench.catalog.declarations import Kernel
from eccbench.curves import CURVES, MODULI, Curve
from eccbench.operations import expected
from eccbench.reference import weierstrass

NAMES = ["sm2", "p256", "secp256k1"]
# The window widths in constant time and in variable time.
WIDTHS = {"fixed-base": (8, 16), "variable-base": (4, 5)}
GENERAL_WIDTHS = {"fixed-base": 5, "variable-base": 4}
# Bits 4, 5 and 8 of n are set, so some scalar's last addition is of equal points at each width.
TINY = {
    -3: Curve(p=8589934891, a=-3, b=5, n=38903, generator=(7639693840, 4282538638)),
    0: Curve(p=8589935479, a=0, b=6, n=37813, generator=(2457587464, 7507243042)),
}


@pytest.mark.parametrize(
    ("operation", "kernel_of", "variant", "a"),
    [
        ("fixed-base", "sm2", "tuned", -3),
        *itertools.product(["variable-base"], ["sm2"], ["tuned", "tuned-vartime"], TINY),
        ("fixed-base", "p192", "tuned", 0),
        *itertools.product(["variable-base"], ["p192"], ["tuned"], TINY),
    ],
)
def test_every_scalar_of_a_tiny_group(backend, monkeypatch, operation, kernel_of, variant, a):
    curve, name = TINY[a], f"tiny{a}"
    # Two limbs are fewer than any real field has, and leave a generated parameter unused.
    monkeypatch.delenv("ECCBENCH_WERROR", raising=False)
    monkeypatch.setitem(CURVES, name, curve)
    monkeypatch.setitem(MODULI, name, curve.p)
    entry = catalog.find(operation, kernel_of, variant)
    plan = plan_of(replace(entry, curve=name, field=catalog.field_variant("sos", "sm2")))
    multiples = itertools.accumulate(
        [curve.generator] * (curve.n - 1),
        lambda total, point: weierstrass.add(curve, total, point),
        initial=weierstrass.INFINITY,
    )
    base = curve.generator * (operation == "variable-base")
    assert Program(backend, plan).evaluate([(k, *base) for k in range(curve.n)]) == [*multiples]


def hard_scalars(n, width):
    """Returns scalars whose last addition may be of equal points, or whose digits are extreme."""
    lowest = n % (2 << width) - (1 << width)
    every = sum(1 << i for i in range(0, n.bit_length(), width))
    ones = (1 << width) - 1
    patterns = [every * digit for digit in (1, ones, 1 << width - 1, ones >> 1)]
    return [
        sign * m % n
        for m in (2 * lowest, *patterns, *(2 * p + 1 for p in patterns))
        for sign in (1, -1)
    ]


@pytest.mark.parametrize(
    "entry",
    catalog.select(WIDTHS, (), ["tuned", "tuned-iadd3", "tuned-tensor", "tuned-vartime"]),
    ids=lambda b: b.name,
)
def test_scalars_that_are_hard_for_a_width(backend, entry):
    curve, width = CURVES[entry.curve], WIDTHS[entry.operation][not entry.constant_time]
    if entry.field.general:
        width = GENERAL_WIDTHS[entry.operation]
    base = curve.generator * (entry.operation == "variable-base")
    rows = [(k, *base) for k in hard_scalars(curve.n, width)]
    want = [expected(entry.operation, entry.curve, row) for row in rows]
    assert Program(backend, plan_of(entry)).evaluate(rows) == want


@pytest.mark.parametrize(
    ("field", "name"),
    [*itertools.product(["tuned"], NAMES), *itertools.product(["tuned-iadd3"], NAMES[:2])],
)
def test_sums_and_inverses_of_values_that_are_not_reduced(backend, field, name):
    p, r = MODULI[name], 1 if name == "secp256k1" else 2**256
    outputs = ["two", "three", "less", "much_less", "half", "cross", "less_square", "inverse"]
    columns = {"scalars": ("rows",), "inputs": ["a", "b"], "outputs": outputs}
    kernel = Kernel(header="tests/kernels/probes/sums.cuh", function="probe")
    plan = make_plan(name, catalog.field_variant(field, name), kernel, on_points=False, **columns)
    places = [*(step * i for step in (1 << 224, 2**256 - p) for i in range(-3, 4)), 2**255, p // 3]
    values = {(place + offset) % 2**256 for place in places for offset in (-2, -1, 0, 1)}
    rows = [*itertools.product(sorted(values), repeat=2)]
    for (a, b), (*sums, inverse) in zip(rows, Program(backend, plan).evaluate(rows), strict=True):
        right = [a + b, a + 2 * b, a - b, a - 3 * b, a * pow(2, -1, p)]
        right += [(a - b) * factor * pow(r, -2, p) for factor in (a, b)]
        assert [value % p for value in sums] == [value % p for value in right]
        assert inverse == (a % p and pow(a, -1, p))
