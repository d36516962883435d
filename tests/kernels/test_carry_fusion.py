"""The rewriter's three-input additions. test_kernels.py runs them where there is a GPU."""

import pytest

from eccbench import catalog, toolkit
from eccbench.build.compile import FUSED_SUFFIX, build
from eccbench.build.plan import DEFAULT_SHAPE, plan_of
from eccbench.build.unit import Unit
from eccbench.sass import carry_fusion, disassembler, predicates
from eccbench.sass.instructions import WORD_BYTES, Instruction, parse
from eccbench.sass.isa import UnbuildableError

needs_its_nvcc = pytest.mark.skipif(
    not toolkit.version("nvcc").startswith(carry_fusion.NVCC), reason="this nvcc is not rewritten"
)


def cubin(variant, target="sm_90", curve="sm2", operation="mulmod"):
    return build(Unit(plan_of(catalog.find(operation, curve, variant))), target, DEFAULT_SHAPE)


def words(path):
    return [instruction.word for instruction in parse(disassembler.listing(path, "mulmod"))]


def code(*lines):
    split = (line.replace(",", "").split() for line in lines)
    return [
        Instruction(WORD_BYTES * index, "", opcode, tuple(operands))
        for index, (opcode, *operands) in enumerate(split)
    ]


@needs_its_nvcc
@pytest.mark.parametrize("curve", ["sm2", "p256"])
@pytest.mark.parametrize("operation", ["mulmod", "sqrmod"])
def test_no_placeholder_is_left_and_a_step_has_fewer_additions_and_shifts(curve, operation):
    def additions(path):
        step = disassembler.summarise(path, operation, chained=True).step_opcodes
        return sum(count for opcode, count in step.items() if opcode.startswith(("IADD3", "SHF")))

    fused, plain = (cubin(name, "sm_90", curve, operation) for name in ("tuned-iadd3", "tuned"))
    assert fused.name.endswith(FUSED_SUFFIX)
    assert additions(fused) < 0.85 * additions(plain)
    listing = disassembler.listing(fused, operation)
    assert not any(left in listing for left in ("PMTRIG", "0xd4,", "0xe8,", "0xb2,", "0x8e,"))


@needs_its_nvcc
@pytest.mark.parametrize("job", ["variable-base.sm2", "ecdsa-verify.p256"])
def test_whole_curve_operations_are_rewritten(job):
    operation, curve = job.split(".")
    assert cubin("tuned-iadd3", "sm_90", curve, operation).name.endswith(FUSED_SUFFIX)


def test_another_architecture_gets_the_code_of_tuned():
    assert words(cubin("tuned-iadd3", "sm_80")) == words(cubin("tuned", "sm_80"))


@needs_its_nvcc
def test_a_refused_kernel_gets_the_code_of_tuned(monkeypatch, tmp_path):
    def refuse(*_):
        raise UnbuildableError("a spill")

    plain = words(cubin("tuned"))
    monkeypatch.setenv("ECCBENCH_CACHE", str(tmp_path))
    monkeypatch.setattr(carry_fusion, "fuse", refuse)
    assert words(path := cubin("tuned-iadd3")) == plain
    assert not path.name.endswith(FUSED_SUFFIX)
    assert [file.read_text() for file in tmp_path.glob("*.refused")] == ["a spill\n"]


OPEN, CLOSE = "LOP3.LUT P5, RZ, R1, R2, R3, 0x16, !PT", "LOP3.LUT R9, R9, RZ, RZ, 0x16, P5"
FIRST = "LOP3.LUT P0, R7, R1, R2, R3, 0xd4, P5"
LAST = "LOP3.LUT R9, RZ, RZ, RZ, 0xd4, P0"


def test_a_chain_gets_both_carries_and_its_signs():
    middle = "LOP3.LUT P0, R8, R4, 0x5, R6, 0xb2, P0"
    assert {
        i: text for i, _, text in carry_fusion.rewritten(code(OPEN, FIRST, middle, LAST, CLOSE))
    } == {
        0: "NOP",
        1: "IADD3.X R7, P0, P5, R1, R2, ~R3, PT, !PT",
        2: "IADD3.X R8, P0, P5, R4, -0x6, R6, P0, P5",
        3: "IADD3.X R9, RZ, RZ, ~RZ, P0, P5",
        4: "NOP",
    }


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([OPEN, FIRST, "P2R R0, PR, RZ, 0x20", LAST, CLOSE], "stands in the way"),
        ([OPEN, FIRST, "BRA 0x30", LAST, CLOSE], "stands in the way"),
        ([OPEN, FIRST, LAST], "has no predicate"),
        (
            [OPEN, FIRST, FIRST.replace("P0", "P1"), LAST, LAST.replace("P0", "P1"), CLOSE],
            "no pred",
        ),
        (["ISETP.NE.AND P0, PT, R0, RZ, PT", LAST], "comes from no link"),
        (["LOP3.LUT R5, R0, RZ, R5, 0xe8, !PT"], "changed a placeholder"),
        (["ULOP3.LUT UP0, UR4, UR5, UR6, URZ, 0xd4, UP2"], "changed a placeholder"),
    ],
)
def test_what_would_give_a_wrong_sum_is_refused(lines, cause):
    with pytest.raises(UnbuildableError, match=cause):
        [*carry_fusion.rewritten(code(*lines))]


def test_a_predicate_stays_live_around_a_loop():
    loop = code(
        "ISETP.NE.AND P1, PT, R0, RZ, PT", "SEL R0, R1, R2, P1", "NOP", "BRA P2, 0x10", "EXIT"
    )
    assert predicates.live_after(loop) == [{1, 2}] * 4 + [set()]
