"""Whatever takes a secret runs in constant time by default, on every curve, and is right there."""

import pytest
from support import evaluated

from eccbench import catalog, toolkit
from eccbench.backends.program import Program
from eccbench.build.plan import DEFAULT_SHAPE, Shape, plan_of
from eccbench.curves import BUILT_IN, CURVES
from eccbench.files import ROOT
from eccbench.leaks import taint
from eccbench.leaks.subject import Subject, secret_columns
from eccbench.operations import edge_rows, expected, random_rows
from eccbench.reference import weierstrass

EXAMPLES = [path.parent for path in sorted((ROOT / "examples").glob("*/eccbench.toml"))]
PLUGINS = [*EXAMPLES, ROOT / "tests" / "data" / "odd_curves.toml"]
MULTIPLICATIONS = ("fixed-base", "variable-base", "shared-scalar")
# The variants of these are the fields themselves, and a modulus may have no tuned one.
OF_A_FIELD = ("mulmod", "sqrmod", "wide-mul", "redc")


def default(job):
    return catalog.find(*job.split("."), plugins=PLUGINS)


def test_list_has_a_constant_time_tuned_for_every_secret_and_it_is_the_default(cli):
    rows = cli.json("list", *(f"--plugin={path}" for path in PLUGINS))
    listed = {f"{r['operation']}.{r['curve']}.{r['variant']}": r["constant_time"] for r in rows}
    offered = catalog.benchmarks(PLUGINS)
    moduli = {b.curve for b in offered}
    assert {*BUILT_IN, "bls12-381", "supersingular-n"} <= moduli
    jobs = {b.job for b in offered if any(secret_columns(b.operation))}
    jobs |= {f"inverse.{modulus}" for modulus in moduli}
    jobs |= {f"{name}.{curve}" for name in MULTIPLICATIONS for curve in moduli & {*CURVES}}
    for job in jobs:
        entry = default(job)
        assert listed[entry.name] is True, entry.name
        assert entry.variant == "tuned" or entry.operation in OF_A_FIELD, entry.name


def test_only_verification_msm_and_eagls_tower_default_to_variable_time():
    defaults = map(default, catalog.by_job(catalog.benchmarks(PLUGINS)))
    assert {b.operation for b in defaults if not b.constant_time and b.curve != "bn254-eagl"} == {
        *("ecdsa-verify", "sm2-verify"),
        *("msm", "msm-equal", "msm-sparse"),
    }


@pytest.mark.parametrize(
    "job",
    [
        *(
            f"{operation}.{curve}"
            for operation in ("fixed-base", "variable-base", "inverse")
            for curve in ("bls12-381", "long-order", "supersingular")
        ),
        *("point-add.long-order", "point-double.long-order"),
        *("fixed-base.stark", "variable-base.stark", "point-double.stark"),
        *("ecdsa-verify.brainpoolP256r1", "ecdh.brainpoolP256r1"),
        *("ecdsa-sign.secq256k1", "ecdsa-verify.secq256k1", "ecdh.secq256k1"),
        *("ecdsa-sign.prime-order", "ecdh.prime-order"),
    ],
)
def test_the_default_is_right_on_a_users_curve(backend, job):
    entry, names = default(job), job.split(".")
    rows = edge_rows(*names) + random_rows(*names, 5)
    got = Program(backend, plan_of(entry), Shape(32, 1)).evaluate(rows)
    assert got == [expected(*names, row) for row in rows]


@pytest.mark.skipif(not toolkit.find("valgrind"), reason=taint.NO_VALGRIND)
@pytest.mark.parametrize(
    "job",
    [
        *("fixed-base.bls12-381", "variable-base.bls12-381", "inverse.long-order"),
        *("ecdsa-sign.prime-order", "ecdh.prime-order"),
        "ecdh.brainpoolP256r1",
        *("mulmod.sm2-n", "sqrmod.sm2-n", "wide-mul.sm2", "redc.sm2", "redc.bn254-eagl"),
    ],
)
def test_valgrind_passes_the_defaults_on_users_curves_and_general_fields(job):
    found = taint.check(Subject(default(job), DEFAULT_SHAPE))
    assert (found.branches, found.addresses) == (0, 0)


def test_a_point_of_small_order_is_refused_and_spoils_no_neighbour(backend_name):
    entry = default("variable-base.supersingular")
    curve = CURVES[entry.curve]
    outside = [(curve.p - 1, 0), (0, 1), weierstrass.add(curve, curve.generator, (0, 1))]
    rows = [{"k": "5", "x": hex(x), "y": hex(y)} for x, y in (*outside, curve.generator)]
    *refused, last = evaluated(entry, backend_name, rows)
    assert ["subgroup" in answer["error"] for answer in refused] == [True] * 3
    assert (int(last["x"], 16), int(last["y"], 16)) == weierstrass.multiply(
        curve, 5, curve.generator
    )


@pytest.mark.parametrize("curve", ["p256", "secp256k1", "p192", "long-order"])
def test_tuned_takes_the_point_at_infinity(backend, curve):
    plan, parameters = plan_of(default(f"variable-base.{curve}")), CURVES[curve]
    rows = [
        (k, *p)
        for k in (0, 1, 2, parameters.n - 1)
        for p in (weierstrass.INFINITY, parameters.generator)
    ]
    got = Program(backend, plan, Shape(32, 1)).evaluate(rows)
    assert got == [expected("variable-base", curve, row) for row in rows]


def test_a_user_may_spell_out_the_order_of_a_built_in_curve(cli):
    (path := cli.folder / "order.toml").write_text(f"[curves.p384-n]\np = {CURVES['p384'].n}\n")
    rows = cli.json("list", "--plugin", path, "--operation", "inverse", "--curve", "p384-n")
    assert {row["variant"] for row in rows} == {"tuned", "gecc", "jacobian"}
