"""Turns the placeholders of mulmod_variants/tuned/three_input_sum.cuh into three-input additions.

Each is replaced within its 128-bit word, so registers, stall counts and branches do not change.
Three inputs can carry 2, which takes a second predicate: the one that the chain's markers hold.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from eccbench.errors import EccbenchError
from eccbench.sass import cubins, disassembler, isa, predicates
from eccbench.sass.instructions import Instruction, parse
from eccbench.sass.isa import FALSE, SOURCES_AT, TRUE, Operand, UnbuildableError, with_bits

# Another ptxas might see through a placeholder, and another card has other latencies.
TARGET, NVCC = "sm_90", "nvcc 13.0."

# The opcode's bits above these say what kind of operand the second source is.
_OPCODE_BITS = 9
_MODIFIERS_AT, _MODIFIER_BITS = 72, 19
_LIMB = 2**32 - 1
_MARKER, _FENCE = 0x16, "PMTRIG 0x80"

# An addition's two carries in, and its two carries out.
_Ends = tuple[Sequence[Operand], Sequence[Operand]]
# An addition's inputs, each with whether it is inverted.
_Sources = Sequence[tuple[str, bool]]


def _carry_table(inverted: Sequence[bool]) -> int:
    inputs = (0xF0, 0xCC, 0xAA)
    a, b, c = (table ^ 0xFF * sign for table, sign in zip(inputs, inverted, strict=True))
    return a & b | a & c | b & c


_SIGNS = {_carry_table(signs): signs for signs in itertools.product((False, True), repeat=3)}


class _Placeholder(NamedTuple):
    result: str
    sources: tuple[str, ...]
    # Which sources are inverted. A marker, which only keeps a predicate free, has None.
    inverted: tuple[bool, ...] | None
    flag_in: int | None
    flag_out: int | None


def _placeholder(instruction: Instruction) -> _Placeholder | None:
    if instruction.opcode not in ("LOP3.LUT", "ULOP3.LUT"):
        return None
    *out, result, a, b, c, table, given = (o.removesuffix(".reuse") for o in instruction.operands)
    if int(table, 16) not in (*_SIGNS, _MARKER):
        return None
    # Without a predicate it may be the last of a chain, or no placeholder at all.
    if (not out and given == "!PT") or instruction.guard or not re.fullmatch(r"P\d|!PT", given):
        raise UnbuildableError(f"ptxas changed a placeholder into `{instruction}`")
    flags = None if given == "!PT" else int(given[1]), int(out[0][1]) if out else None
    return _Placeholder(result, (a, b, c), _SIGNS.get(int(table, 16)), *flags)


class _Carries(NamedTuple):
    """What a predicate of a placeholder stands for."""

    # There are none before the first link of a chain.
    predicates: tuple[Operand, ...] = ()
    # The predicate that the chain's markers keep free for a second carry.
    second: int | None = None


def _has_room(held: dict[int, _Carries]) -> bool:
    """Whether each second carry in flight has a separate predicate, which a marker holds."""
    seconds = [c.predicates[1].value for c in held.values() if len(c.predicates) > 1]
    return len({*seconds}) == len(seconds) and all(
        held.get(p) == _Carries(second=p) for p in seconds
    )


def _chains(code: Sequence[Instruction]) -> Iterator[tuple[int, _Placeholder, _Ends]]:
    """Each placeholder, with the carries in and out of the addition that takes its place."""
    live = predicates.live_after(code)
    targets = {instruction.target for instruction in code}
    held: dict[int, _Carries] = {}
    for index, instruction in enumerate(code):
        link = _placeholder(instruction)
        jumps = instruction.name in ("BRA", "CALL") or instruction.address in targets
        if held and (jumps or (not link and held.keys() & predicates.read(instruction))):
            raise UnbuildableError(f"`{instruction}` stands in the way of a chain")
        if not link:
            continue
        if link.flag_in not in (None, *held):
            raise UnbuildableError(f"the carry into `{instruction}` comes from no link")
        given = _Carries() if link.flag_in is None else held[link.flag_in]
        ins: tuple[Operand, ...] = ()
        outs, left = ins, _Carries(second=link.flag_out)
        if link.inverted:
            # Subtraction adds the inverse and 1.
            ins = given.predicates or (TRUE,) * sum(link.inverted)
            outs = () if link.flag_out is None else (Operand(link.flag_out),)
            terms = sum(
                s != "RZ" or sign for s, sign in zip(link.sources, link.inverted, strict=True)
            )
            if outs and terms * _LIMB + len(ins) >> 32 > 1:
                outs += (TRUE if given.second is None else Operand(given.second),)
            left = _Carries(outs, given.second)
        if link.flag_out is not None:
            held[link.flag_out] = left
        held = {number: carries for number, carries in held.items() if number in live[index]}
        if not _has_room(held):
            raise UnbuildableError(f"a second carry has no predicate at `{instruction}`")
        yield index, link, ([*ins, FALSE, FALSE][:2], [*outs, TRUE, TRUE][:2])


def _is_number(source: str) -> bool:
    return source.lstrip("-").startswith("0x")


def _arranged(word: int, sources: _Sources) -> tuple[int, _Sources]:
    """Two inverted inputs go first and last, which is the only way that ptxas has them."""
    (middle, inverted), signs = sources[1], [sign for _, sign in sources]
    if sum(signs) < 2 or not inverted or _is_number(middle):
        return word, sources
    if not middle.startswith("R"):
        raise UnbuildableError(f"{middle} cannot change places with a register")
    other = signs.index(False)
    order = [{1: other, other: 1}.get(place, place) for place in range(3)]
    numbers = [word >> SOURCES_AT[place] & 0xFF for place in order]
    for at, number in zip(SOURCES_AT, numbers, strict=True):
        word = with_bits(word, at, 8, number)
    return word, [sources[place] for place in order]


def _word(word: int, sources: _Sources, ends: _Ends) -> int:
    word = with_bits(word, _MODIFIERS_AT, _MODIFIER_BITS, isa.IADD3_X >> _MODIFIERS_AT)
    word = with_bits(word, 0, _OPCODE_BITS, isa.IADD3_X % (1 << _OPCODE_BITS))
    places = *isa.CARRIES_IN_AT, *isa.CARRIES_OUT_AT
    for at, operand in zip(places, itertools.chain(*ends), strict=True):
        word |= (operand.value | operand.negated << 3) << at
    for at, negate_at, (name, inverted) in zip(SOURCES_AT, isa.NEGATE_AT, sources, strict=True):
        # A number has no bit that inverts it.
        if inverted:
            word ^= _LIMB << at if _is_number(name) else 1 << negate_at
    return word


def _shown(result: str, sources: _Sources, ends: _Ends) -> str:
    """The text that the disassembler should show for the addition."""

    def source(name: str, inverted: bool) -> str:
        if not _is_number(name):
            return "~" * inverted + name
        return hex(((int(name, 16) ^ _LIMB * inverted) + 2**31) % 2**32 - 2**31)

    ins, outs = ([f"{'!' * p.negated}P{'0123456T'[p.value]}" for p in end] for end in ends)
    operands = [result, *(p for p in outs if p != "PT"), *itertools.starmap(source, sources), *ins]
    return f"IADD3.X {', '.join(operands)}"


def rewritten(code: Sequence[Instruction]) -> Iterator[tuple[int, int, str]]:
    """The place, word and text of each instruction that changes."""
    idle = [index for index, instruction in enumerate(code) if str(instruction) == _FENCE]
    for index, link, ends in _chains(code):
        if link.inverted:
            word, sources = _arranged(
                code[index].word, [*zip(link.sources, link.inverted, strict=True)]
            )
            yield index, _word(word, sources, ends), _shown(link.result, sources, ends)
        elif link.result == "RZ" or {*link.sources} == {link.result, "RZ"}:
            idle.append(index)
    for index in idle:
        yield index, isa.Control.of(code[index].word).onto(isa.NOP | isa.PT << isa.GUARD_AT), "NOP"


def _forget_reuse(words: list[int], index: int) -> None:
    """An operand that was kept for the placeholder might now go stale in the reuse cache."""
    for place in range(max(0, index - 1), index + 1):
        words[place] = with_bits(words[place], isa.REUSE_AT, len(SOURCES_AT), 0)


def _plain(instruction: Instruction) -> str:
    return str(instruction).replace(".reuse", "")


def sources() -> list[str]:
    """The Python source on which a fused cubin depends."""
    return [Path(name).read_text("utf-8") for name in (__file__, predicates.__file__, isa.__file__)]


def fuse(compiled: Path, fused: Path, kernels: Sequence[str]) -> None:
    """Writes `fused`, and reads it back. Raises UnbuildableError if any placeholder must stay."""
    image, wanted = compiled.read_bytes(), {}
    for name in kernels:
        code = parse(disassembler.listing(compiled, name))
        words, wanted[name] = [i.word for i in code], [*map(_plain, code)]
        for index, word, text in rewritten(code):
            words[index], wanted[name][index] = word, text
            _forget_reuse(words, index)
        image = cubins.patched(image, cubins.position(image, code), words)
    fused.write_bytes(image)
    for name, texts in wanted.items():
        try:
            found = [*map(_plain, parse(disassembler.listing(fused, name)))]
        except EccbenchError as error:
            raise UnbuildableError(str(error)) from None
        for text, shown in itertools.zip_longest(texts, found):
            if text != shown:
                raise UnbuildableError(f"`{text}` came back from the disassembler as `{shown}`")
