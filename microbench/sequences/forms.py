"""The opcodes that a sequence may hold, with the places of their operands in the 128-bit word."""

from itertools import product
from typing import Literal, NamedTuple

from eccbench.sass import isa
from eccbench.sass.isa import PT

# The skeleton leaves these to a sequence.
REGISTERS, PREDICATES = range(16, 60), range(2, 7)
# The skeleton fills these addresses of shared memory, and an array in this bank of constants.
SHARED_ADDRESSES, CONSTANT_BANK, CONSTANT_BYTES = range(0x400, 0x1400), 3, 0x1000

Role = Literal[
    "result", "source", "carry out", "carry in", "predicate out", "predicate", "number",
    "address", "constant address", "jump", "fixed",
]  # fmt: skip
# These operands may be left out. The carry is then discarded, or none is added.
OPTIONAL: tuple[Role, ...] = ("carry out", "carry in")
# What an opcode takes its sources for. With the last three, the emulator is exact only for
# numbers of few digits.
Numbers = Literal["integer", "float", "double", "half", "short double", "power of two"]


class Slot(NamedTuple):
    role: Role
    # The operand's first bit in the word.
    at: int = 0
    # How many registers the operand fills, or how many bits a number has.
    size: int = 0
    reuse_at: int | None = None
    negatable: bool = False
    # The kinds of operand that a source can be, beside a register.
    kinds: tuple[str, ...] = ()
    # What follows a register, or the whole text of a fixed operand.
    text: str = ""

    @property
    def registers(self) -> int:
        return self.size if self.role in ("result", "source") else 0


class Form(NamedTuple):
    # The bits that no operand decides.
    bits: int
    slots: tuple[Slot, ...]
    numbers: Numbers = "integer"
    variable_latency: bool = False
    architectures: range = range(70, 200)

    def having(self, role: Role) -> list[Slot]:
        return [slot for slot in self.slots if slot.role == role]

    def since(self, first: int, last: int = 199) -> "Form":
        return self._replace(architectures=range(first, last + 1))


def _sized(size: int, *slots: Slot) -> tuple[Slot, ...]:
    return tuple(slot._replace(size=size) for slot in slots)


def _register(slot: Slot) -> Slot:
    return slot._replace(kinds=())


def _fixed(*texts: str) -> tuple[Slot, ...]:
    return tuple(Slot("fixed", text=text) for text in texts)


def _queued(bits: int, *slots: Slot, numbers: Numbers = "integer") -> Form:
    plain = tuple(slot._replace(reuse_at=None) for slot in slots)
    return Form(bits, plain, numbers, variable_latency=True)


_D = Slot("result", 16, 1)
_A, _B, _C = (Slot("source", at, 1, isa.REUSE_AT + i) for i, at in enumerate(isa.SOURCES_AT))
_B, _C = (slot._replace(kinds=("number", "constant")) for slot in (_B, _C))
_NA, _NB, _NC = (slot._replace(negatable=True) for slot in (_A, _B, _C))
_D2, _A2, _B2, _C2 = _sized(2, _D, _NA, _NB, _NC)
_ADDEND = _C2._replace(kinds=("constant",))
_OUT, _OUT2 = (Slot("carry out", at) for at in isa.CARRIES_OUT_AT)
_IN, _IN2 = (Slot("carry in", at) for at in isa.CARRIES_IN_AT)
_FLAG, _JUMP = Slot("predicate", _IN.at), Slot("jump")
_FLAGS = Slot("predicate out", _OUT.at), Slot("predicate out", _OUT2.at)
_NO_OUT, _NO_IN, _NO_IN2, _ALWAYS = PT << _OUT.at, 15 << _IN.at, 15 << _IN2.at, PT << _IN.at
_SIGNED, _X, _HIGH = 1 << 73, 1 << 74, 1 << 80
_SHIFT = Slot("number", 75, 5)
_COMPARISONS = {"LT": 1, "EQ": 2, "LE": 3, "GT": 4, "NE": 5, "GE": 6}
# The addresses of a matrix's rows, which have four words.
_ROWS = Slot("address", 24, 4)
_WORDS = {"": 1, ".64": 2, ".128": 4}

_INTEGER = {
    **{
        f"IMAD{size}{sign}{carry}": Form(
            bits | _SIGNED * (not sign) | (_X if carry else _NO_IN) | _NO_OUT * (not size),
            (*slots, *[_IN] * bool(carry)),
        )
        for size, (bits, slots) in {
            "": (0x224, (_D, _A, _B, _NC)),
            ".WIDE": (0x225, (_D2, _OUT, _A, _B, _ADDEND)),
        }.items()
        for sign, carry in product(("", ".U32"), ("", ".X"))
    },
    "IMAD.HI": Form(0x227 | _SIGNED | _NO_IN, (_D, _OUT, _A, _B, _ADDEND)).since(72),
    "IMAD.HI.U32": Form(0x227 | _NO_IN, (_D, _OUT, _A, _B, _ADDEND)).since(72),
    "IADD3": Form(0x210 | _NO_IN | _NO_IN2, (_D, _OUT, _OUT2, _NA, _NB, _register(_NC))),
    "IADD3.X": Form(isa.IADD3_X, (_D, _OUT, _OUT2, _NA, _NB, _register(_NC), _IN, _IN2)),
    "VIADD": Form(0x236, (_D, _A, _B)).since(90, 103),
    "LEA": Form(0x211 | 255 << 64 | _NO_IN, (_D, _OUT, _NA, _NB, _SHIFT)),
    "LEA.HI": Form(0x211 | _HIGH | _NO_IN, (_D, _OUT, _NA, _NB, _register(_C), _SHIFT)),
    "LEA.HI.X": Form(0x211 | _HIGH | _X, (_D, _OUT, _NA, _NB, _register(_C), _SHIFT, _IN)),
    "LOP3.LUT": Form(0x212, (_OUT, _D, _A, _B, _register(_C), Slot("number", 72, 8), _IN)),
    "SEL": Form(0x207, (_D, _A, _B, _FLAG)),
    **{
        f"SHF.{side}{wrap}.{kind}{high}": Form(
            0x219 | (side == "R") << 76 | bool(wrap) << 75 | code << 73 | _HIGH * bool(high),
            (_D, _A, _B, _C),
        )
        for code, kind in enumerate(("S64", "U64", "S32", "U32"))
        for side, wrap, high in product("LR", ("", ".W"), ("", ".HI"))
    },
    **{
        f"ISETP.{name}{sign}.{join}": Form(
            0x20C | code << 76 | _SIGNED * (not sign) | (join == "OR") << 74 | PT << 68,
            (*_FLAGS, _A, _B, _FLAG),
        )
        for name, code in _COMPARISONS.items()
        for sign, join in product(("", ".U32"), ("AND", "OR"))
    },
    "MOV": Form(0x202 | 15 << 72, (_D, _B)),
    "PRMT": Form(0x216, (_D, _A, _B, _C)),
    "IABS": Form(0x213, (_D, _B)),
    "SGXT.U32": Form(0x21A, (_D, _A, _B)),
    "IMNMX.U32": Form(0x217, (_D, _A, _B, _FLAG)).since(72, 89),
    "VIMNMX.U32": Form(0x248 | 63 << 81, (_D, _A, _B, _FLAG)).since(90, 90),
    "VIADDMNMX.U32": Form(0x246, (_D, _A, _B, _C, _FLAG)).since(90, 103),
    "IDP.4A.U8.U8": Form(0x226, (_D, _A, *map(_register, (_B, _C)))),
    "VOTE.ANY": Form(0x806 | 1 << 72, (_D, _FLAGS[0], _FLAG)),
    "POPC": _queued(0x309, _D, _B),
    "FLO.U32": _queued(0x300 | _NO_OUT, _D, _B),
    "BREV": _queued(0x301, _D, _B),
}

_FLOATING = {
    "FADD": Form(0x221, (_D, _NA, _NB._replace(reuse_at=_C.reuse_at)), "float"),
    "FMUL": Form(0x220 | 4 << 84, (_D, _NA, _B), "float"),
    "FFMA": Form(0x223, (_D, _NA, _NB, _NC), "float"),
    "FMNMX": Form(0x209, (_D, _NA, _NB, _FLAG), "float"),
    "FSEL": Form(0x208, (_D, _NA, _NB, _FLAG), "float"),
    "FSETP.GE.AND": Form(0x20B | 6 << 76, (*_FLAGS, _NA, _NB, _FLAG), "float"),
    "DADD": Form(0x229, (_D2, _A2, _C2), "double"),
    "DMUL": Form(0x228, (_D2, _A2, _B2._replace(negatable=False)), "double"),
    "DFMA": Form(0x22B, (_D2, _A2, _B2, _C2), "double"),
    "DSETP.GE.AND": Form(
        0x22A | 6 << 76, (*_FLAGS, _A2, _B2._replace(reuse_at=_C.reuse_at), _FLAG), "double"
    ),
    "HFMA2": Form(0x231, (_D, _NA, _B, _C), "half"),
    "HFMA2.MMA": Form(0x235, (_D, _NA, _B, _C), "half").since(80, 90),
    "I2FP.F32.U32": Form(0x245 | 0x201 << 76, (_D, _B)).since(86),
    "I2F.U32": _queued(0x306 | 0x201 << 76, _D, _B),
    "F2I.TRUNC.NTZ": _queued(0x305 | 0x20F1 << 72, _D, _B, numbers="float"),
    "F2F.F64.F32": _queued(0x310 | 0x2018 << 72, _D2, _B, numbers="float"),
    "MUFU.RCP": _queued(0x308 | 1 << 76, _D, _B, numbers="power of two"),
}


def _matrix(bits: int, sizes: tuple[int, int, int], numbers: Numbers = "integer") -> Form:
    """`sizes` are the registers of A, of B, and of C and D."""
    texts = (".ROW", ".COL", "") if numbers == "integer" else ("", "", "")
    slots = zip((_A, _B, _C), sizes, texts, strict=True)
    sources = (
        slot._replace(size=size, text=text, reuse_at=None, kinds=()) for slot, size, text in slots
    )
    return Form(bits, (*_sized(sizes[2], _D), *sources), numbers)


MATRIX = {
    "IMMA.8816.U8.U8": _matrix(0x237 | 1 << 74, (1, 1, 2)).since(75, 90),
    "IMMA.16816.U8.U8": _matrix(0x237 | 1 << 74 | 1 << 86, (2, 1, 4)).since(80, 90),
    "IMMA.16832.U8.U8": _matrix(0x237 | 3 << 74 | 1 << 86, (4, 2, 4)).since(80, 90),
    "HMMA.1688.F32": _matrix(0x23C | 1 << 76, (2, 1, 4), "half").since(75),
    "HMMA.16816.F32": _matrix(0x23C | 3 << 75, (4, 2, 4), "half").since(80),
    "DMMA.8x8x4": _matrix(0x23F, (2, 2, 4), "short double")
    ._replace(variable_latency=True)
    .since(90),
}

_MEMORY = {
    **{
        f"SHFL.{mode}": _queued(
            0x589 | code << 58, _OUT, _D, _A, _B._replace(kinds=("number",)), Slot("number", 40, 13)
        )
        for code, mode in enumerate(("IDX", "UP", "DOWN", "BFLY"))
    },
    **{
        f"LDS{name}": _queued(
            0x984 | 3 + n.bit_length() << 73, *_sized(n, _D), Slot("address", 24, n)
        )
        for name, n in _WORDS.items()
    },
    **{
        f"STS{name}": _queued(
            0x388 | 3 + n.bit_length() << 73, Slot("address", 24, n), *_sized(n, _register(_B))
        )
        for name, n in _WORDS.items()
    },
    **{
        f"{opcode}.16.{layout}{name}": _queued(bits | code << 72 | turned << 78, *slots).since(
            first
        )
        for code, name in enumerate(("", ".2", ".4"))
        for turned, layout in enumerate(("M88", "MT88"))
        for opcode, bits, first, slots in (
            ("LDSM", 0x83B, 75, (*_sized(1 << code, _D), _ROWS)),
            ("STSM", 0x844, 90, (_ROWS, *_sized(1 << code, _register(_B)))),
        )
    },
    "LDC": _queued(0xB82 | 4 << 73, _D, Slot("constant address", 24, 1)),
    "S2R": _queued(0x919, _D, *_fixed("SR_LANEID")),
}

# Only the experiments use these. A jump could leave the loop, and the others have fixed operands.
INTERNAL = {
    "BRA": Form(0x947 | _ALWAYS, (_JUMP,)),
    "RET.REL.NODEC": Form(0x950 | _ALWAYS | 1 << 86 | 255 << 24, (*_fixed("RZ"), _JUMP)),
    "BSSY": Form(0x945 | _ALWAYS, (*_fixed("B0"), _JUMP)),
    "BSYNC": Form(0x941 | _ALWAYS, _fixed("B0")),
    "YIELD": Form(0x946 | _ALWAYS, ()),
    "BAR.SYNC": Form(0xB1D, _fixed("0x0")).since(70, 75),
    "BAR.SYNC.DEFER_BLOCKING": Form(0xB1D | 1 << 80, _fixed("0x0")).since(80),
    "UIADD3": Form(
        0x890 | 20 << 16 | 20 << 24 | 1 << 32 | 0xFFFE03F << 64,
        _fixed("UR20", "UR20", "0x1", "URZ"),
    ).since(75, 90),
    "REDUX.SUM": _queued(0x3C4 | 20 << 16 | 3 << 78, *_fixed("UR20"), _A).since(80),
}

FORMS = _INTEGER | _FLOATING | MATRIX | _MEMORY | {"NOP": Form(isa.NOP, ())} | INTERNAL


def exists(opcode: str, target: str) -> bool:
    return isa.number_of(target) in FORMS[opcode].architectures


def is_floating(opcode: str) -> bool:
    return FORMS[opcode].numbers != "integer"


def needs_barrier(opcode: str, target: str) -> bool:
    """Whether its latency varies. So does that of FP64 on the cards that have little of it."""
    slow_fp64 = isa.number_of(target) not in (70, 80, 90, 100)
    return FORMS[opcode].variable_latency or (FORMS[opcode].numbers == "double" and slow_fp64)
