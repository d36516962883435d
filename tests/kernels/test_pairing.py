"""Both pairings: their defining properties, py_ecc, and Ethereum's vectors."""

import json
import math
import runpy

import pytest
from support import evaluated, from_py_ecc

from eccbench import catalog, toolkit
from eccbench.backends.program import Program
from eccbench.build.plan import DEFAULT_SHAPE, plan_of
from eccbench.curves import BN_CURVES
from eccbench.files import ROOT
from eccbench.leaks import taint
from eccbench.leaks.subject import Subject
from eccbench.limbs import row_at
from eccbench.measure.inputs import make_inputs
from eccbench.operations import OPERATIONS, REFUSED, edge_rows, expected, random_rows
from eccbench.reference import pairing, twist, weierstrass

peer = from_py_ecc("optimized_bn128")
BN254 = BN_CURVES["bn254"]
CHECKS = catalog.select(["pairing-check"])
each_check = pytest.mark.parametrize("check", CHECKS, ids=lambda b: b.variant)
PAIRINGS = [*catalog.select(["pairing"], ["bn254"]), catalog.find("pairing", "bn254-eagl", "eagl")]


def in_py_ecc(curve, row):
    """An element of Fq12 in py_ecc's basis, which has the powers of w up to the eleventh."""
    reals, imaginaries = row[::2], row[1::2]
    low = [a - curve.xi * b for a, b in zip(reals, imaginaries, strict=True)]
    keys = {
        "field_modulus": curve.p,
        "FQ12_MODULUS_COEFFS": (curve.xi**2 + 1, *[0] * 5, -2 * curve.xi, *[0] * 5),
    }
    return type("Fq12", (peer.FQ12,), keys)([*low, *imaginaries])


def pair(curve, a, b):
    p, q = curve.g1.generator, twist.generator(curve)
    return *weierstrass.multiply(curve.g1, a, p), *twist.columns(twist.multiply(b, q))


def encoded(*pairs):
    return "".join(f"{values[i]:064x}" for values in pairs for i in (0, 1, 3, 2, 5, 4))


@pytest.mark.parametrize("entry", PAIRINGS, ids=lambda b: b.name)
def test_it_is_bilinear_and_not_degenerate(backend, entry):
    curve, (a, b) = BN_CURVES[entry.curve], (3**150, 5**100)
    rows = [pair(curve, 1, 1), pair(curve, a, 1), pair(curve, 1, a), pair(curve, a, b)]
    answers = Program(backend, plan_of(entry)).evaluate(rows)
    base, left, right, both = (in_py_ecc(curve, answer).coeffs for answer in answers)
    element = in_py_ecc(curve, answers[0])
    assert base != element.one().coeffs == (element**curve.n).coeffs
    assert left == right == (element**a).coeffs
    assert both == (element ** (a * b % curve.n)).coeffs


def test_the_reference_gives_py_eccs_value():
    (row,) = random_rows("pairing", "bn254", 1)
    p = *map(peer.FQ, row[:2]), peer.FQ.one()
    q = peer.FQ2(row[2:4]), peer.FQ2(row[4:]), peer.FQ2.one()
    assert in_py_ecc(BN254, expected("pairing", "bn254", row)).coeffs == peer.pairing(q, p).coeffs


def test_the_subgroup_check_passes_no_other_point():
    """The Frobenius map is a root of x^2 - t x + p, so the check's polynomial is a + b x.

    A point that it takes to infinity has an order that divides the norm of that.
    """
    p, n, t = BN254.p, BN254.n, BN254.p + 1 - BN254.n
    a, b = 0, 0
    for coefficient in (1, -1, 1, 6 * BN254.u + 2):
        a, b = coefficient - b * p, a + b * t
    assert twist.multiply(n * twist.cofactor(BN254), twist.outside_g2(BN254)) is None
    assert math.gcd(a * a + a * b * t + b * b * p, n * twist.cofactor(BN254)) == n


@each_check
def test_points_of_small_order_and_their_sums_with_g2_are_refused(backend, check):
    order = 10069
    small = twist.multiply(BN254.n * twist.cofactor(BN254) // order, twist.outside_g2(BN254))
    assert small
    assert twist.multiply(order, small) is None
    points = small, twist.add(small, twist.generator(BN254))
    rows = [(1, *BN254.g1.generator, *twist.columns(q), *[0] * 6) for q in points]
    assert Program(backend, plan_of(check)).evaluate(rows) == [(REFUSED,)] * 2


def test_the_edge_cases_have_every_verdict():
    verdicts = [
        pairing.check(BN254, [row[1:7], row[7:]]) for row in edge_rows("pairing-check", "bn254")
    ]
    assert verdicts == [True, False, True, False, True, *[None] * 7]


def vectors(test_data, name):
    return json.loads((test_data / "vectors" / "bn254" / f"bn256{name}.json").read_text())


@each_check
def test_ethereums_pairing_checks(test_data, backend_name, check):
    cases = vectors(test_data, "Pairing")
    got = evaluated(check, backend_name, [{"input": case["Input"]} for case in cases])
    assert got == [{"valid": int(case["Expected"], 16) == 1} for case in cases]
    assert {"valid": False} in got


def words(text, count):
    """Ethereum pads a short input with zeros, and cuts a long one."""
    return [int(text.ljust(64 * count, "0")[64 * i : 64 * i + 64], 16) for i in range(count)]


def point(x, y, suffix=""):
    return {f"x{suffix}": f"{x:064x}" if y else None, f"y{suffix}": f"{y:064x}" if y else None}


@pytest.mark.parametrize("variant", ["tuned", "tuned-tensor", "jacobian"])
def test_ethereums_sums_and_multiples(test_data, backend_name, variant):
    cases = vectors(test_data, "Add")
    inputs = [words(case["Input"], 4) for case in cases]
    rows = [point(*values[:2], "1") | point(*values[2:], "2") for values in inputs]
    got = evaluated(catalog.find("point-add", "bn254", variant), backend_name, rows)
    assert got == [point(*words(case["Expected"], 2)) for case in cases]

    cases = vectors(test_data, "ScalarMul")
    inputs = [words(case["Input"], 3) for case in cases]
    rows = [point(x, y) | {"k": hex(k % BN254.n)} for x, y, k in inputs]
    got = evaluated(catalog.find("variable-base", "bn254", variant), backend_name, rows)
    assert got == [point(*words(case["Expected"], 2)) for case in cases]


@each_check
def test_checks_of_any_length_and_rejected_ones_leave_their_neighbours_right(backend_name, check):
    g, q = (good := pair(BN254, 1, 1))[:2], good[2:]
    cancelled = [*(pair(BN254, 1, b) for b in (1, 2, 3, 4)), pair(BN254, BN254.n - 10, 1)]
    outside = *g, *twist.columns(twist.outside_g2(BN254))
    inputs = {
        encoded(*cancelled): True,
        encoded(*cancelled[1:]): False,
        encoded(*cancelled, outside): "not in the subgroup",
        "0X" + encoded(good, pair(BN254, BN254.n - 1, 1)).upper(): True,
        "0x": True,
        encoded(good)[:-2]: "191 bytes",
        encoded(good)[:-1]: "two hexadecimal digits",
        encoded(good, (g[0] + BN254.p, *good[1:])): "pair 2 is not below the modulus",
        encoded((1, 3, *q)): "first point of pair 1 is not on the curve",
        encoded((*g, q[1], q[0], q[3], q[2])): "second point of pair 1 is not on the twist",
        None: "must be a string",
        encoded(good): False,
    }
    got = evaluated(check, backend_name, [{"input": text} for text in inputs])
    for answer, want in zip(got, inputs.values(), strict=True):
        assert answer == {"valid": want} if isinstance(want, bool) else want in answer["error"]


def test_eval_pairs_a_point_of_g2_and_no_other():
    keys, good = OPERATIONS["pairing"].inputs, pair(BN254, 2, 3)
    rows = good, (*good[:2], *twist.columns(twist.outside_g2(BN254)))
    lines = [dict(zip(keys, map(hex, row), strict=True)) for row in rows]
    lines += [
        lines[0] | {"qx0": lines[0]["qx1"], "qx1": lines[0]["qx0"]},
        lines[0] | dict.fromkeys(keys[2:]),
    ]
    right, wrong, swapped, infinite = evaluated(PAIRINGS[0], "host", lines)
    assert "real part" in swapped["error"]
    assert [int(text, 16) for text in infinite.values()] == [1] + [0] * 11
    assert tuple(int(text, 16) for text in right.values()) == expected("pairing", "bn254", good)
    assert "not in the group G2" in wrong["error"]


def test_a_benchmarks_checks_hold_but_for_every_eighth(backend):
    inputs = make_inputs(backend, OPERATIONS["pairing-check"], "bn254", 17, seed=1, checked_rows=1)
    rows = [row_at(inputs.columns, index) for index in range(17)]
    assert len({*rows}) == 17
    assert Program(backend, plan_of(CHECKS[0])).evaluate(rows) == [(i % 8 < 7,) for i in range(17)]


class SecretPoints(Subject):
    @property
    def secret(self):
        return [name != "span" for name in OPERATIONS[self.benchmark.operation].inputs]


@pytest.mark.skipif(not toolkit.find("valgrind"), reason=taint.NO_VALGRIND)
@pytest.mark.parametrize(
    "job",
    [
        *("point-double.sm2.tuned", "variable-base.p256.tuned", "variable-base.p192.tuned"),
        *(
            f"{operation}.bn254.{variant}"
            for operation in ("pairing", "pairing-check", "point-add")
            for variant in ("tuned", "tuned-tensor")
        ),
        "variable-base.bls12-381.tuned-tensor",
    ],
)
def test_no_branch_or_address_depends_on_a_point(job):
    found = taint.check(SecretPoints(catalog.find(*job.split(".")), DEFAULT_SHAPE))
    assert (found.branches, found.addresses) == (0, 0)


@pytest.mark.parametrize("width", [2, 3, 4])
def test_signed_digits_add_up_and_are_odd(width):
    digits_of = runpy.run_path(ROOT / "ecops/pairing/constants.py")["signed_digits"]
    for k in range(1, 600):
        digits = digits_of(k, width)
        assert sum(digit << i for i, digit in enumerate(reversed(digits))) == k
        assert digits[0] == 1
        assert all(digit % 2 and abs(digit) < 1 << width - 1 for digit in digits if digit)
