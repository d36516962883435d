"""Reads a kernel's machine code out of a cubin."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from eccbench.build import toolkit
from eccbench.errors import EccbenchError
from eccbench.microbench.instructions import Instruction, parse
from eccbench.microbench.trace import UNCOUNTED_LOOP, executed
from eccbench.records import Code

_USAGE = r"Function {}:\s+REG:(\d+) STACK:(\d+) SHARED:(\d+)"
# Where a kernel's parameters start in the constant bank, from each architecture on.
_PARAMETERS = {70: 0x160, 90: 0x210, 100: 0x380}


def _count(code: Iterable[Instruction]) -> Counter[str]:
    return Counter(instruction.opcode for instruction in code)


def one_step(code: Sequence[Instruction], architecture: int) -> dict[str, int] | None:
    """What a dependent chain runs for one step more. None if a loop cannot be followed.

    The chain's parameters start with the number of rows and the number of steps.
    """
    steps_at = 4 + _PARAMETERS[max(first for first in _PARAMETERS if first <= architecture)]
    two, three = (_count(executed(code, {steps_at: steps})) for steps in (2, 3))
    step = three - two
    return None if not step or UNCOUNTED_LOOP.opcode in step else dict(step.most_common())


def _cuobjdump(*arguments: str | Path) -> str:
    toolkit.require("nvdisasm")
    done = toolkit.run("cuobjdump", *arguments)
    if done.returncode:
        raise EccbenchError(f"cuobjdump failed: {done.stdout.strip()}")
    return done.stdout


@cache
def listing(cubin: Path, kernel: str) -> str:
    return _cuobjdump("-sass", "-fun", kernel, cubin)


@cache
def summarise(cubin: Path, kernel: str, *, chained: bool) -> Code:
    text = listing(cubin, kernel)
    code, architecture = parse(text), re.search(r"code for sm_(\d+)", text)
    usage = re.search(_USAGE.format(kernel), _cuobjdump("-res-usage", cubin))
    if not code or not usage or not architecture:
        raise EccbenchError(f"cuobjdump shows no kernel {kernel} in {cubin}.")
    registers, stack, shared = map(int, usage.groups())
    return Code(
        registers=registers,
        stack_bytes=stack,
        shared_bytes=shared,
        opcodes=dict(_count(code).most_common()),
        step_opcodes=one_step(code, int(architecture[1])) if chained else None,
    )
