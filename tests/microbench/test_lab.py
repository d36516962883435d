"""The experiments, the counting of cycles, and the lab's records."""

from types import SimpleNamespace

import numpy as np
import pytest
from support import NO_GPU, made_up_piece

from eccbench.analysis.data.frames import Data
from eccbench.analysis.data.runs import Source
from eccbench.errors import EccbenchError
from eccbench.files import RECORDED
from eccbench.microbench import bench, lab
from eccbench.microbench.experiments import TRIALS, Writer
from eccbench.microbench.sequences import assembler, compiled, forms, patterns, rewriter, states
from eccbench.microbench.sequences.patterns import KINDS
from eccbench.records.lab import EXPERIMENTS, LAB, PLAIN, REUSED, Point
from eccbench.sass.instructions import Instruction
from eccbench.sass.register_reads import busiest_bank, count_reads
from eccbench.settings import resolve


@pytest.mark.parametrize("target", ["sm_86", "sm_90"])
def test_every_trial_passes_the_assembler_and_comes_back_from_the_disassembler(tmp_path, target):
    """All their different instructions, in one image."""
    writer = Writer(target, by_compiler=False)
    trials = [trial for make in TRIALS.values() for trial in make(writer)]
    trials.append(writer.dependent("SHFL", None))
    body = [*dict.fromkeys(statement for trial in trials for statement in trial.body[:96])]
    body += patterns.briefly([], target) * 5
    assert len(rewriter.write(tmp_path / "all.cubin", body, target)) == len(body) > 500


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
@pytest.mark.parametrize("into_addition", [False, True])
def test_a_latency_probe_would_see_a_result_that_came_late(kind, into_addition):
    """Without its producer, a consumer reads what a too early one would."""
    body = patterns.latency_probe(kind.dependent, "sm_90", into_addition=into_addition)
    state = states.initial_state(body, 1)
    late = [s for s in body if s.control.stall != 3]
    differs = (states.final_state(body, state, 2) != states.final_state(late, state, 2)).any(0)
    wrong = {int(index) + forms.REGISTERS.start & ~1 for index in np.flatnonzero(differs)}
    assert wrong == {patterns.probed_register(3)}


@pytest.mark.parametrize("name", ["IMAD.WIDE.X", "IADD3.X", "DFMA"])
def test_where_cubins_are_not_rewritten_nvcc_builds_the_opcodes_asked_for(tmp_path, name):
    body = compiled.body([KINDS[name].independent], dependent=False)
    loop = compiled.write(tmp_path / "image.cubin", body, "sm_120")
    assert sum(name[:4] in instruction.opcode for instruction in loop) >= len(body)


def test_a_sequence_that_nvcc_changes_is_refused(tmp_path):
    invariant = assembler.parse("IMAD R16, R17, R18, R19\nFFMA R20, R21, R22, R20", "sm_90") * 20
    with pytest.raises(EccbenchError, match="nvcc made it into 20 FFMA"):
        compiled.write(tmp_path / "image.cubin", invariant, "sm_120")


def test_a_block_is_timed_from_its_last_arrival_across_a_wrapping_clock():
    laps = [
        [(2**32 - 900, 50, 0), (2**32 - 10, 90, 0)],
        [(5, 1005, 1), (1, 705, 1)],
        *[[(0, 7, 2), (0, 7, 2)]] * 2,
    ]
    assert bench.block_cycles(np.array(laps, np.uint32).reshape(-1, 3), 4) == [100, 1000]


def test_reads_follow_the_banks_and_the_reuse_cache():
    lines = [
        "IMAD.WIDE.U32.X R2 P0 R4.reuse R7 R2 P0",
        "IADD3.X R8 P1 R5 -R6 RZ P1 !PT",
        "IMAD.WIDE.U32.X R2 P0 R4 UR7 R2 P0",
        "IADD3.X R8 P1 R4 R6 R10 P1 !PT",
        "STG.E desc[UR4][R2.64+0x4] R9",
    ]
    code = [
        Instruction(at, "", op, (*rest,)) for at, (op, *rest) in enumerate(map(str.split, lines))
    ]
    assert count_reads(code, code + code[:1]) == {
        "IMAD.WIDE.U32.X": {"eop": 2, "E-p": 1},
        "IADD3.X": {"oe": 1, "eee": 1},
        "STG.E": {"po": 1},
    }
    assert [busiest_bank(reads) for reads in ("eop", "E-p", "eee", "oe", "")] == [2, 1, 3, 1, 0]


def test_the_command_names_an_unknown_experiment_and_a_missing_gpu(cli):
    assert "Did you mean 'pairs'" in cli("lab", "--experiment", "pair", status=2).stderr
    assert "No GPU was found" in cli("lab", env=NO_GPU, status=1).stderr


def test_on_a_gpu_compiler_built_sequences_are_labelled_so(cli, gpu):
    chosen = [
        word for name in ("intervals", "latencies", "banks") for word in ("--experiment", name)
    ]
    rows = cli.json("lab", "--compiler-built", *chosen)
    assert {row["built_by"] for row in rows} == {"compiler"}
    assert sum(row["cycles"] is not None for row in rows) >= 25
    (banks,) = LAB.read(next(cli.folder.rglob("banks.lab.json"))).points
    assert "needs exact sequences" in banks.skipped


def test_on_a_gpu_the_counted_clock_is_the_reported_one_without_tensor_cores(cli, gpu):
    rows = cli.json("lab", "--experiment", "clocks")
    assert {row["error"] for row in rows} == {None}
    assert rows[0]["cycles"] == pytest.approx(rows[0]["sm_clock_mhz"], rel=0.05)


def test_the_recorded_experiments_are_of_the_present_code_and_all_right():
    labs = Data([Source("recorded", RECORDED)]).labs
    assert any(lab.records.keys() == {*EXPERIMENTS} for lab in labs)
    assert {lab.notes(*lab.records) for lab in labs} == {""}


@pytest.mark.parametrize(
    ("first", "second", "reused", "plain"),
    [
        *((name, None, 4, 4) for name in ("IMAD.WIDE", "IMAD.WIDE.X", "IMAD.HI")),
        *((name, None, 2, 2) for name in ("IMAD", "IADD3", "DADD")),
        ("DFMA", None, 2, 3),
        ("IMAD.WIDE.X", "IADD3.X", 4, 5),
        ("IMAD.WIDE.X", "DFMA", 4, 6),
        ("IMAD", "DFMA", 2.05, 4.5),
    ],
)
def test_the_recorded_rates_agree_with_an_independent_measurement(first, second, reused, plain):
    """The figures were measured on an H100 with other exact sequences."""
    (h100,) = (lab for lab in Data([Source("recorded", RECORDED)]).labs if "H100" in lab.gpu)
    ours = [h100.group_cycles(first, second, o) for o in (REUSED, PLAIN)]
    assert ours == pytest.approx([reused, plain], rel=0.03)


def test_an_experiment_that_stops_is_recorded_and_the_next_one_runs(tmp_path, monkeypatch):
    def run(table, trials):
        if "loop_bytes" in trials[0].labels:
            raise EccbenchError("a fault")
        return [Point(labels={}, cycles=(1, 1, 1))]

    card = SimpleNamespace(device=made_up_piece().provenance.device)
    monkeypatch.setattr(lab, "open_backend", lambda name: card)
    monkeypatch.setattr(bench.Bench, "run", run)
    paths, _ = zip(
        *lab.run(["fetch", "intervals"], resolve({"results": str(tmp_path)})), strict=True
    )
    failures = [LAB.read(path).failures for path in paths]
    assert failures == [{"fetch (all of it)": "it stopped: a fault"}, {}]


def test_a_damaged_or_newer_record_is_refused_with_its_name(tmp_path):
    text = next(RECORDED.rglob("fetch.lab.json")).read_text()
    for changed, cause in (
        (text[:-99], "not a whole record"),
        (text.replace('"format": ', '"format": 9', 1), "Upgrade"),
    ):
        (tmp_path / "fetch.lab.json").write_text(changed)
        with pytest.raises(EccbenchError, match=rf"fetch\.lab\.json .*{cause}"):
            Data([Source("yours", tmp_path)]).stored(LAB)
