"""What nvcc makes of the kernels. No GPU is needed."""

import re

import pytest

from eccbench import catalog
from eccbench.analysis.kernel_tables import group_opcodes
from eccbench.build import chains, toolkit
from eccbench.build.compile import build
from eccbench.build.unit import Unit
from eccbench.files import ROOT
from eccbench.microbench.disassembly import disassemble
from eccbench.plan import DEFAULT_SHAPE, plan_of


def code(name):
    return disassemble(catalog.find(*name.split(".")), "sm_90")[0].code


def test_sos_has_136_multiplies():
    loop = code("mulmod.sm2.sos").loop_opcodes
    assert group_opcodes(loop)["Wide multiplies"] + loop["IMAD"] == 136


@pytest.mark.parametrize(("name", "products"), [("mulmod.sm2.gecc", 64), ("sqrmod.sm2.gecc", 36)])
def test_the_sm2_reduction_multiplies_nothing(name, products):
    assert group_opcodes(code(name).loop_opcodes)["Wide multiplies"] == products


@pytest.mark.parametrize("name", ["mulmod.sm2.gecc", "mulmod.sm2.sos"])
def test_no_carry_or_register_is_spilled(name):
    assert not {"P2R", "LOP3.LUT", "LDL", "STL"} & code(name).loop_opcodes.keys()


def test_a_variant_for_any_modulus_is_one_cubin_for_all_of_a_size():
    plans = [plan_of(catalog.find("mulmod", curve, "sos")) for curve in ("sm2", "sm2-n", "bn254")]
    assert len({build(Unit(plan), "sm_90", DEFAULT_SHAPE) for plan in plans}) == 1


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
