"""The vectors of EIP-2537, and the check that points are in the subgroup."""

import json
import random

import pytest
from support import evaluated

from eccbench import catalog
from eccbench.backends.program import Program
from eccbench.backends.subgroup import subgroup_plan
from eccbench.curves import CURVES
from eccbench.files import ROOT
from eccbench.reference import weierstrass

CURVE = CURVES["bls12-381"]


def each(operation):
    chosen = catalog.select([operation], ["bls12-381"])
    return pytest.mark.parametrize("entry", chosen, ids=[b.variant for b in chosen])


def cases(test_data, name):
    return json.loads((test_data / "vectors" / "bls12-381" / f"{name}_G1_bls.json").read_text())


def point(text, suffix=""):
    """A coordinate has 64 bytes, and infinity is all zeros."""
    x, y = (text[:128], text[128:256]) if int(text[:256], 16) else (None, None)
    return {f"x{suffix}": x, f"y{suffix}": y}


def two_points(case):
    return point(case["Input"], "1") | point(case["Input"][256:], "2")


def scalar_and_point(case):
    return {"k": hex(int(case["Input"][256:], 16) % CURVE.n), **point(case["Input"])}


def encoded(answer):
    return answer.get("error") or "".join((answer[key] or "").zfill(128) for key in "xy")


@each("point-add")
def test_additions(test_data, backend_name, entry):
    """EIP-2537 adds a point outside the subgroup, which eval refuses."""
    given = cases(test_data, "add")
    got = map(encoded, evaluated(entry, backend_name, [*map(two_points, given)]))
    (differing,) = (
        (case["Name"], answer)
        for case, answer in zip(given, got, strict=True)
        if answer != case["Expected"]
    )
    assert "not_in_correct_subgroup" in differing[0]
    assert "subgroup" in differing[1]


@each("variable-base")
def test_multiplications(test_data, backend_name, entry):
    given = cases(test_data, "mul")
    got = evaluated(entry, backend_name, [*map(scalar_and_point, given)])
    assert [*map(encoded, got)] == [case["Expected"] for case in given]


@pytest.mark.parametrize(
    ("name", "operation", "row", "digits"),
    [
        ("fail-add", "point-add", two_points, 512),
        ("fail-mul", "variable-base", scalar_and_point, 320),
    ],
)
def test_invalid_points_are_refused(test_data, backend_name, name, operation, row, digits):
    rows = [row(case) for case in cases(test_data, name) if len(case["Input"]) == digits]
    answers = evaluated(catalog.find(operation, "bls12-381"), backend_name, rows)
    assert len(answers) >= 3
    assert all("error" in answer for answer in answers)


@pytest.mark.parametrize(
    ("name", "small_orders"),
    [("bls12-381", [3, 11, 10177, 859267, 52437899]), ("supersingular", [2, 3])],
)
def test_the_kernel_tells_the_subgroup_as_the_reference_does(backend, name, small_orders):
    catalog.benchmarks([ROOT / "tests" / "data" / "odd_curves.toml"])
    curve, rng = CURVES[name], random.Random(name)
    order = curve.p + 1 if name == "supersingular" else curve.p + 0xD201000000010000
    lifted = (weierstrass.lift(curve, rng.randrange(curve.p)) for _ in range(12))
    points = [*filter(None, lifted), weierstrass.INFINITY, curve.generator]
    points.append(weierstrass.multiply(curve, order // curve.n, points[0]))
    for prime in small_orders:
        rest = order
        while rest % prime == 0:
            rest //= prime
        small = next(filter(any, (weierstrass.multiply(curve, rest, p) for p in points)))
        points += [small, weierstrass.add(curve, small, curve.generator)]
    answers = Program(backend, subgroup_plan(name)).evaluate(points)
    assert answers == [(weierstrass.in_group(curve, p),) for p in points]
    assert sum(inside for (inside,) in answers) == 3
