"""Builds the simulator's C++ in native/, and declares the structures that it takes and gives."""

import ctypes
import os
import struct
import weakref
from collections.abc import Mapping, Sequence
from ctypes import c_bool, c_double, c_int64, c_uint64, c_void_p
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from eccbench import toolkit
from eccbench.build.compile import for_cpu
from eccbench.digests import digest
from eccbench.sass.instructions import Instruction
from eccbench.sass.isa import CONTROL_AT, parameters_offset

LANES, SCHEDULERS, LINE_BYTES = 32, 4, 128


class Unit(IntEnum):
    """The first six take an instruction at once. The last two serve all four schedulers."""

    ALU, MULTIPLIER, FP32, FP64, TENSOR, UNIFORM, SPECIAL, LOAD_STORE, ADDRESS = range(9)


# Why a warp does not issue its next instruction.
WAITS = (
    *("stall count", "busy unit", "scoreboard", "cache miss", "full queue", "branch"),
    *("instruction fetch", "block barrier", "wide multiply", "bank conflict", "data path"),
    "other warp",
)
# Where a kernel finds each kind of memory. Any addresses that lie apart would do.
GLOBAL_BASE, SHARED_BASE, LOCAL_BASE = 1 << 40, 2 << 40, 3 << 40
_CONSTANT_BANKS = 8
# A kernel that issues more instructions than this on one SM is taken not to end.
ENDLESS = 2_000_000_000

Memory = NDArray[np.uint8]


def _integers(*names: str) -> list[tuple[str, type[c_int64]]]:
    return [(name, c_int64) for name in names]


class Cost(ctypes.Structure):
    """What one instruction takes, in cycles."""

    _fields_ = (
        # For how long it keeps each unit from taking another instruction.
        ("busy", c_int64 * len(Unit)),
        *_integers(
            # The same, for an instruction that takes the FP32 unit or else the multiplier.
            "either_multiplier",
            # For how long it stops the whole scheduler.
            "freeze",
            # Until its warp can issue again, whatever its stall count.
            "holds_warp",
            # Until it clears the scoreboards of its result and of its sources.
            "latency",
            "read_latency",
            # Bit d is set if no other instruction with a result, or no wide multiply, can start d
            # cycles after it.
            "blocks_narrow",
            "blocks_wide",
        ),
    )


class Bandwidth(ctypes.Structure):
    """An SM's cycles for a line, if it has the connection alone and if all SMs use it."""

    _fields_ = (("alone", c_double), ("shared", c_double))


class Card(ctypes.Structure):
    """What does not depend on the opcode. machine.py says how the lab measures each."""

    _fields_ = (
        *_integers("branch_latency", "branch_interval", "factor_latency", "low_factor_latency"),
        *_integers("queue_entries", "special_entries", "register_interval", "constant_replay"),
        *_integers("barrier_interval", "barrier_latency"),
        ("fetch_bytes", c_int64 * 3),
        ("fetch_latency", c_int64 * 3),
        *_integers("fetch_sharers", "l1_bytes", "l2_bytes", "l2_latency", "dram_latency"),
        ("fetch_interval", c_double),
        *((name, Bandwidth) for name in ("fetch", "l2_reads", "l2_writes", "dram")),
    )


class Statistics(ctypes.Structure):
    """What a simulation counted. It is the mean of the SMs, and the sum over their schedulers."""

    _fields_ = (
        *(
            (name, c_double)
            for name in ("cycles", "issued", "finished_blocks", "issued_by_finished")
        ),
        ("busy", c_double * len(Unit)),
        ("l2_cycles", c_double),
        ("dram_cycles", c_double),
        ("idle", c_double * len(WAITS)),
    )


class Neighbours(ctypes.Structure):
    """What the simulated SMs have to do with the others."""

    _fields_ = _integers(
        # How many the card has, and how many are simulated.
        "multiprocessors",
        "simulated",
        # Whether all do the same at the same time (native/link.hpp).
        "in_step",
        # The addresses below this hold tables, which all of them read.
        "table_bytes",
    )


class _Bytes(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_uint64))


class Launch(ctypes.Structure):
    """The memories that a kernel sees."""

    _fields_ = (
        ("constants", _Bytes * _CONSTANT_BANKS),
        ("memory", _Bytes),
        *((name, c_uint64) for name in ("global_base", "shared_base", "local_base")),
        *((name, c_uint64) for name in ("shared_bytes", "stack_bytes")),
    )

    def __init__(
        self,
        constants: Mapping[int, bytes],
        memory: Memory | None = None,
        shared_bytes: int = 0,
        stack_bytes: int = 0,
    ) -> None:
        super().__init__(shared_bytes=shared_bytes, stack_bytes=stack_bytes)
        self.global_base, self.shared_base, self.local_base = GLOBAL_BASE, SHARED_BASE, LOCAL_BASE
        # The C++ has only their addresses, so they are kept alive here.
        self._kept = dict(constants), memory
        for bank, content in constants.items():
            self.constants[bank] = ctypes.cast(ctypes.c_char_p(content), c_void_p), len(content)
        if memory is not None:
            self.memory = _Bytes(memory.ctypes.data, memory.size)


def first_bank(target: str, threads: int, blocks: int, stack: int, parameters: bytes) -> bytes:
    """Constant bank 0, with the sizes of the launch and the kernel's parameters."""
    launch = struct.pack("<6I2QI", threads, 1, 1, blocks, 1, 1, SHARED_BASE, LOCAL_BASE, stack)
    return launch.ljust(parameters_offset(target), b"\0") + parameters


def sources() -> dict[str, str]:
    folder = Path(__file__).with_name("native")
    paths = [folder / "library.cpp", *sorted(folder.glob("*.hpp"))]
    return {path.name: path.read_text("utf-8") for path in paths}


@cache
def library() -> ctypes.CDLL:
    # The code uses this processor's vector instructions, so the cache must tell processors apart.
    features = digest(
        [toolkit.run("g++", "-march=native", "-E", "-dM", "-xc++", os.devnull).stdout]
    )
    flags = ["-O3", "-march=native", f"-DFOR_{features}", "-fPIC", "-fno-semantic-interposition"]
    # Every processor must round alike, since a cycle more or less changes all that follows.
    flags.append("-ffp-contract=off")
    native = ctypes.CDLL(str(for_cpu(sources(), *flags).product(".so", ("-shared",))))
    native.decode.restype = c_void_p
    native.emulate.restype = native.emulate_block.restype = c_int64
    for name in ("is_emulated", "simulate_loop"):
        getattr(native, name).restype = c_bool
    return native


class Decoded:
    """Instructions in the form that the C++ runs. The first must have the address 0."""

    def __init__(self, code: Sequence[Instruction]) -> None:
        lines = (
            " ".join([str(i.word >> CONTROL_AT), i.guard or "PT", i.opcode, *i.operands])
            for i in code
        )
        self._as_parameter_ = c_void_p(library().decode("\n".join(lines).encode()))
        weakref.finalize(self, library().release, self._as_parameter_)


def call(function: str, *arguments: object) -> int:
    """Passes integers in 64 bits, and arrays and structures by their addresses."""

    def converted(argument: object) -> object:
        if isinstance(argument, np.ndarray):
            return argument.ctypes
        if isinstance(argument, ctypes.Structure):
            return ctypes.byref(argument)
        return c_int64(argument) if isinstance(argument, int) else argument

    return int(getattr(library(), function)(*map(converted, arguments)))
