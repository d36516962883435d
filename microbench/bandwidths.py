"""An SM's cycles for a line of data or of instructions, alone and beside the other SMs."""

from collections.abc import Iterator

from eccbench.backends import driver
from eccbench.backends.program import POISON
from eccbench.build.compile import build_alone
from eccbench.microbench import sources
from eccbench.microbench.bench import Bench, Buffer, block_cycles
from eccbench.records.lab import Cycles, Label, Point
from eccbench.sass.instructions import WORD_BYTES
from eccbench.simulator.core import LANES, LINE_BYTES, SCHEDULERS

# A block's region is a multiple of what its threads have in flight (bandwidths.cu).
_THREADS, _STEP_BYTES, _TRIPS = 1024, 1 << 16, 8
# The regions together have about so many percent of the size of L2.
_REGIONS = (25, 50, 65, 80, 100, 115, 400)
# One short loop fits the second instruction cache, and two do not. Two long ones fit the third.
_INSTRUCTIONS, _LOOP_TRIPS = {"short_loop": 1536, "long_loop": 3072}, 200
# The warps of an SM, whether neighbouring SMs run different loops, and the delay between warps.
_CODES = {"the same": (1, 0, 0), "different": (1, 1, 0), "scattered": (SCHEDULERS, 0, 200)}
# The buffer is filled with this byte, so a word has it four times.
_BYTE = 3


def texts() -> list[str]:
    return [sources.text("bandwidths.cu", **{name.upper(): n for name, n in _INSTRUCTIONS.items()})]


def fingerprint_parts() -> list[str]:
    sizes = _STEP_BYTES, _TRIPS, _REGIONS, _INSTRUCTIONS, _LOOP_TRIPS, _CODES
    return [sources.code("bandwidths.cu"), str(sizes)]


def measure(bench: Bench) -> Iterator[Point]:
    backend, everywhere = bench.backend, bench.backend.device.multiprocessors
    module = backend.load(build_alone(texts()[0], bench.target), {})
    step = driver.attribute("L2_CACHE_SIZE") / everywhere / _STEP_BYTES
    sizes = sorted({_STEP_BYTES * max(round(step * percent / 100), 1) for percent in _REGIONS})
    memory = backend.allocate(everywhere * sizes[-1])
    results = Buffer(backend, everywhere * _THREADS, 1)
    laps = Buffer(backend, everywhere * _THREADS // LANES, 3)

    def point(
        kernel: str,
        shape: tuple[int, int],
        scalars: list[int],
        lines: int,
        result: int,
        **more: Label,
    ) -> Point:
        blocks, threads = shape
        with bench.alone():
            backend.fill(memory, _BYTE)
            backend.fill(results.part(blocks * threads), POISON)
            addresses = memory.address, results.address, laps.address
            bench.time(module, kernel, blocks, threads, [*scalars, *addresses])
            right = (results.get(blocks * threads) == result % 2**32).all()
            cycles = block_cycles(laps.get(blocks * threads // LANES), blocks)
        labels = {"kernel": kernel, "multiprocessors": blocks, **more}
        if not right:
            return Point(labels=labels, error="a wrong result")
        return Point(labels=labels, cycles=Cycles.of([count / lines for count in cycles]))

    for kernel, word in (("reads", _BYTE * 0x01010101), ("writes", 1)):
        for blocks, size in ((1, sizes[-1]), *((everywhere, size) for size in sizes)):
            total = word * sources.PASSES * _TRIPS * size // (4 * _THREADS)
            lines = _TRIPS * size // LINE_BYTES
            yield point(kernel, (blocks, _THREADS), [_TRIPS, size // 4], lines, total, bytes=size)
    for kernel, count in _INSTRUCTIONS.items():
        total = sources.PASSES * _LOOP_TRIPS * count
        lines = _LOOP_TRIPS * count * WORD_BYTES // LINE_BYTES
        for code, (warps, *scalars) in _CODES.items():
            shape = everywhere, warps * LANES
            yield point(kernel, shape, [_LOOP_TRIPS, *scalars], lines, total, code=code)
