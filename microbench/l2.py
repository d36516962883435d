"""Measures what a persisting window gains: a buffer is read again after other traffic."""

from collections.abc import Iterator
from contextlib import nullcontext

import numpy as np

from eccbench.backends import driver
from eccbench.backends.base import Memory
from eccbench.backends.program import POISON
from eccbench.build.compile import build_alone
from eccbench.microbench import sources
from eccbench.microbench.bench import Bench, Buffer, block_cycles
from eccbench.records.lab import Cycles, Point
from eccbench.simulator.core import LANES

_LINE_WORDS, _VECTOR_BYTES, _THREADS = 32, 16, 1024
_HOPS, _LAUNCHES = 2048, 7
# The buffer is a sixth of L2, and so lies inside the window that the back end gives a kernel.
_SHARE = 6
# The other traffic, in percent of the size of L2.
_TRAFFIC = (0, 25, 50, 75, 100, 150, 200, 400)


def texts() -> list[str]:
    return [sources.text("l2.cu")]


def fingerprint_parts() -> list[str]:
    return [sources.code("l2.cu"), str((_LINE_WORDS, _THREADS, _HOPS, _LAUNCHES, _SHARE, _TRAFFIC))]


class _Reader:
    def __init__(self, bench: Bench, size: int) -> None:
        self.bench, self.backend = bench, bench.backend
        self.blocks = self.backend.device.multiprocessors
        self.module = self.backend.load(build_alone(texts()[0], bench.target), {})
        lines = size // (4 * _LINE_WORDS)
        # One cycle through all lines, in an order that no prefetcher can guess.
        draw = np.random.default_rng(bench.seed)
        order = np.append(0, 1 + draw.permutation(lines - 1))
        words = draw.integers(2**32, size=(lines, _LINE_WORDS), dtype=np.uint32)
        words[order, 0] = np.roll(order, -1) * _LINE_WORDS
        self.answers = {
            "latency": order[_HOPS % lines] * _LINE_WORDS,
            "bandwidth": words.sum(dtype=np.uint32),
        }
        buffer = self.buffer = Buffer(self.backend, lines, _LINE_WORDS)
        buffer.put(words)
        self.memory = buffer.part(lines)
        self.results = Buffer(self.backend, self.blocks * _THREADS, 1)
        self.laps = Buffer(self.backend, self.blocks * _THREADS // LANES, 3)

    def sweep(self, address: int, size: int) -> None:
        arguments = [size // _VECTOR_BYTES, address, self.results.address, self.laps.address]
        self.module.launch("sweep", self.blocks, _THREADS, arguments)

    def cycles(self, measure: str, other: Memory, traffic: int) -> float | None:
        """The cycles of one hop or of the whole sweep, or None if the result is wrong."""

        def enqueue() -> None:
            # The back end empties L2 by writing. This leaves no line that must be written back.
            self.sweep(other.address, other.size)
            self.sweep(self.memory.address, self.memory.size)
            self.sweep(other.address, traffic)
            self.backend.fill(self.results.part(self.blocks * _THREADS), POISON)
            if measure == "bandwidth":
                self.sweep(self.memory.address, self.memory.size)
            else:
                arguments = [_HOPS, self.memory.address, self.results.address, self.laps.address]
                self.module.launch("chase", 1, 1, arguments)

        self.bench.timings.append(self.backend.time(enqueue))
        blocks, threads, count = (
            (self.blocks, _THREADS, 1) if measure == "bandwidth" else (1, 1, _HOPS)
        )
        if self.results.get(blocks * threads).sum(dtype=np.uint32) != self.answers[measure]:
            return None
        return max(block_cycles(self.laps.get(blocks * -(-threads // LANES)), blocks)) / count


def measure(bench: Bench) -> list[Point]:
    with bench.alone():
        return [*_points(bench)]


def _points(bench: Bench) -> Iterator[Point]:
    size, backend = driver.attribute("L2_CACHE_SIZE"), bench.backend
    reader, other = _Reader(bench, size // _SHARE), backend.allocate(size * max(_TRAFFIC) // 100)
    for window in ("no", "yes"):
        with backend.persisting(reader.memory) if window == "yes" else nullcontext() as kept:
            for measure in reader.answers:
                for percent in _TRAFFIC:
                    labels: dict[str, str | int] = {"measure": measure, "window": window}
                    labels |= {
                        "traffic_percent": percent,
                        "bytes": reader.memory.size,
                        "l2_bytes": size,
                    }
                    if kept == 0:
                        yield Point(labels=labels, skipped="this card has no persisting L2")
                        continue
                    traffic = size * percent // 100
                    runs = [reader.cycles(measure, other, traffic) for _ in range(_LAUNCHES)]
                    right = [cycles for cycles in runs if cycles is not None]
                    if len(right) < len(runs):
                        yield Point(labels=labels, error="a wrong result")
                    else:
                        yield Point(labels=labels, cycles=Cycles.of(right))
