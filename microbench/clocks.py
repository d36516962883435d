"""An SM's cycles in a microsecond, with and without instructions of the tensor cores.

A card can slow its clock while these run, and the driver goes on reporting the full one.
"""

from collections.abc import Iterator
from itertools import product

from eccbench.backends.program import POISON
from eccbench.build.compile import build_alone
from eccbench.microbench import sources
from eccbench.microbench.bench import Bench, Buffer
from eccbench.records.lab import Cycles, Label, Point
from eccbench.sass.isa import number_of
from eccbench.simulator.core import LANES, SCHEDULERS

# A product of matrices of ones has this value in every entry.
_DEPTHS = {"NONE": 0, "IMMA": 32, "HMMA": 16, "DMMA": 4}
# The multiplies between two matrix instructions, and those of a launch, which takes milliseconds.
_GAPS, _MULTIPLIES = (4, 32, 256, 2048), 1 << 18
_FIRST_ARCHITECTURE = 80


def texts() -> list[str]:
    return [sources.text("clocks.cu")]


def fingerprint_parts() -> list[str]:
    return [sources.code("clocks.cu"), str((_GAPS, _MULTIPLIES))]


def measure(bench: Bench) -> Iterator[Point]:
    backend, blocks = bench.backend, bench.backend.device.multiprocessors
    module, warps = backend.load(build_alone(texts()[0], bench.target), {}), blocks * SCHEDULERS
    counts = Buffer(backend, warps, 3)
    for (name, depth), gap in product(_DEPTHS.items(), _GAPS):
        labels: dict[str, Label] = {"instruction": name if depth else "none", "gap": gap}
        if depth and number_of(bench.target) < _FIRST_ARCHITECTURE:
            yield Point(labels=labels, skipped=f"it needs sm_{_FIRST_ARCHITECTURE}")
            continue
        trips = _MULTIPLIES // gap
        with bench.alone():
            backend.fill(counts.part(warps), POISON)
            arguments = [trips, gap, 1, counts.address]
            bench.time(module, f"clock_{name}", blocks, SCHEDULERS * LANES, arguments)
            cycles, nanoseconds, sums = counts.get(warps).T
        if (sums == trips * (1 + depth)).all():
            yield Point(labels=labels, cycles=Cycles.of((1e3 * cycles / nanoseconds).tolist()))
        else:
            yield Point(labels=labels, error="a wrong result")
