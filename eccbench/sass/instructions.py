"""SASS instructions, parsed from the listings of cuobjdump and nvdisasm."""

import re
from dataclasses import dataclass

WORD_BYTES = 16

_INSTRUCTION = re.compile(
    r"^[ \t]*/\*([0-9a-f]{4,8})\*/\s+(?:@(!?U?P\w)\s+)?([A-Z][\w.]*)([^;\n]*);"
    r"(?:\s*/\* 0x([0-9a-f]{16}) \*/\s*/\* 0x([0-9a-f]{16}) \*/)?",
    re.MULTILINE,
)
_COMMENT = re.compile(r"//.*")
_LABEL = re.compile(r"^[ \t]*([\w.$]+):", re.MULTILINE)
# nvdisasm names a target by its label, and adds remarks. It puts a space inside c[0x0] [0x28].
_TARGET, _NOT_AN_OPERAND = re.compile(r"`\((\S+?)\)"), re.compile(r'\(\*".*?"\*\)|(?<=\]) (?=\[)')


@dataclass(frozen=True)
class Instruction:
    address: int
    guard: str
    # The opcode includes its modifiers, as in IMAD.WIDE.U32.X.
    opcode: str
    operands: tuple[str, ...]
    # The 128 bits of the instruction, or 0 if the listing does not show them.
    word: int = 0

    def __str__(self) -> str:
        guard = self.guard and f"@{self.guard} "
        return f"{guard}{self.opcode} {', '.join(self.operands)}".strip()

    @property
    def name(self) -> str:
        return self.opcode.partition(".")[0]

    @property
    def target(self) -> int | None:
        """The address to which a branch or call goes, if that is fixed and in this kernel."""
        direct = self.name == "BRA" or (
            self.opcode.startswith("CALL.REL") and len(self.operands) == 1
        )
        jumps = direct and re.fullmatch(r"0x[0-9a-f]+", "".join(self.operands[-1:]))
        return int(self.operands[-1], 16) if jumps else None

    @property
    def conditions(self) -> list[str]:
        """The predicates that must all hold. A branch can have a second one as an operand."""
        more = self.operands[:-1] if self.name == "BRA" else ()
        return [name for name in (self.guard, *more) if re.fullmatch(r"!?U?P\w", name)]

    @property
    def on_divergence(self) -> bool:
        """Whether it is a branch that only a warp with diverged lanes takes."""
        return self.opcode.startswith("BRA.DIV")

    @property
    def conditional(self) -> bool:
        return bool(self.conditions) or self.on_divergence

    @property
    def width(self) -> int:
        """How many registers the result fills."""
        modifiers = self.opcode.split(".")[1:]
        if "128" in modifiers:
            return 4
        pair = self.name in ("DFMA", "DADD", "DMUL", "CS2R") or {"64", "WIDE", "F64"} & {*modifiers}
        return 2 if pair else 1


def parse(listing: str) -> list[Instruction]:
    """The instructions of one kernel, without the padding that follows its end."""
    listing = _COMMENT.sub("", listing)
    labels = {
        label[1]: f"{int(found[1], 16):#x}"
        for label in _LABEL.finditer(listing)
        if (found := _INSTRUCTION.search(listing, label.end()))
    }
    code = []
    for at, guard, opcode, rest, low, high in _INSTRUCTION.findall(listing):
        text = _TARGET.sub(lambda name: labels.get(name[1], name[1]), _NOT_AN_OPERAND.sub("", rest))
        operands = tuple(text.replace(",", " ").split())
        code.append(Instruction(int(at, 16), guard, opcode, operands, int(high + low or "0", 16)))
    # A kernel ends in a branch to itself, and then NOPs.
    traps = [index for index, i in enumerate(code) if i.target == i.address and not i.guard]
    if traps and all(i.opcode == "NOP" for i in code[traps[-1] + 1 :]):
        del code[traps[-1] :]
    return code
