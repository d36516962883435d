"""Where the tuned kernels' reasoning could fail: exceptional additions, and rare carries."""

import itertools
from dataclasses import replace

import pytest

from eccbench import catalog
from eccbench.backends.program import Program
from eccbench.build.plan import make_plan, plan_of
from eccbench.catalog.declarations import Kernel
from eccbench.curves import CURVES, MODULI, Curve, limb_count
from eccbench.operations import expected
from eccbench.reference import schemes, weierstrass

MONTGOMERY = ["sm2", "p256"]
WEAK_FIELDS = [
    *itertools.product(["tuned"], [*MONTGOMERY, "secp256k1", "p384", "p521"]),
    *itertools.product(["tuned-iadd3"], MONTGOMERY),
]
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


def probe(backend, field, name, function, outputs):
    columns = {"scalars": ("rows",), "inputs": ["a", "b"], "outputs": [*map(str, range(outputs))]}
    kernel = Kernel(header="tests/kernels/probes/sums.cuh", function=function)
    variant = catalog.field_variant(field, name)
    return Program(backend, make_plan(name, variant, kernel, on_points=False, **columns))


def near_wrapping(name, reach):
    """Returns values within `reach` corrections, or as many units of the top limb, of 0 and R."""
    p, limit = MODULI[name], 1 << 32 * limb_count(name)
    places = [step * i for step in (limit >> 32, limit % p) for i in range(-reach, reach + 1)]
    places += [limit // 2, p // 3, p]
    return sorted({(place + offset) % limit for place in places for offset in (-2, -1, 0, 1)})


@pytest.mark.parametrize(("field", "name"), WEAK_FIELDS)
def test_sums_and_inverses_of_values_that_are_not_reduced(backend, field, name):
    p = MODULI[name]
    scale, half = pow(2, -256, p) if name in MONTGOMERY else 1, pow(2, -1, p)
    rows = [*itertools.product(near_wrapping(name, 3), repeat=2)]
    results = probe(backend, field, name, "probe", 12).evaluate(rows)
    for (a, b), (*sums, inverse) in zip(rows, results, strict=True):
        ab, bb = a * b * scale, b * b * scale
        right = [a + b, a + 2 * b, a - b, a - 3 * b, a * half]
        right += [(a - b) * factor * scale**2 for factor in (a, b)]
        right += [a + bb, bb - 2 * ab, bb - 3 * a, 3 * ab * half]
        assert [value % p for value in sums] == [value % p for value in right]
        assert inverse == (a % p and pow(a * scale, -1, p))


@pytest.mark.parametrize(("field", "name"), WEAK_FIELDS)
def test_every_top_is_folded_where_the_correction_wraps(backend, field, name):
    p, limit = MODULI[name], 1 << 32 * limb_count(name)
    # The top of an unreduced product is near this, at most.
    largest = {"secp256k1": 2**32, "p521": 2**23}.get(name, 1)
    tops = {largest * i + j for i in range(-4, 5) for j in range(-2, 3)}
    cases = [
        (low, top)
        for top in sorted(tops)
        for value in near_wrapping(name, 2)
        for low in (value, (value - top * (limit % p)) % limit)
    ]
    results = probe(backend, field, name, "fold_tops", 2).evaluate(
        [(low, top % limit) for low, top in cases]
    )
    assert [(a % p, b % p) for a, b in results] == [
        ((low + top * limit) % p,) * 2 for low, top in cases
    ]


@pytest.mark.parametrize(
    "entry",
    catalog.select(["ecdsa-verify"], (), ["tuned-iadd3", "tuned-vartime"]),
    ids=lambda b: b.name,
)
def test_r_plus_n_matches_x_only_below_p(backend, entry):
    """With e = 0 and s = r, a verifier's sum is the key itself."""
    curve = CURVES[entry.curve]
    p, n = curve.p, curve.n

    def point_from(start):
        for x in itertools.count(start):
            if schemes.valid_key(
                curve, key := (x, pow(x**3 + curve.a * x + curve.b, (p + 1) // 4, p))
            ):
                return key

    small, large = point_from(1), point_from(n + 1)
    cases = [(large, large[0] - n), (small, small[0] + p - n), (small, small[0] + 2**256 - n)]
    rows = [(*key, 0, r, r) for key, r in cases]
    assert Program(backend, plan_of(entry)).evaluate(rows) == [(1,), (0,), (0,)]
