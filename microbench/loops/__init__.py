"""Small CUDA kernels that test the simulator. They played no part in building it."""

import os
import re
import struct
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from eccbench.backends.program import POISON
from eccbench.build.compile import build_alone
from eccbench.digests import code_of
from eccbench.limbs import Column
from eccbench.microbench import sources
from eccbench.microbench.bench import Bench, Buffer, block_cycles
from eccbench.records.lab import Cycles, Label, Point
from eccbench.sass import disassembler
from eccbench.sass.instructions import Instruction, parse
from eccbench.sass.loops import Graph, Loop
from eccbench.simulator import core
from eccbench.simulator.core import GLOBAL_BASE, LANES, SCHEDULERS

WARPS = (1, 2, 4)
_FILES = ("integer", "floating", "cooperative", "large")
# A warp runs about so many instructions in the timed pass, and at least so many trips.
_INSTRUCTIONS, _FEWEST_TRIPS = 40_000, 12
_INPUT_WORDS, _MOST_THREADS = 1 << 14, max(WARPS) * SCHEDULERS * LANES


def _text(file: str) -> str:
    return sources.text("loops/frame.cuh", f"loops/{file}.cu")


def texts() -> list[str]:
    return [*map(_text, _FILES)]


def fingerprint_parts() -> list[str]:
    return [*map(code_of, texts()), str((WARPS, _INSTRUCTIONS, _FEWEST_TRIPS))]


@cache
def kernels() -> dict[str, str]:
    """The file of each kernel, by its name."""
    return {
        name: file
        for file in _FILES
        for name in re.findall(r"^LOOP\((\w+)", _text(file), re.MULTILINE)
    }


class Kernel:
    def __init__(self, name: str, target: str) -> None:
        self.name, self._target = name, target
        self.cubin = build_alone(_text(kernels()[name]), target)
        self.code: list[Instruction] = parse(disassembler.listing(self.cubin, name))
        # The timed loop is the longest between the two readings of the clock.
        start, *_, stop = (at for at, i in enumerate(self.code) if "SR_CLOCKLO" in i.operands)
        timed = (
            loop
            for loop in Graph(self.code).loops()
            if start < loop.trip[0] < stop and stop not in loop.trip
        )
        self.loop: Loop = max(timed, key=lambda loop: len(loop.trip))
        self.trips = max(_INSTRUCTIONS // len(self.loop.trip), _FEWEST_TRIPS)

    def expected(self, inputs: Column, warps: int) -> Column:
        """What the emulator leaves in one block's output."""
        threads, usage = warps * SCHEDULERS * LANES, disassembler.usage(self.cubin, self.name)
        memory = np.concatenate([inputs.ravel(), np.zeros(2 * threads, np.uint32)])
        addresses = (GLOBAL_BASE + 4 * words for words in (0, inputs.size, inputs.size + threads))
        parameters = struct.pack("@I3Q", self.trips, *addresses)
        bank = core.first_bank(self._target, threads, 1, usage.stack_bytes, parameters)
        launch = core.Launch(
            {0: bank}, memory.view(np.uint8), usage.shared_bytes, usage.stack_bytes
        )
        core.call("emulate_block", core.Decoded(self.code), launch, threads // LANES, core.ENDLESS)
        return memory[inputs.size :][:threads]


def measure(bench: Bench) -> Iterator[Point]:
    backend, blocks = bench.backend, bench.backend.device.multiprocessors
    values = np.random.default_rng(bench.seed).integers(
        2**32, size=(_INPUT_WORDS, 1), dtype=np.uint32
    )
    inputs, outputs = Buffer(backend, _INPUT_WORDS, 1), Buffer(backend, blocks * _MOST_THREADS, 1)
    laps = Buffer(backend, blocks * _MOST_THREADS // LANES, 3)
    inputs.put(values)

    def prepare(name: str) -> tuple[Kernel, list[Column]]:
        kernel = Kernel(name, bench.target)
        return kernel, [kernel.expected(values, warps) for warps in WARPS]

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        prepared = [*pool.map(prepare, kernels())]
    for kernel, answers in prepared:
        module = backend.load(kernel.cubin, {})
        for warps, expected in zip(WARPS, answers, strict=True):
            labels: dict[str, Label] = {"kernel": kernel.name, "warps": warps}
            with bench.alone():
                backend.fill(outputs.part(blocks * expected.size), POISON)
                arguments = [kernel.trips, inputs.address, outputs.address, laps.address]
                bench.time(module, kernel.name, blocks, expected.size, arguments)
                right = (outputs.get(blocks * expected.size).reshape(blocks, -1) == expected).all()
                counts = block_cycles(laps.get(blocks * expected.size // LANES), blocks)
            cycles = Cycles.of([count / (warps * kernel.trips) for count in counts])
            yield (
                Point(labels=labels, cycles=cycles)
                if right
                else Point(labels=labels, error="wrong values")
            )
