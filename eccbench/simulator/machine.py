"""The model's parameters for one card, each computed from the lab's records of that card."""

import ctypes
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from eccbench.digests import digest
from eccbench.errors import EccbenchError
from eccbench.records.lab import LAB, MODEL_EXPERIMENTS, Cycles, Experiment, Label, LabRecord
from eccbench.sass.disassembler import Usage
from eccbench.sass.instructions import WORD_BYTES, Instruction
from eccbench.sass.isa import number_of
from eccbench.simulator.core import LANES, LINE_BYTES, SCHEDULERS, Card, Cost, Unit
from eccbench.simulator.opcodes import HOLD_THEIR_WARP, PROBES, STAND_IN, STORES, Route, probe_for

DEFAULT_GPU = "H100"
WIDE = "IMAD.WIDE.U32"
# The compiler gives a branch this stall count. The BSSY before each BSYNC in the lab has it too.
BRANCH_STALL = 5
# An instruction has a unit if it cannot overlap with the opcode that stands here for that unit.
PARTNERS = {
    Unit.ALU: "IADD3",
    Unit.MULTIPLIER: "IMAD",
    Unit.FP32: "FFMA",
    Unit.FP64: "DFMA",
    Unit.UNIFORM: "UIADD3",
}
# The lines that a jump brings into the SM's instruction caches, and into the last (fetch.hpp).
_SM_LINES, _LAST_LINES = 4, 6
_MATRIX_ACCESSES, _MATRICES = {"LDSM.16.M88.4": "LDS", "STSM.16.M88.4": "STS"}, 4
# From NVIDIA's tables: the most warps and KiB of shared memory of an SM, by architecture.
_LIMITS = {70: (64, 96), 75: (32, 64), 80: (64, 164), 86: (48, 100), 90: (64, 228), 110: (48, 100)}
_REGISTERS, _MOST_BLOCKS = 65536, 32


def _crossing(points: Sequence[tuple[float, float]]) -> float:
    """The x at which y, which rises from a plateau to another, is halfway between them."""
    middle = (min(y for _, y in points) + max(y for _, y in points)) / 2
    for (x, y), (next_x, next_y) in itertools.pairwise(points):
        if y <= middle < next_y:
            return x + (next_x - x) * (middle - y) / (next_y - y)
    return points[-1][0]


class Machine:
    """A card as the simulator sees it."""

    def __init__(self, records: Mapping[Experiment, LabRecord]) -> None:
        self._records = records
        self.device = records["units"].provenance.device
        self.target, self.multiprocessors = self.device.target, self.device.multiprocessors
        self.clock_mhz = records["units"].sm_clock_mhz
        self._costs: dict[str, Cost] = {}

    def _ranges(
        self, experiment: Experiment, by: str = "", **labels: Label
    ) -> list[tuple[int, Cycles]]:
        """The cycles of the points with these labels, in the order of the label `by`."""
        points = (p for p in self._records[experiment].points if labels.items() <= p.labels.items())
        found = sorted((int(p.labels.get(by, 0)), p.cycles) for p in points if p.cycles)
        if not found:
            raise EccbenchError(
                f"The experiment {experiment} on the {self.device.name} has no result for "
                f"{', '.join(map(str, labels.values()))}. "
                f"Run `eccbench lab --experiment {experiment}`."
            )
        return found

    def _series(self, experiment: Experiment, by: str, **labels: Label) -> list[tuple[int, float]]:
        return [(at, cycles.median) for at, cycles in self._ranges(experiment, by, **labels)]

    def _cycles(self, experiment: Experiment, **labels: Label) -> float:
        return min(cycles for _, cycles in self._series(experiment, "", **labels))

    def _whole(self, experiment: Experiment, **labels: Label) -> int:
        return round(self._cycles(experiment, **labels))

    @cached_property
    def _measured(self) -> set[Label]:
        alone = (p for p in self._records["units"].points if p.cycles and not p.labels["partner"])
        return {"LDG", *HOLD_THEIR_WARP, *(point.labels["instruction"] for point in alone)}

    def _interval(self, name: str, partner: str = "") -> float:
        return self._cycles("units", instruction=name, partner=partner)

    def _delays(self, first: str, second: str, **labels: Label) -> dict[int, int]:
        """For each stall count between the two, the cycles by which the second is late."""
        points = self._series("distances", "stall", first=first, second=second, **labels)
        return {
            stall: round(cycles - stall - points[-1][1] + points[-1][0]) for stall, cycles in points
        }

    def _wait(self, name: str, scoreboard: str, registers: int) -> int:
        """The cycles until a scoreboard clears, without those that the source registers add."""
        cycles = self._whole("scoreboards", instruction=name, scoreboard=scoreboard, form="plain")
        return cycles - registers * self._register_interval

    @cached_property
    def _register_interval(self) -> int:
        forms = ("plain", "lane by number")
        two, one = (
            self._whole("scoreboards", instruction="SHFL.IDX", scoreboard="result", form=f)
            for f in forms
        )
        return two - one

    def _fixed_cost(self, name: str, route: Route) -> Cost:
        cost, interval = Cost(), self._interval(name)
        if name.startswith((WIDE, "IMAD.HI")):
            stalled = (self._cycles("distances", first=n, second="NOP") for n in (WIDE, "IMAD"))
            cost.freeze = round(next(stalled) - next(stalled))
        for unit, partner in PARTNERS.items():
            if partner in self._measured and self._interval(name, partner) > 0.95 * (
                interval + self._interval(partner)
            ):
                cost.busy[unit] = round(interval) - cost.freeze
        if route is Route.FP32 and round(interval) < round(self._interval("IMAD")):
            cost = Cost(either_multiplier=round(self._interval("IMAD")))
        if cost.busy[Unit.FP64]:
            self._add_port_conflicts(cost, "DFMA")
        return cost

    def _add_port_conflicts(self, cost: Cost, name: str) -> None:
        for field, second in (("blocks_narrow", "IADD3"), ("blocks_wide", WIDE)):
            setattr(
                cost,
                field,
                sum(1 << s for s, late in self._delays(name, second).items() if late > 0),
            )
        if any(p.labels["instruction"] == name for p in self._records["scoreboards"].points):
            cost.latency, cost.read_latency = (
                self._wait(name, b, 0) for b in ("result", "sources")
            )

    def _measured_cost(self, name: str) -> Cost:
        cost, route = Cost(), PROBES[name].route
        if route in (Route.FIXED, Route.FP32):
            return self._fixed_cost(name, route)
        if route is Route.MATRIX:
            cost.busy[Unit.TENSOR] = round(self._interval(name))
            fp64, free = (self._whole("distances", first=name, second=s) for s in ("DFMA", "NOP"))
            cost.busy[Unit.FP64] = 1 + fp64 - free if fp64 > free else 0
            self._add_port_conflicts(cost, name)
        elif route is Route.SPECIAL:
            cost.busy[Unit.SPECIAL] = round(self._interval(name))
            cost.latency, cost.read_latency = (
                self._wait(name, b, 0) for b in ("result", "sources")
            )
        elif name in HOLD_THEIR_WARP:
            alone = self._whole("control", instruction=name, warps=1)
            cost.holds_warp = alone - BRANCH_STALL * (name == "BSYNC")
            cost.busy[Unit.ADDRESS] = round(self._cycles("control", instruction=name) / SCHEDULERS)
        elif name == "LDG":
            cost = self._measured_cost("LDS")
            cost.latency = self._whole("l1") - 2 * self._register_interval
        elif name in _MATRIX_ACCESSES:
            # These probes pass through the banks once for each matrix, which the simulator adds.
            cost = self._measured_cost(_MATRIX_ACCESSES[name])
            cost.busy[Unit.LOAD_STORE] = round(self._interval(name) / SCHEDULERS / _MATRICES)
            if name not in STORES:
                cost.latency = self._wait(name, "result", _MATRICES)
        elif route is not Route.NONE:
            registers = {"SHFL.IDX": 2, "STS": 2, "LDS": 1, "REDUX.SUM": 1}.get(name, 0)
            unit = Unit.LOAD_STORE if route is Route.LOAD_STORE else Unit.ADDRESS
            cost.busy[unit] = max(round(self._interval(name) / SCHEDULERS), 1)
            cost.latency = cost.read_latency = self._wait(name, "sources", registers)
            if name not in STORES:
                cost.latency = self._wait(name, "result", registers)
        return cost

    def _stand_in(self, opcode: str) -> tuple[str, bool]:
        name, same = probe_for(opcode)
        if name in self._measured:
            return name, same
        stand_in = STAND_IN[PROBES[name].route]
        return stand_in if stand_in in self._measured else "IADD3", False

    def costs(self, code: Sequence[Instruction]) -> ctypes.Array[Cost]:
        names = {opcode: self._stand_in(opcode)[0] for opcode in {i.opcode for i in code}}
        self._costs |= {
            name: self._measured_cost(name) for name in {*names.values()} - {*self._costs}
        }
        return (Cost * len(code))(*(self._costs[names[i.opcode]] for i in code))

    def assumption(self, opcodes: Iterable[str]) -> str:
        """Names the opcodes that the lab has not measured, if any, with what is assumed of each."""
        assumed: dict[str, set[str]] = {}
        for opcode in {*opcodes}:
            name, same = self._stand_in(opcode)
            if not same:
                assumed.setdefault(name, set()).add(
                    opcode if "MMA" in opcode else opcode.partition(".")[0]
                )
        listed = "; ".join(f"{', '.join(sorted(assumed[n]))} as {n}" for n in sorted(assumed))
        return listed and f"opcodes that the lab has not measured are timed as others ({listed})"

    def _queue_entries(self, name: str, interval: float) -> int:
        """A burst of instructions issues ahead of its unit, by as many as the queue holds."""
        (_, short), (count, long) = self._series("control", "burst", instruction=f"burst of {name}")
        return math.ceil(count - (long - short) / interval - 0.25)

    def _late_jumps(self, name: str) -> list[tuple[int, int]]:
        """For each length of a chain, the cycles that a jump waits for instructions."""
        chains = self._series("control", "jumps", instruction=name)
        # The two shortest chains never wait, so they show what a jump and the loop cost.
        counts = chains[0][0], chains[1][0]
        loop = (chains[0][1] - chains[1][1]) / (1 / counts[0] - 1 / counts[1])
        jump = chains[0][1] - loop / counts[0]
        return [(count, max(round(cycles - jump - loop / count), 0)) for count, cycles in chains]

    def _add_fetch(self, card: Card) -> None:
        sizes = self._series("fetch", "loop_bytes", instruction="FFMA", warps=1)
        fastest, slowest = min(c for _, c in sizes), sizes[-1][1]
        second = max(size for size, cycles in sizes if cycles < 1.25 * fastest)
        beyond = [(size, cycles) for size, cycles in sizes if size > second] or [sizes[-1]]
        third = max(size for size, cycles in beyond if cycles <= (beyond[0][1] + slowest) / 2)
        # The shortest chain that misses a scheduler's cache would just fit without its loop.
        missing = (count for count, cycles in self._late_jumps("far BRA") if cycles > 1)
        first = min(missing, default=second // _SM_LINES // LINE_BYTES)
        card.fetch_bytes = first * _SM_LINES * LINE_BYTES, second, third
        short, apart, scattered = (
            self._cycles("bandwidths", kernel="short_loop", code=code)
            for code in ("the same", "different", "scattered")
        )
        # Two SMs have one cache if they push each other's loops out of it.
        card.fetch_sharers = 2 if apart > 1.5 * short else 1
        # More SMs share the third cache in some places. A launch ends with the slowest SM.
        crowded = self._ranges("bandwidths", kernel="long_loop", code="different")[0][1].most
        card.fetch = 0, crowded / card.fetch_sharers
        card.fetch_interval = scattered / (SCHEDULERS * card.fetch_sharers)
        # A lone warp in straight code gets the lines that are asked for ahead once in a latency.
        card.fetch_latency = (
            self._late_jumps("paused far BRA")[2][1],
            round(_SM_LINES * self._cycles("bandwidths", kernel="long_loop", code="the same")),
            round(_LAST_LINES * slowest * LINE_BYTES / WORD_BYTES),
        )

    def _add_memory(self, card: Card) -> None:
        l1 = self._series("l1", "bytes")
        card.l1_bytes, card.l2_latency = round(_crossing(l1)), round(l1[-1][1])
        latency = self._series("l2", "traffic_percent", measure="latency", window="no")
        card.dram_latency = round(latency[-1][1])
        reads, writes = (
            self._series("bandwidths", "bytes", kernel=name, multiprocessors=self.multiprocessors)
            for name in ("reads", "writes")
        )
        read_alone, write_alone = (
            self._cycles("bandwidths", kernel=name, multiprocessors=1)
            for name in ("reads", "writes")
        )
        card.l2_bytes = round(_crossing(reads) * self.multiprocessors)
        card.l2_reads, card.dram = (read_alone, reads[0][1]), (read_alone, reads[-1][1])
        card.l2_writes = write_alone, writes[0][1]

    @cached_property
    def card(self) -> Card:
        card = Card(register_interval=self._register_interval)
        card.branch_latency = self._whole("control", instruction="BRA", warps=1)
        card.branch_interval = int(self._cycles("control", instruction="BRA", warps=4))
        for field, first in (("factor_latency", "IMAD"), ("low_factor_latency", WIDE)):
            delays = self._delays(first, f"{WIDE} of its result")
            setattr(card, field, min(stall for stall, late in delays.items() if late <= 0))
        card.queue_entries = self._queue_entries("STS", 2 * self._register_interval)
        # An instruction keeps its entry in this queue while the unit works on it.
        card.special_entries = 1 + self._queue_entries("POPC", self._interval("POPC"))
        forms = ("plain", "32 addresses")
        one, many = (
            self._cycles("scoreboards", instruction="LDC", scoreboard="result", form=f)
            for f in forms
        )
        card.constant_replay = round((many - one) / (LANES - 1))
        (_, few), (warps, each) = self._series("control", "warps", instruction="BAR")
        card.barrier_interval = round((warps * each - few) / (warps - 1) / SCHEDULERS)
        card.barrier_latency = round(few) - SCHEDULERS * card.barrier_interval
        self._add_fetch(card)
        self._add_memory(card)
        return card

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any parameter."""
        costs = (self._measured_cost(name) for name in PROBES if name in self._measured)
        return digest(bytes(part).hex() for part in (self.card, *costs))

    def clock_share(self, opcodes: Iterable[str]) -> float:
        """The share of its reported clock at which the card runs a kernel with these opcodes."""
        probes = (probe_for(opcode)[0] for opcode in opcodes)
        used = {name.partition(".")[0] for name in probes if PROBES[name].route is Route.MATRIX}
        clocks = {p.labels["instruction"] for p in self._records["clocks"].points if p.cycles}
        full = self._cycles("clocks", instruction="none")
        return min([full, *(self._cycles("clocks", instruction=n) for n in used & clocks)]) / full

    def resident_blocks(self, threads: int, usage: Usage) -> int:
        """How many blocks of a kernel an SM holds at once."""
        warps, kib = _LIMITS[max(first for first in _LIMITS if first <= number_of(self.target))]
        # Each scheduler has a quarter of the registers, and a thread gets them in eights.
        by_registers = (
            _REGISTERS // SCHEDULERS // (LANES * -(-usage.registers // 8) * 8) * SCHEDULERS
        )
        by_shared = 1024 * kib // max(usage.shared_bytes, 1)
        return max(min(min(warps, by_registers) * LANES // threads, by_shared, _MOST_BLOCKS), 1)


def _words(name: str) -> list[str]:
    return name.lower().replace("-", " ").split()


def machines(folders: Iterable[Path]) -> dict[str, Machine]:
    """The cards that have all of the model's experiments, by name. A later folder's records win."""
    found: dict[str, dict[Experiment, LabRecord]] = {}
    for path in (path for folder in folders for path in LAB.find(folder)):
        if path.name.removesuffix(LAB.suffix) in MODEL_EXPERIMENTS:
            record = LAB.read(path)
            if not (record.is_compiled or record.stopped):
                found.setdefault(record.provenance.device.name, {})[record.experiment] = record
    return {name: Machine(r) for name, r in found.items() if len(r) == len(MODEL_EXPERIMENTS)}


def named(gpu: str, names: Iterable[str]) -> str | None:
    """The name that has all the words of `gpu`."""
    matches = [name for name in dict.fromkeys(names) if {*_words(gpu)} <= {*_words(name)}]
    if exact := [name for name in matches if _words(name)[-len(_words(gpu)) :] == _words(gpu)]:
        matches = exact
    if len(matches) > 1:
        raise EccbenchError(f"{gpu} could be any of: {', '.join(matches)}. Give more of its name.")
    return next(iter(matches), None)


def find(gpu: str, folders: Iterable[Path]) -> Machine:
    known = machines(folders)
    if not (name := named(gpu, known)):
        raise EccbenchError(
            f"There are no lab records of a card named {gpu}, only of: {', '.join(known)}. "
            "On that card, run `eccbench lab --out runs`. Then pass `--results runs`."
        )
    return known[name]
