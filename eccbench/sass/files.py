"""Reads the kernels of a user's file: a binary, a listing or CUDA source."""

import re
import subprocess
from collections.abc import Collection
from pathlib import Path

from eccbench import user_files
from eccbench.errors import EccbenchError, unknown
from eccbench.sass import isa
from eccbench.sass.disassembler import cuobjdump
from eccbench.sass.instructions import WORD_BYTES, Instruction, parse

MAX_LISTING_BYTES = 256 * user_files.MIB
# An ELF file, a fat binary and an archive start with these.
_BINARY = (b"\x7fELF", b"\x50\xed\x55\xba", b"!<arch>\n")
_ARCHITECTURE = re.compile(r"code for (sm_\d+[af]?)|^\s*\.target\s+(sm_\d+[af]?)", re.MULTILINE)
_KERNEL = re.compile(r"Function : (\S+)|^\s*\.section\s+\.text\.([^,\s]+)", re.MULTILINE)
_MOST_ADDRESS = 1 << 24

Kernels = dict[str, list[Instruction]]


def _architecture_for(found: Collection[str], target: str, path: Path) -> str:
    """A card runs the code of its own major version, up to its own minor one."""
    number = isa.number_of(target)
    fitting = [name for name in found if number // 10 * 10 <= isa.number_of(name) <= number]
    if not fitting:
        raise EccbenchError(
            f"{path} has machine code for {', '.join(sorted({*found}))}, and the card is {target}. "
            f"Compile it with -arch={target}, or name another card with --gpu."
        )
    return max(fitting, key=lambda name: (isa.number_of(name), name))


def _demangled(names: Collection[str]) -> dict[str, str]:
    """c++filt comes with g++."""
    text = subprocess.check_output(["c++filt", "--no-params"], input="\n".join(names), text=True)
    return dict(zip(names, text.splitlines(), strict=True))


def _chosen(names: Collection[str], wanted: str | None) -> list[str]:
    """The kernels of that name, mangled or as in C++, or else all whose names hold it."""
    if wanted is None:
        return [*names]
    plain, typed = _demangled(names), wanted.replace(" ", "")
    # The namespace, the template's arguments and the parameters may be left out.
    pattern = re.compile(rf"(.*::)?{re.escape(typed.partition('(')[0])}(<.*>)?")
    tests = (
        wanted.__eq__,
        lambda name: pattern.fullmatch(plain[name].replace(" ", "")),
        lambda name: wanted in name,
    )
    if not (found := next(filter(None, ([*filter(test, names)] for test in tests)), None)):
        raise unknown("kernel", wanted, plain.values())
    return found


def _only_ptx(path: Path, target: str) -> EccbenchError:
    return EccbenchError(
        f"{path} has only PTX, and no machine code. Compile it with `nvcc -cubin -arch={target}`."
    )


def _from_address_zero(code: list[Instruction], path: Path) -> list[Instruction]:
    """A part of a listing keeps its addresses, on which the fetch of instructions depends."""
    if not any(instruction.word for instruction in code):
        raise EccbenchError(
            f"{path} lacks the instructions' encodings, which hold their stall counts. "
            "Make the listing with `cuobjdump -sass` or `nvdisasm -hex`."
        )
    for instruction in code:
        if not instruction.word:
            raise EccbenchError(
                f"In {path}, the instruction at {instruction.address:#x} lacks a part of its "
                "encoding. Each instruction has two lines."
            )
    first = code[0].address
    if first > _MOST_ADDRESS or [i.address for i in code] != [
        *range(first, first + WORD_BYTES * len(code), WORD_BYTES)
    ]:
        raise EccbenchError(f"{path} has a kernel with missing or repeated instructions.")
    nop = isa.Control().onto(isa.NOP)
    return [*(Instruction(at, "", "NOP", (), nop) for at in range(0, first, WORD_BYTES)), *code]


def _of_listing(text: str, target: str, wanted: str | None, path: Path) -> Kernels:
    before, *parts = _ARCHITECTURE.split(text)
    by_architecture: dict[str, str] = {}
    for first, second, part in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if "/*0" in part:
            by_architecture[first or second] = by_architecture.get(first or second, "") + part
    if by_architecture:
        before = by_architecture[_architecture_for(by_architecture, target, path)]
    unnamed, *parts = _KERNEL.split(before)
    names = (first or second for first, second in zip(parts[::3], parts[1::3], strict=True))
    texts = dict(zip(names, parts[2::3], strict=True)) or {path.stem: unnamed}
    kernels = {name: code for name in _chosen(texts, wanted) if (code := parse(texts[name]))}
    if not kernels:
        if re.search(r"^\s*\.version\s", text, re.MULTILINE):
            raise _only_ptx(path, target)
        raise EccbenchError(
            f"There is no machine code in {path}. Give a cubin, a fat binary, a program, a "
            "library, a .cu file, or a listing of `cuobjdump -sass` or `nvdisasm -hex`."
        )
    return {name: _from_address_zero(code, path) for name, code in kernels.items()}


def _listing_of_binary(binary: Path, target: str, wanted: str | None, path: Path) -> str:
    try:
        found = re.findall(r"\.(sm_\d+[af]?)\.cubin", cuobjdump("-lelf", "-all", binary))
    except EccbenchError as error:
        raise EccbenchError(f"{path} has no machine code that can be read. {error}") from None
    if not found:
        if "PTX file" in cuobjdump("-lptx", "-all", binary):
            raise _only_ptx(path, target)
        raise EccbenchError(f"There is no machine code for a GPU in {path}.")
    options = ["-arch", _architecture_for(found, target, path)]
    if wanted is not None:
        # Disassembling all of a large library would take minutes.
        names = re.findall(r"Function (\S+):", cuobjdump("-res-usage", *options, binary))
        options += ["-fun", ",".join(_chosen({*names}, wanted))]
    return cuobjdump("-sass", *options, binary)


def read(
    path: Path, target: str, wanted: str | None = None, compiled: Path | None = None
) -> Kernels:
    """The kernels for a card, by name. `compiled` is the cubin if `path` is its source."""
    with (binary := (compiled or path).absolute()).open("rb") as file:
        is_binary = file.read(8).startswith(_BINARY)
    if is_binary:
        return _of_listing(_listing_of_binary(binary, target, wanted, path), target, wanted, path)
    return _of_listing(user_files.read_text(path, MAX_LISTING_BYTES), target, wanted, path)
