"""The checking build accepts the last value of each range, and names the first one outside it."""

import shutil

import pytest
from support import edit

from eccbench import catalog
from eccbench.backends import open_backend
from eccbench.backends.program import Program
from eccbench.build.plan import make_plan
from eccbench.catalog.declarations import Kernel
from eccbench.curves import MODULI
from eccbench.errors import KernelError
from eccbench.files import ROOT

SM2, BN254, ONES = MODULI["sm2"], MODULI["bn254"], 2**256 - 1
FAMILIES = ["sos.sm2", "tuned.sm2", "tuned.bn254", "dong.curve25519", "dpf.sm2", "rns.sm2"]
FAMILIES += ["cgbn-style-4.sm2"]
# The columns: field, case of probes/bounds.cuh, first a that is out of range, b, and message.
CASES = [
    *((f, 0, MODULI[f.split(".")[1]], 0, 'is below p" in from_plain') for f in FAMILIES),
    ("sos.sm2", 1, SM2, 1, 'fully reduced" in operator*'),
    ("sos.sm2", 2, SM2, 1, 'below the modulus" in add_modulo'),
    ("sos.sm2", 3, SM2, 0, 'fully reduced" in is_zero'),
    ("sos.sm2", 4, SM2, ONES, 'below p R" in reduce at mulmod_variants/sos/sos.cuh:'),
    ("gecc.sm2", 4, SM2, ONES, 'below p R" in reduce at mulmod_variants/gecc/gecc.cuh:'),
    ("ci-2thread-parallel.sm2", 4, SM2, ONES, 'below p R" in reduce at mulmod_variants/ci/'),
    ("sos.bn254", 5, 2 * BN254, 0, 'reduce is below 2 p" in reduced'),
    ("sos.sm2", 6, SM2, 0, 'below R" in subtract_if_fits'),
    ("sos.bn254", 7, BN254 + 1, BN254 - 1, 'at most p" in loose_sum'),
    ("sos.bn254", 8, BN254 + 1, BN254 - 1, 'at most p" in small_multiple_plus'),
    ("sos.bn254", 9, BN254, ONES, 'below p R" in operator+'),
    ("tuned.sm2", 1, 2, 0, 'is 0 or 1" in r_mod_p_if'),
    ("tuned.sm2", 2, 2**24 + 1, 0, 'fits a limb" in r_mod_p_times'),
    ("tuned.sm2", 3, 2**30, 0, 'below 2^30" in r_mod_p_times_signed'),
    ("tuned.curve25519", 4, 2**32 - 37, ONES, 'only the lowest limbs" in add_short'),
    ("dong.curve25519", 1, 2**24, 0, 'below 2^24" in multiply_add'),
    ("dong.curve25519", 2, 2**32 // 38, ONES, 'leaves the top limb" in fold_carry'),
    ("tuned.bn254", 1, 2 * BN254, 0, 'below 2 p" in square'),
    ("dpf.sm2", 1, 2**52, 0, 'limbs of 52 bits" in multiply'),
    ("dpf.sm2", 2, (2 * SM2 >> 208) + 1, 0, "below 2 p"),
    ("rns.sm2", 1, 172, 0, '(9 (n + 2) p)^2" in operator*'),
    ("rns.sm2", 2, 2**16 - 15, 0, 'below 2 m" in reduce'),
    ("rns.sm2", 3, 2**16 - 15, 0, 'below m" in sub'),
    ("rns.sm2", 4, 2**20 + 1, 0, "at most BOUND"),
]


def probe(field):
    name, modulus = field.split(".")
    kernel = Kernel(
        header="tests/kernels/probes/bounds.cuh",
        function="ecc::probe",
        derivation=catalog.find("pairing", "bn254", "tuned").kernel.derivation
        if field == "sos.bn254"
        else None,
    )
    columns = {"scalars": ("rows", "which"), "inputs": ["a", "b"], "outputs": ["r"]}
    plan = make_plan(
        modulus, catalog.field_variant(name, modulus), kernel, on_points=False, **columns
    )
    return Program(open_backend("host"), plan)


@pytest.mark.parametrize(
    ("field", "which", "outside", "b", "message"), CASES, ids=[f"{c[0]}-{c[1]}" for c in CASES]
)
def test_a_value_just_outside_its_range_is_named(field, which, outside, b, message):
    program, inside = probe(field), [(outside - 1, b)] * 300
    with pytest.raises(KernelError, match="failed the check") as failure:
        program.evaluate([*inside, (outside, b), *inside], which=which)
    assert message in str(failure.value)
    assert program.evaluate(inside, which=which) == [(outside - 1,)] * 300


def test_the_ordinary_build_has_no_checks(monkeypatch):
    monkeypatch.delenv("ECCBENCH_CHECK_BOUNDS")
    assert probe("sos.sm2").evaluate([(SM2, 0)], which=0) == [(SM2,)]


def test_a_plug_ins_failed_check_is_a_message(cli):
    plugin = shutil.copytree(ROOT / "examples" / "schoolbook", cli.folder / "mine")
    edit(plugin / "schoolbook.cuh", "times(2, ", "times(1, ")
    options = "--plugin", plugin, "--variant", "schoolbook", "--backend", "host"
    done = cli("run", *options, "--operation", "mulmod", "--curve", "sm2", status=1)
    assert '"the sum is below 2 p" in operator* at ' in done.stdout + done.stderr
    assert "schoolbook.cuh:" in done.stdout + done.stderr
