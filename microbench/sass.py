"""Reads a kernel's machine code out of a cubin."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from eccbench.build import toolkit
from eccbench.errors import EccbenchError
from eccbench.records import Code

_LINE = re.compile(r"^\s*/\*([0-9a-f]{4,})\*/\s+(?:@!?U?P\w\s+)?([A-Z][\w.]*)\s*(.*?)\s*;", re.M)
_USAGE = r"Function {}:\s+REG:(\d+) STACK:(\d+) SHARED:(\d+)"


@dataclass(frozen=True)
class Instruction:
    address: int
    # With its modifiers, such as IMAD.WIDE.U32.X.
    opcode: str
    operands: str

    @property
    def branch_target(self) -> int | None:
        is_branch = self.opcode.partition(".")[0] == "BRA"
        return int(self.operands.rpartition("0x")[2], 16) if is_branch else None


def parse(listing: str) -> list[Instruction]:
    """The instructions of cuobjdump's listing, less the padding that follows a kernel's end."""
    code = [Instruction(int(at, 16), op, rest) for at, op, rest in _LINE.findall(listing)]
    while code and (code[-1].opcode == "NOP" or code[-1].branch_target == code[-1].address):
        code.pop()
    return code


def largest_loop(code: Sequence[Instruction]) -> list[Instruction]:
    loops = [
        (start, last.address)
        for last in code
        if (start := last.branch_target) is not None and start <= last.address
    ]
    if not loops:
        raise EccbenchError("The kernel has no loop, so it cannot be a dependent chain.")
    start, end = max(loops, key=lambda loop: loop[1] - loop[0])
    return [instruction for instruction in code if start <= instruction.address <= end]


def _count(code: Sequence[Instruction]) -> dict[str, int]:
    return dict(Counter(instruction.opcode for instruction in code).most_common())


def _cuobjdump(*arguments: str | Path) -> str:
    toolkit.require("nvdisasm")
    done = toolkit.run("cuobjdump", *arguments)
    if done.returncode:
        raise EccbenchError(f"cuobjdump failed: {done.stdout.strip()}")
    return done.stdout


def listing(cubin: Path, kernel: str) -> str:
    return _cuobjdump("-sass", "-fun", kernel, cubin)


@cache
def summarise(cubin: Path, kernel: str, *, chained: bool) -> Code:
    code = parse(listing(cubin, kernel))
    usage = re.search(_USAGE.format(kernel), _cuobjdump("-res-usage", cubin))
    if not code or not usage:
        raise EccbenchError(f"cuobjdump shows no kernel {kernel} in {cubin}.")
    registers, stack, shared = map(int, usage.groups())
    return Code(
        registers=registers,
        stack_bytes=stack,
        shared_bytes=shared,
        opcodes=_count(code),
        loop_opcodes=_count(largest_loop(code)) if chained else None,
    )
