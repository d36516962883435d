"""One instruction of a sequence, as its 128-bit word and as the disassembler's text."""

import struct
from dataclasses import dataclass, field

from eccbench.microbench.sequences.forms import FORMS, Role, Slot
from eccbench.sass import isa
from eccbench.sass.instructions import WORD_BYTES, Instruction
from eccbench.sass.isa import TRUE, Control, Operand

# Three bits of an opcode say where a number or a constant stands among its sources.
_LAYOUT_AT = 9
_LAYOUTS = {
    ("number", True): 2,
    ("constant", True): 3,
    ("number", False): 4,
    ("constant", False): 5,
}
_SHUFFLE_LANE_AT, _SHUFFLE_BY_NUMBER = 53, 7
_OFFSET_AT, _CONSTANT_OFFSET_AT, _BANK_AT = 40, 38, 54
_NEGATE_AT = dict(zip(isa.SOURCES_AT, isa.NEGATE_AT, strict=True))
_ABSOLUTE_AT = dict(zip(isa.SOURCES_AT, (73, 62, 74), strict=True))
_SECOND, _THIRD = isa.SOURCES_AT[1:]


def _predicate_text(operand: Operand) -> str:
    return f"{'!' * operand.negated}P{'0123456T'[operand.value]}"


@dataclass(frozen=True)
class Statement:
    opcode: str
    # There is one for each slot of the form. That of a jump is the number of instructions skipped.
    operands: tuple[Operand, ...]
    guard: Operand = TRUE
    control: Control = field(default_factory=Control)
    line: int = field(default=0, compare=False)

    def having(self, *roles: Role) -> list[tuple[Slot, Operand]]:
        pairs = zip(FORMS[self.opcode].slots, self.operands, strict=True)
        return [(slot, operand) for slot, operand in pairs if slot.role in roles or not roles]

    def word(self, target: str) -> int:
        word = (
            FORMS[self.opcode].bits | (self.guard.value | self.guard.negated << 3) << isa.GUARD_AT
        )
        special = any(operand.kind != "register" for _, operand in self.having("source"))
        for slot, operand in self.having():
            at, value = slot.at, operand.value
            if slot.role == "jump":
                # The distance is in words of 4 bytes. From sm_90 on, its low byte lies apart.
                split = isa.number_of(target) >= 90 and self.opcode != "BSSY"
                value *= WORD_BYTES // 4
                word |= (value & 255) << 16 | value >> 8 << 34 if split else value << 34
            elif slot.role in ("address", "constant address"):
                offset_at = _OFFSET_AT if slot.role == "address" else _CONSTANT_OFFSET_AT
                word |= value << at | operand.offset << offset_at | operand.bank << _BANK_AT
            elif slot.role != "source":
                word |= (value | operand.negated << 3) << at
            elif operand.kind == "number" and self.opcode.startswith("SHFL"):
                word = (
                    isa.with_bits(word, _LAYOUT_AT, 3, _SHUFFLE_BY_NUMBER)
                    | value << _SHUFFLE_LANE_AT
                )
            else:
                # A number or a constant takes the second source's bits, and moves that register on.
                if operand.kind != "register":
                    layout = _LAYOUTS[operand.kind, slot.reuse_at == isa.REUSE_AT + 2]
                    word, at = isa.with_bits(word, _LAYOUT_AT, 3, layout), _SECOND
                elif special and at == _SECOND:
                    at = _THIRD
                constant = operand.offset << _CONSTANT_OFFSET_AT | operand.bank << _BANK_AT
                word |= constant if operand.kind == "constant" else value << at
                word |= operand.negated << _NEGATE_AT[at] | operand.absolute << _ABSOLUTE_AT[at]
                word |= operand.reuse << (slot.reuse_at or 0)
        return self.control.onto(word)

    def _text(self, slot: Slot, operand: Operand, address: int) -> str:
        register = "RZ" if operand.value == isa.RZ else f"R{operand.value}"
        match slot.role, operand.kind, FORMS[self.opcode].numbers:
            case "fixed", _, _:
                return slot.text
            case "jump", _, _:
                return hex(address + WORD_BYTES * (1 + operand.value))
            case "address", _, _:
                return f"[{register}+{operand.offset:#x}]"
            case "constant address", _, _:
                return f"c[{operand.bank:#x}][{register}+{operand.offset:#x}]"
            case ("number", _, _) | (_, "number", "integer"):
                return hex(operand.value)
            case _, "number", "double":
                return repr(struct.unpack("<d", struct.pack("<Q", operand.value << 32))[0])
            case _, "number", "half":
                return " ".join(map(repr, struct.unpack(">2e", operand.value.to_bytes(4))))
            case _, "number", _:
                return repr(struct.unpack("<f", struct.pack("<I", operand.value))[0])
        if not slot.registers:
            return _predicate_text(operand)
        name = (
            f"c[{operand.bank:#x}][{operand.offset:#x}]" if operand.kind == "constant" else register
        )
        sign = "~" if self.opcode.endswith(".X") else "-"
        return sign * operand.negated + (f"|{name}|" if operand.absolute else name)

    def instruction(self, address: int) -> Instruction:
        """The statement as the emulator takes it, with all of its optional operands."""
        texts = tuple(self._text(slot, operand, address) for slot, operand in self.having())
        return Instruction(address, _predicate_text(self.guard), self.opcode, texts)
