"""The assembler, the rewriter and the emulator. The last tests hold all three against a GPU."""

import random
from dataclasses import replace

import numpy as np
import pytest
from support import NO_GPU

from eccbench import backends, toolkit
from eccbench.errors import EccbenchError
from eccbench.files import ROOT
from eccbench.microbench import bench, lab
from eccbench.microbench.bench import Trial
from eccbench.microbench.sequences import assembler, forms, patterns, rewriter, states
from eccbench.sass import isa

EXAMPLE = ROOT / "examples" / "wide_and_add.sass"
TOP = 0xFFFFFFFF


def random_text(opcode, target, draw):
    """Waits for everything. Floating-point results go where nothing reads them as such."""
    form, written = forms.FORMS[opcode], draw.sample(forms.PREDICATES, 2)
    floating = forms.is_floating(opcode)
    # One source at most is negated, and one is a number or a constant.
    negated, special = (draw.choice([None, *form.having("source")]) for _ in range(2))

    def source(slot):
        exact = form.numbers in ("integer", "float", "double")
        kind = draw.choice(slot.kinds) if slot is special and slot.kinds and exact else None
        sign = ("~" if opcode.endswith(".X") else "-") * (slot is negated and slot.negatable)
        if kind == "number":
            return "1.5" if floating else hex(draw.getrandbits(5 if "SH" in opcode else 32))
        if kind == "constant" and isa.number_of(target) < 100:
            return f"{sign}c[0x3][{8 * draw.randrange(64):#x}]"
        if not exact and opcode in forms.MATRIX and slot.at == isa.SOURCES_AT[2]:
            return "RZ"
        first, last = (48, 56) if floating else (16, 40)
        return f"{sign}R{draw.randrange(first, last, slot.size)}"

    def operand(slot):
        match slot.role:
            case "source":
                return source(slot)
            case "result":
                return f"R{draw.randrange(*((40, 48) if floating else (16, 40)), slot.size)}"
            case "carry out" | "predicate out":
                return f"P{written.pop()}"
            case "number":
                return hex(31 if "SHFL" in opcode else draw.getrandbits(slot.size))
            case "address":
                return f"[R57+{16 * draw.randrange(64):#x}]"
            case "constant address":
                return draw.choice(["c[0x3][R58+0x10]", "c[0x3][0x24]"])
            case "fixed":
                return slot.text
        return f"{draw.choice(['', '!'])}P{draw.randrange(2, 7)}"

    barrier = (":R0" if "STS" in opcode else ":W0") * forms.needs_barrier(opcode, target)
    together = opcode.startswith(("SHFL", "VOTE", "LDSM", "STSM")) or opcode in forms.MATRIX
    guard = f"@{draw.choice(['', '!'])}P{draw.randrange(2, 7)}" * (
        draw.random() < 0.3 and not together
    )
    # A matrix product takes longer than the longest stall.
    pause = "\n[Y:S15] NOP" * 2 * (opcode in forms.MATRIX)
    return f"[B0:Y:S15{barrier}] {guard} {opcode} {', '.join(map(operand, form.slots))}{pause}"


def users_opcodes(target):
    return [op for op in forms.FORMS if forms.exists(op, target) and op not in forms.INTERNAL]


def every_form(target, seed=0, opcodes=None):
    draw = random.Random(seed)
    opcodes = (opcodes or users_opcodes(target)) * 3
    draw.shuffle(opcodes)
    return assembler.parse("\n".join(random_text(o, target, draw) for o in opcodes), target)


@pytest.mark.parametrize(
    "target", [a for a in toolkit.architectures() if not lab.needs_compiler(a)]
)
def test_every_form_comes_back_from_the_disassembler(tmp_path, target):
    body = every_form(target)
    found = rewriter.write(tmp_path / "image.cubin", body, target)
    assert [i.name for i in found] == [s.opcode.partition(".")[0] for s in body]


@pytest.mark.parametrize(("target", "opcode"), [("sm_90", "HFMA2.MMA"), ("sm_120", "HFMA2")])
def test_a_constant_that_the_compiler_writes_as_two_halves_comes_back(tmp_path, target, opcode):
    text = f"{opcode} R16, -RZ, RZ, -2, 2.384185791015625e-07"
    (found,) = rewriter.write(tmp_path / "image.cubin", assembler.parse(text, target), target)
    assert str(found) == text


@pytest.mark.parametrize("bit", [16, 33, 74, 105, 109, 122])
def test_an_image_that_differs_in_one_bit_is_refused(tmp_path, bit):
    cubin, body = tmp_path / "image.cubin", every_form("sm_90")
    body[5] = replace(assembler.statement("[S02] IADD3 R16, R18, R20, R22", "sm_90"), line=6)
    rewriter.write(cubin, body, "sm_90")
    written = body[5].word("sm_90")
    right, wrong = (word.to_bytes(16, "little") for word in (written, written ^ 1 << bit))
    cubin.write_bytes(cubin.read_bytes().replace(right, wrong))
    with pytest.raises(EccbenchError, match="line 6: IADD3 came back"):
        rewriter.require_same(cubin, body, "sm_90")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("IMUL R16, R17, R18", "Unknown opcode 'IMUL'"),
        ("MUFU.SIN R16, R17", "Choose from: MUFU.RCP."),
        ("LDG.E R16, desc[UR4][R18.64]", "no global or local memory"),
        ("HFMA2 R16, R17, R18, 1", "two halves"),
        ("IMAD.WIDE.U32 R17, R20, R21, R22", "R17 is a misaligned pair"),
        ("DFMA R16, R18, R21, R22", "R21 is a misaligned pair"),
        ("IADD3 R1, R16, R17, RZ", "R1 is needed by the skeleton"),
        ("IADD3 R16, R60, R17, RZ", "R60 is out of range"),
        ("@P0 MOV R16, R17", "P0 is needed by the skeleton"),
        ("IADD3 R16, !P2, R17, R18, RZ", "where a predicate must"),
        ("IADD3 R16, 0x1, R17, RZ", "where a register must"),
        ("IADD3 R16, R17, 0x100000000, RZ", "where a number from"),
        ("FFMA R16, R17, 0.5, 0.25", "room for one number"),
        ("DFMA R16, R18, 0.1, R20", "more than the 32 bits"),
        ("IMAD R16, -R17, R18, R19", "cannot negate R17"),
        ("IADD3.X R16, R17, -R18, RZ", "negated with ~"),
        ("LDS R16, [R17+0x4000]", "outside the memory"),
        ("LDS R16, [R16]", "R16 is an address, and must not change"),
        ("@P2 BRA 0x10", "cannot hold BRA"),
        ("IMAD R16, R17, R18", "The operands of IMAD are"),
        ("MOV R16, R17, R18", "The operands of MOV are"),
        ("MOV R16.reuse, R17", "cannot be marked .reuse"),
        ("MOV R16, R17; MOV R18, R19", "one instruction"),
        ("IADD3 R16, PT, P3, R17, R18, R19", "needs a first one"),
        ("IADD3 R16, P3, P3, R17, R18, R19", "two different predicates"),
        ("[S16] NOP", "S16 is no field"),
        ("[S01:S02] NOP", "two fields"),
        ("[S12] NOP", "needs the yield flag"),
        ("[Y] MOV R16, R17.reuse", "cannot go with the yield flag"),
        ("[W0] MOV R16, R17", "sets no barrier"),
    ],
)
def test_a_fault_is_refused_with_its_line(line, cause):
    with pytest.raises(EccbenchError, match=f"line 4: .*{cause}"):
        assembler.parse(f"// a comment\nNOP\n\n{line}\nNOP", "sm_90")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"NOP\nIADD3 R1, R16, R17, RZ", "mine.sass, line 2: R1 is needed by the skeleton"),
        (b"// nothing", "no instruction"),
        ("NOP".encode("utf-16"), "not UTF-8 text"),
        pytest.param(b"NOP\n" * 10_000, "line 4097: The limit is 4,096 instructions", id="long"),
        pytest.param(b"// text\n" * 200_000, "larger than 1 MiB", id="large"),
        (b"FADD R16, R16, R16\nFMUL R17, R16, RZ", "mine.sass, line 2: it gives NaN"),
        (b"NOP", "No GPU was found"),
    ],
)
def test_the_command_names_a_fault_before_it_needs_a_gpu(cli, text, cause):
    (cli.folder / "mine.sass").write_bytes(text)
    assert cause in cli("sequence", "mine.sass", env=NO_GPU, status=1).stderr


def test_a_listing_reads_back_as_the_same_sequence_however_it_is_saved(cli):
    listing = cli("sequence", EXAMPLE, "--arch", "sm_80").stdout
    saved = cli.folder / "saved.sass"
    saved.write_bytes(listing.lower().replace("\n", "\t# x\r\n\r\n").encode("utf-8-sig"))
    assert assembler.read(saved, "sm_80") == assembler.read(EXAMPLE, "sm_80")
    blackwell = cli("sequence", EXAMPLE, "--arch", "sm_120")
    assert "have not run" in blackwell.stderr
    saved.write_text(blackwell.stdout)
    assert assembler.read(saved, "sm_120") == assembler.read(EXAMPLE, "sm_120")
    assert "Choose from: " in cli("sequence", EXAMPLE, "--arch", "90", status=2).stderr
    saved.write_text("IMAD.MOV.U32 R16, RZ, RZ, R17 ;")
    assert cli.json("sequence", saved, "--arch", "sm_90")[0]["instruction"].startswith(
        "IMAD.MOV.U32"
    )


PASTED = """
\tcode for sm_90
\t\tFunction : mine
\t.headerflags\t@"EF_CUDA_SM90"
.L_x_0:
        /*0040*/  IMAD.WIDE.U32 R2, P0, R20, R21, R2 ;    /* 0x0000001514027225 */
                                                          /* 0x000fc80007800002 */
        /*0050*/  @P0 IADD3 R5, R4, -c[0x0] [0x210], RZ ; /* 0x8000840004050a10 */
                                                          /* 0x000fe20007ffe0ff */
\t\t..........
"""


def test_a_pasted_listing_keeps_its_control_codes_and_its_banks():
    typed = "[Y:S04] IMAD.WIDE.U32 R18, P2, R20, R21, R18\n@P2 IADD3 R25, R24, -c[0x0][0x210], RZ"
    assert assembler.parse(PASTED, "sm_90") == assembler.parse(typed, "sm_90")
    with pytest.raises(EccbenchError, match="line 8: its second word"):
        assembler.parse(PASTED.rpartition("/* 0x000fe2")[0], "sm_90")


def test_an_opcode_that_a_card_lacks_is_refused():
    with pytest.raises(EccbenchError, match=r"line 1: sm_70 has no IMAD\.HI"):
        assembler.parse("IMAD.HI R16, R18, R19, R16", "sm_70")


@pytest.mark.parametrize("line", ["DFMA R16, R16, R18, R20", "IADD3 R16, R16, R16, RZ"])
def test_a_chain_that_settles_is_also_checked_before_it_does(line):
    """An early read loses a link."""
    body = patterns.briefly(assembler.parse(line, "sm_90"), "sm_90")
    state, trips = states.initial_state(body, 1), 2 * Trial({}, body, instructions=0).trips
    right, early = (states.final_state(links, state, trips) for links in (body, body[1:]))
    assert (right != early).any()


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        (
            "IMAD.WIDE.U32.X R16, P2, R20, R20, R16, !P2\nIADD3.X R18, RZ, RZ, RZ, P2",
            {16: TOP, 17: 1, 20: TOP},
            {16: 1, 17: 0, 18: 1},
        ),
        ("IMAD.WIDE R16, R20, R21, RZ", {20: TOP, 21: 2}, {16: TOP - 1, 17: TOP}),
        ("IMAD.HI.U32 R16, R20, R20, R22", {20: TOP, 22: TOP}, {16: TOP}),
        (
            "IADD3 R16, P2, P3, R20, R20, R20\nIADD3.X R17, RZ, RZ, RZ, P2, P3",
            {20: TOP},
            {16: TOP - 2, 17: 2},
        ),
        ("LOP3.LUT R16, R20, R21, R22, 0x1e, !PT", {20: 0xF0, 21: 0xCC, 22: 0xAA}, {16: 0x1E}),
        ("SHF.L.W.U32.HI R16, R20, R21, R22", {20: 1 << 31, 21: 33, 22: 1}, {16: 3}),
        ("@P2 MOV R16, R20\nSEL R17, R20, R21, !P2", {20: 7, 21: 8}, {17: 7}),
        (
            "IADD3 R16, P2, R20, -R21, RZ\nIADD3.X R17, RZ, ~RZ, RZ, P2",
            {20: 1, 21: 2},
            {16: TOP, 17: TOP},
        ),
        (
            "IMAD R16, R20, -0x3, R21\nFMUL R17, -R22, 0.5",
            {20: 2, 21: 7, 22: 0x40000000},
            {16: 1, 17: 0xBF800000},
        ),
        ("HFMA2.MMA R16, -RZ, RZ, -2, 2.384185791015625e-07", {}, {16: 0xC0000004}),
        # (1 + 2^-23)^2 - (1 + 2^-22) is 2^-46, and zero if the product is rounded first.
        ("FFMA R16, R20, R20, R21", {20: 0x3F800001, 21: 0xBF800002}, {16: 81 << 23}),
    ],
)
def test_the_emulator_on_known_answers(text, before, after):
    def state(values):
        return np.tile(np.array([values.get(n, 0) for n in forms.REGISTERS], np.uint32), (32, 1))

    final = states.final_state(assembler.parse(text, "sm_90"), state(before), 1)
    assert (final == state(before | after)).all()


def halves_of(state, first, count):
    """The 8x8 matrices that so many registers hold."""
    words = state[:, first - forms.REGISTERS.start :][:, :count]
    return np.ascontiguousarray(words.T).view(np.uint16).reshape(count, 8, 8)


def test_matrices_come_back_from_shared_memory_as_stored_or_transposed():
    text = "STSM.16.M88.4 [R57], R16\nLDSM.16.M88.2 R20, [R57]\nLDSM.16.MT88.4 R24, [R57]"
    body = assembler.parse(text + "\nLDS.128 R28, [R57]", "sm_90")
    final = states.final_state(body, states.initial_state(body, 1), 1)
    stored = halves_of(final, 16, 4)
    assert (halves_of(final, 20, 2) == stored[:2]).all()
    assert (halves_of(final, 24, 4) == stored.transpose(0, 2, 1)).all()
    # Each lane's address is that of one row.
    assert (final[:, 12:16].copy().view(np.uint16) == stored.reshape(32, 8)).all()


@pytest.fixture
def gpu(gpu):
    return pytest.skip("its cubins are not rewritten") if lab.needs_compiler(gpu.target) else gpu


def one_form(opcode, target):
    """Additions make carries before it, and add its own to registers after it."""
    draw = random.Random(opcode)
    lines = []
    for _ in range(8):
        lines += [f"[B0:Y:S15] IADD3 RZ, P{p}, R{30 + p}, R{20 + p}, RZ" for p in forms.PREDICATES]
        lines.append(random_text(opcode, target, draw))
        lines += [f"[B0:Y:S15] IADD3.X R59, R59, R59, R59, P{p}" for p in forms.PREDICATES]
    return assembler.parse("\n".join(lines), target)


def faults(sequences):
    trials = [Trial({"name": name}, body, warps=(2,)) for name, body in sequences.items()]
    with bench.opened(backends.open_backend("cuda"), 1) as table:
        return {p.labels["name"]: p.error for p in table.run(trials) if not p.cycles}


def test_the_gpu_and_the_emulator_agree_on_each_form(gpu):
    opcodes = users_opcodes(gpu.target)
    assert faults({opcode: one_form(opcode, gpu.target) for opcode in opcodes}) == {}


def test_the_gpu_and_the_emulator_agree_on_random_sequences(gpu):
    """Without the opcodes that need special numbers, or whose stores would race between warps."""
    ordinary = ("integer", "float", "double")
    opcodes = [
        op
        for op in users_opcodes(gpu.target)
        if forms.FORMS[op].numbers in ordinary and "STS" not in op
    ]
    assert faults({seed: every_form(gpu.target, seed, opcodes) for seed in range(48)}) == {}


def test_on_a_gpu_a_pasted_listing_runs_with_the_drivers_constants(cli, gpu):
    (path := cli.folder / "pasted.sass").write_text(
        PASTED.replace("@P0 ", "").replace("0x000fe2", "0x000fcc")
    )
    assert [row["warps"] for row in cli.json("sequence", path)] == [1, 4]


def test_on_a_gpu_a_sequence_takes_its_stalls_and_one_too_short_gets_no_time(cli, gpu):
    (path := cli.folder / "chain.sass").write_text("[S07] IMAD R16, R16, R17, R18\n" * 2)
    (row,) = cli.json("sequence", path, "--warps", 1)
    assert row["cycles"] == pytest.approx(14, rel=0.03)
    path.write_text("[S01] FFMA R16, R16, R17, R18")
    done = cli("sequence", path, status=1)
    assert "wrong values in R16" in done.stderr
    assert not done.stdout


def test_the_example_runs_on_a_gpu(cli, gpu):
    assert [row["warps"] for row in cli.json("sequence", EXAMPLE)] == [1, 4]
