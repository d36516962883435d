"""Runs the simulator for the predictions that are not stored. This compiles the kernels."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace
from functools import partial

from eccbench import catalog
from eccbench.analysis.data.frames import Data
from eccbench.analysis.data.runs import Source
from eccbench.analysis.data.status import Status
from eccbench.analysis.model.predictions import Prediction, loop_predictions, predictions
from eccbench.build import identity
from eccbench.build.cache import cached
from eccbench.build.compile import build
from eccbench.build.plan import Shape, plan_of
from eccbench.build.unit import Unit
from eccbench.catalog import Benchmark
from eccbench.digests import digest
from eccbench.microbench import loops
from eccbench.operations import OPERATIONS
from eccbench.sass import disassembler
from eccbench.simulator import benchmarks, stored
from eccbench.simulator.loops import LoopPredictor
from eccbench.simulator.machine import Machine, machines
from eccbench.simulator.stored import Key, Outcome, StoredPrediction

# A kernel that was never measured is predicted at this batch size per SM, and with these steps.
_ROWS_PER_SM, _STEPS = 16_384, 1024


def _simulated(machine: Machine, benchmark: Benchmark, shape: Shape, key: Key) -> Outcome:
    def simulate() -> bytes:
        return (
            benchmarks.predict(machine, benchmark, shape, key.size, key.steps)
            .model_dump_json()
            .encode()
        )

    name = digest([key.model_dump_json(), machine.fingerprint])
    return Outcome.model_validate_json(cached(f"{name}.prediction", simulate).read_bytes())


def is_of_present_code(prediction: Prediction, benchmark: Benchmark) -> bool:
    row = prediction.row
    if row["status"] != Status.UNKNOWN:
        return bool(row["status"] == Status.CURRENT)
    unit = Unit(plan_of(benchmark))
    return bool(
        row["machine_code"] == identity.machine_code(unit, row["target"], Shape.parse(row["shape"]))
    )


def completed(prediction: Prediction, benchmark: Benchmark, machine: Machine) -> Prediction:
    """The same measurement of the present code, with a prediction."""
    shape = Shape.parse(prediction.row["shape"])
    return replace(prediction, outcome=_simulated(machine, benchmark, shape, prediction.key))


def unmeasured(benchmark: Benchmark, machine: Machine, shape: Shape | None) -> Prediction:
    """A prediction for the present code at a batch that fills the card."""
    unit, chained = Unit(plan_of(benchmark)), OPERATIONS[benchmark.operation].chained
    shape = shape or unit.plan.default_shape
    row = {
        **{key: getattr(benchmark, key) for key in ("operation", "curve", "variant")},
        "gpu": machine.device.name,
        "run": machine.device.name.removeprefix("NVIDIA "),
        "multiprocessors": machine.multiprocessors,
        "sm_clock_mhz": machine.clock_mhz,
        "batch": (benchmark.kernel.most_rows_per_sm or _ROWS_PER_SM) * machine.multiprocessors,
        "operations_per_row": _STEPS if chained else 1,
        "shape": str(shape),
        "machine_code": identity.machine_code(unit, machine.target, shape),
        "times_cpu": bool(unit.plan.cpu),
        "ops_per_s": None,
    }
    cubin = build(unit, machine.target, shape)
    code = disassembler.summarise(cubin, unit.plan.launches[-1].kernel, chained=chained)
    bare = Prediction(row, code, {}, None, machine.clock_share(code.opcodes))
    return completed(bare, benchmark, machine) if bare.can_be_simulated else bare


def _loop(machine: Machine, name: str, key: Key) -> Outcome:
    kernel = loops.Kernel(name, machine.target)
    found = LoopPredictor(machine, kernel.code).predict(kernel.loop, key.size)
    return Outcome(cycles=round(found.cycles, 2), bound=found.bound)


def _wanted(sources: Sequence[Source]) -> Iterator[tuple[str, Key, Machine, Callable[[], Outcome]]]:
    """What the last source has measured of the present code, on cards whose lab is known."""
    data, source = Data(sources), sources[-1]
    cards = machines(source.folder for source in sources)
    # The slowest kernels take longest to simulate, so they start first.
    for p in sorted(predictions(data), key=lambda p: p.row["ops_per_s"]):
        row = p.row
        simulable = row["status"] == Status.CURRENT and not row["times_cpu"] and row["gpu"] in cards
        simulable &= p.can_be_simulated
        if row["source"] == source.name and simulable:
            benchmark = catalog.find(row["operation"], row["curve"], row["variant"], source.plugins)
            card, shape = cards[row["gpu"]], Shape.parse(row["shape"])
            yield p.name, p.key, card, partial(_simulated, card, benchmark, shape, p.key)
    for loop in loop_predictions(data):
        if (
            loop.source == source.name
            and (machine := cards.get(loop.key.gpu))
            and loop.kernel in loops.kernels()
        ):
            yield loop.kernel, loop.key, machine, partial(_loop, machine, loop.kernel, loop.key)


def missing(sources: Sequence[Source]) -> list[str]:
    """The names of what `refresh` would simulate."""
    known = stored.current([source.folder for source in sources])
    return [name for name, key, _, _ in _wanted(sources) if key not in known]


def refresh(sources: Sequence[Source]) -> Iterator[str]:
    """Stores the last source's predictions in its folder, and yields the names of the new ones."""
    known, wanted = stored.current([source.folder for source in sources]), [*_wanted(sources)]
    kept = {key: known[key] for _, key, _, _ in wanted if key in known}

    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = {
            pool.submit(run): (name, key, card)
            for name, key, card, run in wanted
            if key not in kept
        }
        for job in as_completed(jobs):
            name, key, card = jobs[job]
            kept[key] = StoredPrediction(
                name=name, key=key, parameters=card.fingerprint, outcome=job.result()
            )
            # An interrupted refresh loses nothing.
            stored.write(sources[-1].folder, kept.values())
            yield name
    stored.write(sources[-1].folder, kept.values())
