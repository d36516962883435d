"""The latency of a load, for buffers from well inside L1 to well beyond it."""

from collections.abc import Iterator

import numpy as np

from eccbench.build.compile import build_alone
from eccbench.microbench import sources
from eccbench.microbench.bench import Bench, Buffer, block_cycles
from eccbench.records.lab import Cycles, Point

_LINE_WORDS, _LAUNCHES = 32, 3
_KIB = (16, 32, 64, 96, 128, 160, 192, 224, 256, 320, 512, 1024)


def texts() -> list[str]:
    return [sources.text("l1.cu")]


def fingerprint_parts() -> list[str]:
    return [sources.code("l1.cu"), str((_LINE_WORDS, _LAUNCHES, _KIB))]


def measure(bench: Bench) -> Iterator[Point]:
    backend, draw = bench.backend, np.random.default_rng(bench.seed)
    module = backend.load(build_alone(texts()[0], bench.target), {})
    end, laps = Buffer(backend, 1, 2), Buffer(backend, 1, 3)
    for kib in _KIB:
        lines = 1024 * kib // (4 * _LINE_WORDS)
        buffer, order = Buffer(backend, lines, _LINE_WORDS), draw.permutation(lines)
        # Each line starts with the address of the next, in one cycle through all of them.
        addresses = (buffer.address + 4 * _LINE_WORDS * order).astype(np.uint64)
        links = np.zeros((lines, _LINE_WORDS // 2), np.uint64)
        links[order, 0] = np.roll(addresses, -1)
        buffer.put(links.view(np.uint32))
        hops, samples = 2 * lines - 32, []
        for _ in range(_LAUNCHES):
            arguments = [hops, int(addresses[0]), end.address, laps.address]
            with bench.alone():
                bench.time(module, "chase", 1, 1, arguments)
                if end.get(1).view(np.uint64)[0, 0] == addresses[sources.PASSES * hops % lines]:
                    samples.append(block_cycles(laps.get(1), 1)[0] / hops)
        labels: dict[str, str | int] = {"bytes": 1024 * kib}
        right = len(samples) == _LAUNCHES
        yield (
            Point(labels=labels, cycles=Cycles.of(samples))
            if right
            else Point(labels=labels, error="a wrong result")
        )
