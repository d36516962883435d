"""Keeps a kernel on the tensor cores from speeding up the kernels that follow it.

IMMA and HMMA slow an H100's clock, and the card answers by raising it. A kernel without them then
runs up to 6% faster, until the card has lowered its clock again (docs/method.md).
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np

from eccbench.sass.instructions import WORD_BYTES

# These are the lowest twelve bits of IMMA and of HMMA.
_OPCODES, _OPCODE_MASK = (0x237, 0x23C), 0xFFF
# The clock rose for 0.16 s and fell for 0.4 s, and a pause of 1 s left no trace of it.
_PAUSE_PER_SECOND, _LONGEST_PAUSE = 4, 1.0


@cache
def uses_tensor_cores(cubin: Path) -> bool:
    """Reads the instructions' bits, since a disassembly would take a second."""
    # The commands that only read records should not pay for loading a reader of ELF files.
    from elftools.elf.elffile import ELFFile

    sections = ELFFile(BytesIO(cubin.read_bytes())).iter_sections()
    code = b"".join(section.data() for section in sections if section.name.startswith(".text."))
    lowest = np.frombuffer(code, "<u2")[:: WORD_BYTES // 2]
    return bool(np.isin(lowest & _OPCODE_MASK, _OPCODES).any())


class ClockRecovery:
    """Knows when one card's clock will be as usual again."""

    def __init__(self) -> None:
        self._recovered_at = 0.0

    @contextmanager
    def around(self, *, tensor_cores: bool) -> Iterator[None]:
        """Surrounds work on the card, and the wait for its end."""
        if not tensor_cores:
            time.sleep(max(0, self._recovered_at - time.monotonic()))
        start = time.monotonic()
        yield
        if tensor_cores:
            end = time.monotonic()
            pause = max(0, self._recovered_at - start) + _PAUSE_PER_SECOND * (end - start)
            self._recovered_at = end + min(pause, _LONGEST_PAUSE)
