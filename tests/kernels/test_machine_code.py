"""What nvcc makes of the kernels. No GPU is needed."""

import re

import pytest

from eccbench import catalog, toolkit
from eccbench.analysis.data.frames import Data
from eccbench.analysis.data.runs import Source
from eccbench.analysis.model.predictions import predictions
from eccbench.build import chains
from eccbench.build.compile import build
from eccbench.build.disassembly import disassemble
from eccbench.build.plan import DEFAULT_SHAPE, plan_of
from eccbench.build.unit import Unit
from eccbench.curves import limb_count
from eccbench.files import RECORDED, RECORDED_OUTSIDE, ROOT
from eccbench.sass.carry_spills import carry_spills
from eccbench.sass.instructions import parse
from eccbench.sass.opcodes import group_opcodes


def code(name):
    return disassemble(catalog.find(*name.split(".")), "sm_90")[0].code


def test_sos_has_136_multiplies():
    loop = code("mulmod.sm2.sos").step_opcodes
    assert group_opcodes(loop)["Wide IMAD"] + loop["IMAD"] == 136


@pytest.mark.parametrize(("name", "products"), [("mulmod.sm2.gecc", 64), ("sqrmod.sm2.gecc", 36)])
def test_the_sm2_reduction_multiplies_nothing(name, products):
    assert group_opcodes(code(name).step_opcodes)["Wide IMAD"] == products


@pytest.mark.parametrize("name", [b.name for b in catalog.select(["mulmod"], ["sm2"])])
def test_no_carry_or_register_is_spilled(name):
    """One variant reads three conditions on its lane's number back from a register."""
    built, conditions = code(name), 3 * name.endswith("ci-4thread-parallel")
    assert group_opcodes(built.step_opcodes, 1, built.carry_spills)["Spills"] == conditions


def test_carries_that_are_spilled_with_logic_instructions_are_counted():
    """These are the forms that ptxas uses. The last three are a kernel's own logic."""
    listing = parse("""
        /*0000*/     P2R R20, PR, RZ, 0x4 ;
        /*0010*/     LOP3.LUT R8, R8, 0xfffffffd, RZ, 0xc0, !PT ;
        /*0020*/ @P5 LOP3.LUT R8, R8, 0x2, RZ, 0xfc, !PT ;
        /*0030*/     ISETP.NE.AND P2, PT, R20, RZ, PT ;
        /*0040*/     LOP3.LUT P3, RZ, R8.reuse, 0x2, RZ, 0xc0, !PT ;
        /*0050*/     LOP3.LUT P3, RZ, R9, 0x2, RZ, 0xc0, !PT ;
        /*0060*/     LOP3.LUT R7, R8, 0xff, RZ, 0xc0, !PT ;
        /*0070*/     ISETP.NE.AND P3, PT, R7, RZ, PT ;
    """)
    assert [*carry_spills(listing)] == listing[:5]


@pytest.mark.parametrize("curve", ["bn254", "bls12-381"])
def test_the_multiplication_with_spare_bits_spills_no_carry(curve):
    assert code(f"mulmod.{curve}.tuned").carry_spills == 0


@pytest.mark.parametrize(
    "name", ["p384.tuned", "p521.tuned", "bls12-381.tuned", "bls12-381.tuned-tensor"]
)
def test_by_default_no_condition_decides_a_store_to_the_stack(name):
    """With 128 registers, three of these have such stores, and a secret is their condition."""
    _, listing = disassemble(catalog.find("variable-base", *name.split(".")), "sm_90")
    guards = re.findall(r"(@\S+)? +STL\b", listing)
    assert {*guards} == {""}


@pytest.mark.parametrize("variant", ["sos", "dpf", "rns", "cgbn-style-4", "ci-2thread"])
def test_a_general_variant_is_one_cubin_for_all_moduli_of_a_size(variant):
    plans = [plan_of(catalog.find("mulmod", curve, variant)) for curve in ("sm2", "sm2-n", "p256")]
    assert len({build(Unit(plan), "sm_90", DEFAULT_SHAPE) for plan in plans}) == 1


@pytest.mark.parametrize("system", ["CGBN-1", "CGBN-2", "CGBN-4", "DPF-1"])
def test_geccs_baselines_resemble_the_papers_table_3(cli, system):
    paper = Data.published("gecc/table3").set_index("system").loc[system]
    variant = "dpf" if system == "DPF-1" else f"cgbn-style-{paper['lanes']}"
    (ours,) = cli.json("sass", "--variant", variant, "--arch", "sm_80")
    assert (ours["shfl"], ours["dfma"]) == (paper["SHFL"], paper["DFMA"])
    assert ours["total"] == pytest.approx(paper["Total"], rel=0.15)


def test_the_counted_path_is_what_the_profiler_saw_run():
    """Only the conversions at a chain's ends are not counted. RNS's share grows with the limbs."""
    chains = [p for p in predictions(Data([Source("recorded", RECORDED)])) if p.seen_over_counted]
    assert len(chains) >= 40
    for p in chains:
        limbs = limb_count(p.row["curve"]) if p.row["variant"].startswith("rns") else 8
        assert p.seen_over_counted == pytest.approx(1, rel=0.02 * limbs / 8), p.name


def test_a_fallback_that_does_run_is_pointed_out():
    """CGBN shuffles under a mask of one instance's lanes."""
    data = Data([Source("outside", RECORDED_OUTSIDE)])
    chains = [p for p in predictions(data) if p.row["operation"] == "mulmod"]
    assert {"times the counted instructions" in " ".join(p.notes) for p in chains} == {True}


def test_sass_names_an_architecture_that_does_not_exist(cli):
    assert "sm_90" in cli("sass", "--arch", "sm90", status=2).stderr


def test_no_statement_reads_a_carry_that_another_one_set():
    statements = chains.header(8).split("asm(")[1:]
    assert statements
    for statement in statements:
        first = re.search(r'"(add|sub|mad)(c?)\.', statement)
        assert first[2] == ""
    for folder in catalog.SOURCE_FOLDERS:
        for path in (ROOT / folder).rglob("*.cuh"):
            assert not re.search(r"\.cc\.|\b(add|sub|mad)c\.", path.read_text()), path


def test_a_toolkit_in_cuda_home_comes_first(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "nvcc").touch(0o755)
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    assert toolkit.find("nvcc") == str(tmp_path / "bin" / "nvcc")
    assert toolkit.find("cuobjdump")
