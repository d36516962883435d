"""Reads a sequence of instructions from text (docs/lab.md), and refuses what cannot run."""

import re
import struct
from functools import cache
from pathlib import Path

from eccbench import user_files
from eccbench.errors import EccbenchError, unknown
from eccbench.microbench.sequences import forms, pasted
from eccbench.microbench.sequences.forms import FORMS, Form, Slot
from eccbench.microbench.sequences.statement import Statement
from eccbench.sass import isa
from eccbench.sass.instructions import WORD_BYTES
from eccbench.sass.isa import Control, Operand

_STATEMENT = re.compile(
    r"(?:\[(?P<control>[^\]]*)\])?\s*(?:@(?P<guard>\S+)\s+)?(?P<opcode>[^\s;]+)(?P<rest>[^;]*);?"
)
_INTEGER = r"[-+]?(?:0X[0-9A-F]{1,8}|0|[1-9][0-9]{0,9})"
_SOURCE = re.compile(
    r"(?P<sign>[-~]?)(?P<bar>\|?)(?P<name>.*?)(?P=bar)(?P<reuse>\.REUSE)?(\.ROW|\.COL)?"
)
_ADDRESS = re.compile(
    rf"(?:C\[(?P<bank>0X[0-7])\])?\[(?P<register>R\w+)?\+?(?P<offset>{_INTEGER})?\]"
)
_PREDICATE = re.compile(r"(!?)P([T0-6])")
# The disassembler names an IMAD after what its operands make of it.
_IMAD_ALIAS = re.compile(r"(?<=^IMAD)\.(MOV|IADD|SHL)")
_OPCODES = {opcode.upper(): opcode for opcode in FORMS}
_GLOBAL_ACCESSES = ("LD", "LDG", "LDL", "LDGSTS", "ST", "STG", "STL", "ATOMG", "RED", "REDG")
_MOST_OFFSET = len(forms.SHARED_ADDRESSES) // 2

MAX_BYTES = user_files.MIB
# The check takes three times as many, and nvcc cannot build a skeleton of twice that again.
MAX_INSTRUCTIONS = 4096


def _register(text: str, size: int = 1) -> int:
    if not re.fullmatch(r"R(Z|[0-9]{1,3})", text):
        raise EccbenchError(f"{text} stands where a register must, such as R16 or RZ.")
    if text == "RZ":
        return isa.RZ
    number, free = int(text[1:]), forms.REGISTERS
    if number not in free:
        whose = "is needed by the skeleton" if number < free[0] else "is out of range"
        raise EccbenchError(f"R{number} {whose}. Use R{free[0]} to R{free[-1]}.")
    if number % size:
        raise EccbenchError(
            f"R{number} is a misaligned {'pair' if size == 2 else 'group'}. "
            f"A group of {size} registers starts at a multiple of {size}."
        )
    return number


def _predicate(text: str, *, written: bool = False) -> Operand:
    found, free = _PREDICATE.fullmatch(text), forms.PREDICATES
    if not found or (written and found[1]):
        raise EccbenchError(f"{text} stands where a predicate must, such as P2 or PT.")
    if found[2] != "T" and int(found[2]) not in free:
        raise EccbenchError(
            f"P{found[2]} is needed by the skeleton. Use P{free[0]} to P{free[-1]}."
        )
    return Operand(isa.PT if found[2] == "T" else int(found[2]), negated=bool(found[1]))


def _integer(text: str, bits: int) -> int:
    """A number of 32 bits may be negative."""
    least = -(1 << 31) if bits == 32 else 0
    if not re.fullmatch(_INTEGER, text) or not least <= int(text, 0) < 1 << bits:
        raise EccbenchError(
            f"{text} stands where a number from {least:#x} to {2**bits - 1:#x} must."
        )
    return int(text, 0) % (1 << bits)


def _real(text: str, *, double: bool) -> int:
    """Gives the 32 bits that an instruction holds: a float, or the top half of a double."""
    try:
        bits = int.from_bytes(struct.pack(">d" if double else ">f", float(text)))
    except (ValueError, OverflowError):
        raise EccbenchError(f"{text} stands where a decimal number must, such as 0.5.") from None
    if double and bits % (1 << 32):
        raise EccbenchError(f"{text} needs more than the 32 bits that an instruction has for it.")
    return bits >> 32 * double


def _halves(text: str) -> int:
    try:
        return int.from_bytes(struct.pack(">2e", *map(float, text.split())))
    except (ValueError, OverflowError, struct.error):
        raise EccbenchError(f"{text} stands where two halves must, such as 0.5, 1.") from None


def _address(text: str, slot: Slot) -> Operand:
    found, constant = _ADDRESS.fullmatch(text), slot.role != "address"
    if not found or bool(found["bank"]) != constant or not (found["register"] or constant):
        example = "c[0x3][0x10]" if constant else "[R16+0x10]"
        raise EccbenchError(f"{text} stands where an address must, such as {example}.")
    register, bank = _register(found["register"] or "RZ"), int(found["bank"] or "0", 0)
    offset = _integer(found["offset"] or "0", 15)
    if offset % (4 * slot.size):
        raise EccbenchError(f"The offset of {text} is no multiple of {4 * slot.size}.")
    inside = offset < _MOST_OFFSET and bank == forms.CONSTANT_BANK * constant
    if not (constant if register == isa.RZ else inside):
        raise EccbenchError(f"{text} is outside the memory that a sequence has (docs/lab.md).")
    return Operand(register, offset=offset, bank=bank)


def _source(text: str, slot: Slot, opcode: str) -> Operand:
    form, found = FORMS[opcode], _SOURCE.fullmatch(text)
    assert found
    name, negated, absolute = found["name"], bool(found["sign"]), bool(found["bar"])
    is_number = name[:1].isdigit() or name.startswith(("+", "."))
    if is_number and "number" in slot.kinds and found["sign"] != "~":
        if form.numbers == "half":
            return Operand(_halves(text), kind="number")
        if form.numbers == "integer":
            return Operand(_integer(text, 5 if "SHFL" in opcode else 32), kind="number")
        return Operand(_real(text, double=slot.size == 2), kind="number")
    if (negated or absolute) and not (
        slot.negatable and (form.numbers != "integer" or not absolute)
    ):
        raise EccbenchError(f"{opcode} cannot negate {name}, or take its absolute value.")
    if negated and (found["sign"] == "~") != opcode.endswith(".X"):
        raise EccbenchError(
            "A source is negated with ~ in an opcode that ends in .X, and else with -."
        )
    if name.startswith("C[") and "constant" in slot.kinds:
        constant = _address(name, slot._replace(role="constant address"))
        if constant.value != isa.RZ:
            raise EccbenchError(f"Only LDC takes a register in an address such as {name}.")
        return constant._replace(value=0, kind="constant", negated=negated, absolute=absolute)
    if found["reuse"] and slot.reuse_at is None:
        raise EccbenchError(f"{name} cannot be marked .reuse in that place.")
    return Operand(_register(name, slot.size), negated, bool(found["reuse"]), absolute=absolute)


def _operand(text: str, slot: Slot, opcode: str, address: int) -> Operand:
    match slot.role:
        case "source":
            return _source(text, slot, opcode)
        case "result":
            if text.endswith(".REUSE"):
                raise EccbenchError("A result cannot be marked .reuse.")
            return Operand(_register(text, slot.size))
        case "number":
            return Operand(_integer(text, slot.size))
        case "address" | "constant address":
            return _address(text, slot)
        case "jump":
            return Operand((_integer(text, 31) - address) // WORD_BYTES - 1)
        case "fixed":
            if text != slot.text.upper():
                raise EccbenchError(f"{text} stands where {slot.text} must.")
            return Operand(0)
    return _predicate(text, written=slot.role in ("carry out", "predicate out"))


def _operands(opcode: str, form: Form, texts: list[str], address: int) -> tuple[Operand, ...]:
    operands = []
    for slot in form.slots:
        if slot.role in forms.OPTIONAL and not (texts and texts[0].lstrip("!").startswith("P")):
            operands.append(isa.TRUE if slot.role == "carry out" else isa.FALSE)
        elif not texts:
            break
        else:
            operands.append(_operand(texts.pop(0), slot, opcode, address))
    if texts or len(operands) < len(form.slots):
        names = [f"[{s.role}]" if s.role in forms.OPTIONAL else s.role for s in form.slots]
        raise EccbenchError(f"The operands of {opcode} are: {', '.join(names) or 'none'}.")
    if sum(operand.kind != "register" for operand in operands) > 1:
        raise EccbenchError("An instruction has room for one number or constant among its sources.")
    return tuple(operands)


def _control(text: str) -> Control:
    """Reads CuAssembler's notation, in which any field may be left out."""
    fields = (part.strip() for part in text.split(":"))
    parts = [part for part in fields if not re.fullmatch(r"([BRW]?-+)?", part)]
    control, kinds = Control(), [part[0] for part in parts]
    for part in parts:
        if kinds.count(part[0]) > 1:
            raise EccbenchError(f"The control code has two fields that start with {part[0]}.")
        if re.fullmatch(r"B[-0-5]+", part):
            control = control._replace(wait=sum({1 << int(b) for b in part[1:] if b != "-"}))
        elif re.fullmatch(r"R[0-5]", part):
            control = control._replace(read=int(part[1]))
        elif re.fullmatch(r"W[0-5]", part):
            control = control._replace(write=int(part[1]))
        elif part == "Y":
            control = control._replace(yields=True)
        elif re.fullmatch(r"S[0-9]{1,2}", part) and 1 <= int(part[1:]) <= isa.MOST_STALL:
            control = control._replace(stall=int(part[1:]))
        else:
            raise EccbenchError(
                f"{part} is no field of a control code. A whole one is [B01----:R2:W3:Y:S04], "
                f"with barriers 0 to 5 and a stall of 1 to {isa.MOST_STALL}."
            )
    return control


def _require_encodable(statement: Statement, target: str) -> None:
    if not forms.exists(statement.opcode, target):
        raise isa.UnbuildableError(f"{target} has no {statement.opcode}.")
    constant = any(operand.kind == "constant" for operand in statement.operands)
    if constant and isa.number_of(target) >= 100:
        raise EccbenchError(f"On {target} a constant is no operand. Load it with LDC.")
    carries = [operand for _, operand in statement.having("carry out")]
    if carries[1:] not in ([], [isa.TRUE]) and carries[0] == isa.TRUE:
        raise EccbenchError("A second carry out needs a first one that is not PT.")
    if carries[1:] not in ([], [isa.TRUE]) and carries[0] == carries[1]:
        raise EccbenchError("The two carries out need two different predicates.")
    if statement.opcode.startswith(("IADD3", "LEA")):
        sources = [operand.negated for _, operand in statement.having("source")]
        if all(sources[:2]):
            raise EccbenchError("The first two sources cannot both be negated.")
    control = statement.control
    if control.stall > isa.MOST_STALL_HELD and not control.yields:
        raise EccbenchError(f"A stall above {isa.MOST_STALL_HELD} needs the yield flag, Y.")
    variable = forms.needs_barrier(statement.opcode, target)
    if any(operand.reuse for operand in statement.operands):
        if control.yields:
            raise EccbenchError(".reuse cannot go with the yield flag, Y.")
        if variable:
            raise EccbenchError(f"{statement.opcode} has no .reuse on {target}.")
    if not variable and {control.read, control.write} != {isa.NO_BARRIER}:
        raise EccbenchError(f"{statement.opcode} has a fixed latency, and so sets no barrier.")


def _unknown_opcode(name: str) -> EccbenchError:
    family, allowed = name.partition(".")[0], sorted(FORMS.keys() - forms.INTERNAL.keys())
    if family in _GLOBAL_ACCESSES:
        return EccbenchError(
            f"A sequence has no global or local memory, so it cannot hold {family}. "
            "Leave it out, or use `eccbench predict`."
        )
    relatives = [opcode for opcode in allowed if opcode.partition(".")[0] == family]
    return unknown("opcode", name, relatives or (opcode.partition(".")[0] for opcode in allowed))


@cache
def statement(text: str, target: str, line: int = 0, address: int = 0) -> Statement:
    """Reads one instruction. Only a jump needs its `address`."""
    if not (found := _STATEMENT.fullmatch(text.upper())):
        raise EccbenchError("A line holds one instruction: [control] @guard OPCODE operands.")
    name = _IMAD_ALIAS.sub("", found["opcode"])
    if not (opcode := _OPCODES.get(name)):
        raise _unknown_opcode(name)
    texts = found["rest"].replace("] [", "][").replace(",", " ").split()
    if opcode.startswith("HFMA2") and len(texts) == len(FORMS[opcode].slots) + 1:
        # Its last source is a number, which is written as two halves.
        texts[-2:] = [" ".join(texts[-2:])]
    parsed = Statement(
        opcode,
        _operands(opcode, FORMS[opcode], texts, address),
        _predicate(found["guard"] or "PT"),
        _control(found["control"] or ""),
        line,
    )
    _require_encodable(parsed, target)
    return parsed


def _require_fixed_addresses(statements: list[Statement]) -> None:
    """An address that changed would leave the memory that the sequence has."""
    written = {
        operand.value + part
        for s in statements
        for slot, operand in s.having("result")
        for part in range(slot.size)
    }
    for s in statements:
        for _, operand in s.having("address", "constant address"):
            if operand.value in written - {isa.RZ}:
                raise EccbenchError(
                    f"line {s.line}: R{operand.value} is an address, and must not change."
                )


def parse(text: str, target: str) -> list[Statement]:
    statements: list[Statement] = []
    for number, code in pasted.lines(text):
        try:
            if len(statements) == MAX_INSTRUCTIONS:
                raise EccbenchError(f"The limit is {MAX_INSTRUCTIONS:,} instructions.")
            found = _STATEMENT.fullmatch(code.upper())
            if found and found["opcode"] in forms.INTERNAL:
                raise EccbenchError(f"A sequence cannot hold {found['opcode']}. Leave it out.")
            statements.append(statement(code, target, number))
        except EccbenchError as error:
            raise EccbenchError(f"line {number}: {error}") from None
    if not statements:
        raise EccbenchError("there is no instruction in it.")
    _require_fixed_addresses(statements)
    return statements


def read(path: Path, target: str) -> list[Statement]:
    text = user_files.read_text(path, MAX_BYTES)
    try:
        return parse(text, target)
    except EccbenchError as error:
        raise EccbenchError(f"{path}, {error}") from None
