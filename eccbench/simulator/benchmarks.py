"""Predicts a benchmark's rate, by running a part of its launch on the simulator."""

from eccbench.build.compile import build
from eccbench.build.plan import Shape, plan_of
from eccbench.build.unit import Unit
from eccbench.catalog import Benchmark
from eccbench.operations import random_rows
from eccbench.simulator import bounds, core
from eccbench.simulator.core import LANES, SCHEDULERS, Statistics
from eccbench.simulator.launches import SimulatedProgram
from eccbench.simulator.machine import Machine
from eccbench.simulator.stored import Outcome

# The inputs repeat after so many. It is no multiple of a warp, so that warps differ.
_DISTINCT_INPUTS = 37
# A chain is timed with these numbers of steps. Its time is linear in them.
_STEPS = (16, 112)
# A grid that stays on the card is timed for so many instructions, and a wave of blocks for at most
# so many. The rest are only counted.
_GRID_SAMPLE, _WAVE_SAMPLE = 12_000_000, 32_000_000
# The grid's sample grows with its rows beyond these, since the first pass over them is untypical.
_SAMPLED_ROWS = 16_384
# That grid's instructions are counted with these rows for each thread, in which they are linear.
_ROWS_PER_THREAD = (1, 2)
# A wave of blocks that takes longer than this shows the steady state by itself.
_LONG_WAVE_CYCLES = 1_000_000


def _extrapolated(sizes: tuple[int, int], cycles: tuple[float, float], size: float) -> float:
    return cycles[0] + (cycles[1] - cycles[0]) * (size - sizes[0]) / (sizes[1] - sizes[0])


class _Benchmark:
    def __init__(self, machine: Machine, benchmark: Benchmark, shape: Shape) -> None:
        self._plan, self._shape = plan_of(benchmark), shape
        cubin = build(Unit(self._plan), machine.target, shape)
        self.program = SimulatedProgram(machine, self._plan, shape, cubin)
        self._inputs = random_rows(benchmark.operation, benchmark.curve, _DISTINCT_INPUTS)

    def cycles(self, rows: int, steps: int) -> tuple[float, Statistics]:
        """The cycles of a launch with so many rows on the SM, and the last simulation's counts."""
        if steps > _STEPS[1]:
            (few, _), (many, statistics) = (self.cycles(rows, count) for count in _STEPS)
            return _extrapolated(_STEPS, (few, many), steps), statistics
        if self._plan.launches[0].grid == "resident":
            return self._of_resident_grid(rows, steps)
        return self._of_waves(rows, steps)

    def _count(self, rows: int, steps: int) -> int:
        return self.program.count(self.program.prepare(self._inputs, rows, steps))

    def _of_whole_launch(self, rows: int, steps: int) -> tuple[float, Statistics]:
        """The SMs start together, and stay in step through a short launch."""
        launch = self.program.prepare(self._inputs, rows, steps)
        statistics = self.program.time(launch, launch.blocks)
        return statistics.cycles, statistics

    def _of_resident_grid(self, rows: int, steps: int) -> tuple[float, Statistics]:
        """The sample has the whole batch, on which the hits in the caches depend."""
        blocks = self.program.blocks(rows)
        instances = blocks * (self._shape.threads // self._plan.lanes)
        if rows <= instances * _ROWS_PER_THREAD[1]:
            return self._of_whole_launch(rows, steps)
        few, many = (self._count(count * instances, steps) for count in _ROWS_PER_THREAD)
        issued = blocks * _extrapolated(_ROWS_PER_THREAD, (few, many), rows / instances)
        if issued < (sample := _GRID_SAMPLE * max(rows // _SAMPLED_ROWS, 1)):
            return self._of_whole_launch(rows, steps)
        launch = self.program.prepare(self._inputs, rows, steps, in_step=False)
        statistics = self.program.time(launch, blocks, sample=sample)
        return issued * statistics.cycles / statistics.issued, statistics

    def _of_waves(self, rows: int, steps: int) -> tuple[float, Statistics]:
        """Blocks take each other's places, so an SM issues at a steady rate."""
        blocks, wave = self.program.blocks(rows), self.program.resident
        if blocks <= wave:
            return self._of_whole_launch(rows, steps)
        launch = self.program.prepare(self._inputs, rows, steps, in_step=False)
        settled = _LONG_WAVE_CYCLES if blocks > 3 * wave else 0
        statistics = self.program.time(launch, wave, settled=settled, sample=_WAVE_SAMPLE)
        if ended := statistics.finished_blocks:
            per_block = statistics.issued_by_finished / ended
        else:
            per_block = self._count(rows, steps)
        return blocks * per_block * statistics.cycles / statistics.issued, statistics


def predict(machine: Machine, benchmark: Benchmark, shape: Shape, rows: int, steps: int) -> Outcome:
    """`rows` is the batch size per SM, and `steps` the length of a chain, or 1."""
    simulated = _Benchmark(machine, benchmark, shape)
    cycles, statistics = simulated.cycles(rows, steps)
    code, decoded = simulated.program.code, simulated.program.decoded
    unknown = {i.name for at, i in enumerate(code) if not core.call("is_emulated", decoded, at)}
    notes = [*filter(None, [machine.assumption(i.opcode for i in code)])]
    notes += [f"the results of {', '.join(sorted(unknown))} are not emulated"] * bool(unknown)
    return Outcome(
        cycles=round(cycles * SCHEDULERS * LANES / (rows * steps), 2),
        bound=bounds.bound(statistics),
        utilisation={
            name: round(share, 3) for name, share in bounds.utilisation(statistics).items()
        },
        idle={
            name: round(share, 3)
            for name, share in bounds.idle_shares(statistics).items()
            if share >= 0.001
        },
        notes=notes,
    )
