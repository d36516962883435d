"""Runs a plan's cubin on the simulator, with real inputs."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import SymbolTableSection

from eccbench.build.constants import constants
from eccbench.build.plan import Plan, Shape
from eccbench.curves import limb_count
from eccbench.errors import EccbenchError
from eccbench.limbs import Column, to_column
from eccbench.operations import Row
from eccbench.sass import disassembler
from eccbench.sass.instructions import WORD_BYTES, parse
from eccbench.simulator import core
from eccbench.simulator.core import GLOBAL_BASE, LANES, Memory, Statistics
from eccbench.simulator.machine import Machine

_ALIGNMENT = 256
_NO_END = "The kernel does not end in the simulator."


class _Arena:
    """Global memory, which is filled from its start."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []
        self.size = 0

    def add(self, content: bytes) -> int:
        """Gives the content's offset."""
        self._parts.append(content + bytes(-len(content) % _ALIGNMENT))
        self.size += len(self._parts[-1])
        return self.size - len(self._parts[-1])

    def memory(self) -> Memory:
        return np.frombuffer(bytearray(b"".join(self._parts)), np.uint8)


def _load(cubin: Path, kernel: str, values: Mapping[str, bytes], arena: _Arena) -> dict[int, bytes]:
    """Puts the cubin's variables into the arena, and gives its constant banks, as a driver does."""
    elf = ELFFile(BytesIO(cubin.read_bytes()))
    sections = [*elf.iter_sections()]
    symbols = [*next(s for s in sections if isinstance(s, SymbolTableSection)).iter_symbols()]
    contents = {
        index: bytearray(section.data())
        for index, section in enumerate(sections)
        if section.name.startswith((".nv.constant", ".nv.global"))
    }
    for symbol in symbols:
        if value := values.get(symbol.name):
            contents[symbol["st_shndx"]][symbol["st_value"] : symbol["st_value"] + len(value)] = (
                value
            )
    offsets = {i: arena.add(bytes(c)) for i, c in contents.items() if "global" in sections[i].name}
    # A constant bank holds the addresses of the variables in global memory.
    tables = (s for s in sections if isinstance(s, RelocationSection) and ".nv.const" in s.name)
    for table in tables:
        for entry in table.iter_relocations():
            symbol = symbols[entry["r_info_sym"]]
            address = GLOBAL_BASE + offsets.get(symbol["st_shndx"], 0) + symbol["st_value"]
            struct.pack_into("<Q", contents[table["sh_info"]], entry["r_offset"], address)
    banks = {}
    for index, content in contents.items():
        bank, _, owner = sections[index].name.removeprefix(".nv.constant").partition(".")
        if bank.isdigit() and owner in ("", kernel):
            banks[int(bank)] = bytes(content)
    return banks


@dataclass(frozen=True)
class Prepared:
    """The memories of a launch. They hold its results once it has run."""

    launch: core.Launch
    neighbours: core.Neighbours
    # The blocks of all simulated SMs.
    blocks: int
    outputs: list[Column]


class SimulatedProgram:
    """The timed launch of a plan, on a card that has only the simulated SMs."""

    def __init__(self, machine: Machine, plan: Plan, shape: Shape, cubin: Path) -> None:
        self._machine, self._plan, self._shape, self._cubin = machine, plan, shape, cubin
        (self._launch,) = plan.launches
        self.code = parse(disassembler.listing(cubin, self._launch.kernel))
        self.decoded = core.Decoded(self.code)
        self._usage = disassembler.usage(cubin, self._launch.kernel)
        # How many blocks are on the SM at once.
        self.resident = machine.resident_blocks(shape.threads, self._usage)
        # SMs that share an instruction cache disturb each other only if the code does not fit it.
        fits = len(self.code) * WORD_BYTES <= machine.card.fetch_bytes[1]
        self.sharers: int = 1 if fits else machine.card.fetch_sharers

    def blocks(self, rows: int) -> int:
        """The blocks of one SM, with so many rows."""
        return self._launch.blocks(rows, self._shape, self._plan.lanes, 1)

    def prepare(
        self, inputs: Sequence[Row], rows: int, steps: int, *, in_step: bool = True
    ) -> Prepared:
        """Repeats `inputs` to fill so many rows for each simulated SM. Of SMs that are in step, one
        stands for all.

        A precomputed table has random content: the results are wrong, but the work is the same.
        """
        plan, launch, arena = self._plan, self._launch, _Arena()
        simulated = 1 if in_step else self.sharers
        rows *= simulated
        banks, limbs = (
            _load(self._cubin, launch.kernel, constants(plan), arena),
            limb_count(plan.curve),
        )
        columns = (
            np.resize(to_column(values, limbs), (rows, limbs))
            for values in zip(*inputs, strict=True)
        )
        offsets = {
            buffer.name: arena.add(np.random.default_rng(0).bytes(buffer.size(rows)))
            for buffer in plan.buffers("table")
        }
        neighbours = core.Neighbours(self._machine.multiprocessors, simulated, in_step, arena.size)
        for buffer in plan.buffers("input", "output", "scratch"):
            given = next(columns).tobytes() if buffer.role == "input" else bytes(buffer.size(rows))
            offsets[buffer.name] = arena.add(given)

        threads = self._shape.threads
        blocks = launch.blocks(rows, self._shape, plan.lanes, simulated)
        scalars = [{"rows": rows, "steps": steps}[name] for name in launch.scalars]
        addresses = [GLOBAL_BASE + offsets[buffer.name] for buffer in launch.buffers]
        parameters = struct.pack(f"@{len(scalars)}I{len(addresses)}Q", *scalars, *addresses)
        stack, memory = self._usage.stack_bytes, arena.memory()
        banks[0] = core.first_bank(self._machine.target, threads, blocks, stack, parameters)
        outputs = [
            memory[offsets[buffer.name] :][: buffer.size(rows)].view(np.uint32).reshape(rows, limbs)
            for buffer in plan.buffers("output")
        ]
        memories = core.Launch(banks, memory, self._usage.shared_bytes, stack)
        return Prepared(memories, neighbours, blocks, outputs)

    def count(self, prepared: Prepared) -> int:
        """The instructions of the first block. This is quicker than timing them."""
        warps = self._shape.threads // LANES
        issued = core.call("emulate_block", self.decoded, prepared.launch, warps, core.ENDLESS)
        if issued > core.ENDLESS:
            raise EccbenchError(_NO_END)
        return issued

    def time(
        self, prepared: Prepared, blocks: int, *, settled: int = 0, sample: int = core.ENDLESS
    ) -> Statistics:
        """Runs until so many blocks have ended on each SM, or `sample` instructions have issued.

        If that took fewer than `settled` cycles, it counts anew for as many more blocks.
        """
        statistics, simulated = Statistics(), prepared.neighbours.simulated
        resident = min(-(-prepared.blocks // simulated), self.resident)
        core.call(
            "simulate_launch",
            *(self.decoded, self._machine.costs(self.code), self._machine.card),
            *(prepared.launch, prepared.neighbours, resident, self._shape.threads // LANES),
            *(prepared.blocks, blocks * simulated, settled, sample, statistics),
        )
        sampled = sample <= statistics.issued * simulated < core.ENDLESS
        if statistics.finished_blocks < blocks and not sampled:
            raise EccbenchError(_NO_END)
        return statistics
