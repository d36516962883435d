"""Predicts the cycles of a loop whose inputs are not known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eccbench.errors import EccbenchError
from eccbench.sass.instructions import Instruction
from eccbench.sass.loops import Loop
from eccbench.simulator import bounds, core
from eccbench.simulator.core import LANES, SCHEDULERS, WAITS, Statistics
from eccbench.simulator.machine import Machine

# A warp runs about so many instructions, and at least so many trips. The start then hardly counts.
_INSTRUCTIONS, _FEWEST_TRIPS = 12_000, 8
# native/runners.hpp wraps shared and local memory around, and global memory, after so many bytes.
_WRAP_BYTES, _GLOBAL_BYTES = 512, 1 << 18


@dataclass(frozen=True)
class LoopPrediction:
    # A scheduler's cycles for one trip of one warp.
    cycles: float
    bound: str
    # For each instruction of the trip: the cycles that a warp waits to issue it, by cause.
    waits: list[dict[str, float]]


class LoopPredictor:
    def __init__(self, machine: Machine, code: Sequence[Instruction]) -> None:
        self._machine, self._size = machine, len(code)
        self._decoded, self._costs = core.Decoded(code), machine.costs(code)

    def predict(self, loop: Loop, warps: int) -> LoopPrediction:
        """`warps` are on each of the four schedulers, and form one block."""
        machine, trips = self._machine, max(_INSTRUCTIONS // len(loop.trip), _FEWEST_TRIPS)
        threads = warps * SCHEDULERS * LANES
        bank = core.first_bank(machine.target, threads, machine.multiprocessors, 0, b"")
        memory = np.random.default_rng(0).integers(256, size=_GLOBAL_BYTES, dtype=np.uint8)
        statistics, waits = Statistics(), np.zeros((self._size, len(WAITS)))
        if not core.call(
            "simulate_loop",
            *(self._decoded, self._costs, machine.card),
            core.Launch({0: bank}, memory, _WRAP_BYTES, _WRAP_BYTES),
            *(np.array(loop.entry, np.int32), len(loop.entry)),
            *(np.array(loop.trip, np.int32), len(loop.trip)),
            *(trips, warps * SCHEDULERS, statistics, waits),
        ):
            raise EccbenchError(f"The loop at {loop.address:#x} does not end in the simulator.")
        # A function that the trip calls twice has its instructions twice.
        visits = np.bincount(loop.trip, minlength=self._size).clip(1)
        each = (waits / visits[:, None] / (trips * warps))[loop.trip].tolist()
        return LoopPrediction(
            statistics.cycles / (trips * warps),
            bounds.bound(statistics),
            [{name: c for name, c in zip(WAITS, row, strict=True) if c} for row in each],
        )
