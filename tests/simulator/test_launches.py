"""The simulator runs real kernels, and takes its parameters from the lab's records."""

import re
import shutil

import pytest

from eccbench import catalog
from eccbench.build.compile import build
from eccbench.build.plan import Shape, plan_of
from eccbench.build.unit import Unit
from eccbench.errors import EccbenchError
from eccbench.files import RECORDED
from eccbench.limbs import row_at
from eccbench.microbench import lab, sources
from eccbench.microbench.sequences import rewriter
from eccbench.operations import expected, random_rows
from eccbench.records.lab import LAB
from eccbench.sass import disassembler
from eccbench.sass.instructions import parse
from eccbench.sass.loops import Graph
from eccbench.simulator import machine
from eccbench.simulator.launches import SimulatedProgram
from eccbench.simulator.loops import LoopPredictor


@pytest.fixture(scope="module")
def card():
    return machine.find("H100", [RECORDED])


@pytest.mark.parametrize(
    "name",
    [
        *(f"mulmod.sm2.{v}" for v in ("sos", "tuned-iadd3", "dpf", "ci-2thread", "cgbn-style-4")),
        "point-add.sm2.gecc",
    ],
)
def test_the_emulated_machine_code_gives_the_references_results(card, name):
    """Trip counts come from this emulation, so it must take the branches that a GPU takes."""
    benchmark, shape = catalog.find(*name.split(".")), Shape(128, 1)
    plan, inputs = plan_of(benchmark), random_rows(benchmark.operation, benchmark.curve, 5)
    program = SimulatedProgram(card, plan, shape, build(Unit(plan), card.target, shape))
    steps = 3 if benchmark.operation == "mulmod" else 1
    prepared = program.prepare(inputs, 200, steps)
    program.time(prepared, prepared.blocks)
    wanted = [expected(benchmark.operation, benchmark.curve, row, steps) for row in inputs]
    assert [row_at(prepared.outputs, index) for index in range(200)] == wanted * 40


@pytest.mark.parametrize(
    ("experiment", "labels", "warps"),
    [
        *(("control", {"instruction": name}, 1) for name in ("BRA", "BSYNC", "YIELD", "BAR")),
        ("control", {"instruction": "burst of POPC", "burst": 24}, 1),
        ("control", {"instruction": "paused far BRA", "jumps": 22}, 1),
        ("fetch", {"instruction": "FFMA", "loop_bytes": 48 * 1024}, 1),
        ("banks", {"reads": "eo-", "additions": 1, "their_reads": "eoe"}, 4),
        ("banks", {"reads": "eod", "additions": 1, "their_reads": "eoe"}, 4),
        ("units", {"instruction": "IMMA.16832.U8.U8", "partner": "IMAD.WIDE.U32"}, 4),
        ("units", {"instruction": "STSM.16.M88.4"}, 4),
        ("scoreboards", {"instruction": "LDSM.16.M88.4", "scoreboard": "result"}, 1),
    ],
)
def test_the_derived_parameters_give_the_experiments_cycles_back(
    card, tmp_path, experiment, labels, warps
):
    trials = lab._trials(experiment, card.target, False)
    (trial,) = (t for t in trials if labels.items() <= t.labels.items())
    record = LAB.read(next(RECORDED.glob(f"h100*/{experiment}.lab.json")))
    (point,) = (p for p in record.points if p.labels == {**trial.labels, "warps": warps})
    rewriter.write(cubin := tmp_path / "trial.cubin", trial.body, card.target)
    # The lab's addresses have no bank conflict, and nor has R250, which stays 0. The predictor
    # would load random ones.
    listing = re.sub(
        r"((?:LDSM|STSM)[^;]*\[)R\d+", r"\1R250", disassembler.listing(cubin, sources.KERNEL)
    )
    code = parse(listing)
    inner = (loop for loop in Graph(code).loops() if not loop.has_inner_loops)
    loop = max(inner, key=lambda loop: max(loop.trip) - min(loop.trip))
    trip = LoopPredictor(card, code).predict(loop, warps).cycles
    # In fetching, the card's own SMs differ from their median by up to 18%.
    wanted = pytest.approx(point.cycles.median, rel=0.05 if experiment == "fetch" else 0.03)
    assert trip * trial.group / len(trial.body) == wanted


def test_a_card_needs_every_experiment_of_the_model(tmp_path):
    for path in RECORDED.glob("h100*/*.lab.json"):
        shutil.copy(path, tmp_path)
    assert machine.find("h100", [tmp_path]).multiprocessors == 132
    (tmp_path / "units.lab.json").unlink()
    with pytest.raises(EccbenchError, match="eccbench lab"):
        machine.find("h100", [tmp_path])
