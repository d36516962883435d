"""Which of the lab's instructions stands for an opcode in the model."""

import re
from enum import Enum, auto
from functools import cache
from typing import NamedTuple


class Route(Enum):
    """How an instruction reaches its unit. The lab measures its timing, and which unit it is."""

    FIXED = auto()
    # It takes the FP32 unit or else the multiplier, on a card that has both.
    FP32 = auto()
    MATRIX = auto()
    SPECIAL = auto()
    LOAD_STORE = auto()
    ADDRESS = auto()
    # It takes only its issue slot.
    NONE = auto()


class Probe(NamedTuple):
    """An opcode that the lab measures."""

    route: Route
    # The opcodes that differ from it only in their modifiers.
    measured: str
    # Other opcodes that are assumed to cost the same.
    assumed: str = "(?!)"


# The first probe whose pattern matches the start of an opcode stands for it.
PROBES = {
    "IMAD.WIDE.U32": Probe(Route.FIXED, r"IMAD\.WIDE"),
    "IMAD.HI.U32": Probe(Route.FIXED, r"IMAD\.HI"),
    "IMAD": Probe(Route.FIXED, "IMAD"),
    "HFMA2.MMA": Probe(Route.FIXED, r"HFMA2\.MMA"),
    "HFMA2": Probe(Route.FIXED, "HFMA2", "HADD2|HMUL2|HSETP2|HSET2"),
    "IADD3": Probe(Route.FIXED, "IADD3", "IADD"),
    "LOP3.LUT": Probe(Route.FIXED, "LOP3", "PLOP3|P2R|R2P|BMSK|R2UR"),
    "MOV": Probe(Route.FIXED, "MOV", "CS2R"),
    "I2FP.F32.U32": Probe(Route.FIXED, "I2FP", "F2FP|I2IP|F2IP"),
    **{
        name: Probe(Route.FIXED, name.partition(".")[0])
        for name in (
            *("SEL", "SHF.L.W.U32.HI", "LEA", "ISETP.GE.U32.AND", "PRMT", "IABS", "SGXT.U32"),
            *("VIADD", "IMNMX.U32", "VIMNMX.U32", "VIADDMNMX.U32", "IDP.4A.U8.U8", "VOTE.ANY"),
            *("FMNMX", "FSEL", "FSETP.GE.AND", "DFMA", "DADD", "DMUL", "DSETP.GE.AND"),
        )
    },
    **{name: Probe(Route.FP32, name) for name in ("FFMA", "FADD", "FMUL")},
    "UIADD3": Probe(Route.FIXED, "UIADD3", r"U(?!LDC)\w+|VOTEU"),
    "IMMA.8816.U8.U8": Probe(Route.MATRIX, r"IMMA\.8816"),
    "IMMA.16816.U8.U8": Probe(Route.MATRIX, r"IMMA\.16816"),
    "IMMA.16832.U8.U8": Probe(Route.MATRIX, r"IMMA\.16832", "IMMA|BMMA|IGMMA|QMMA"),
    "HMMA.1688.F32": Probe(Route.MATRIX, r"HMMA\.1688\.F32$", r"HMMA\.1688\.F16|HMMA\.1684"),
    "HMMA.16816.F32": Probe(Route.MATRIX, r"HMMA\.16816\.F32$", "HMMA|HGMMA|QGMMA"),
    "DMMA.8x8x4": Probe(Route.MATRIX, r"DMMA\.(8x8x4|884)", "DMMA"),
    "POPC": Probe(Route.SPECIAL, "POPC"),
    "FLO.U32": Probe(Route.SPECIAL, "FLO"),
    "BREV": Probe(Route.SPECIAL, "BREV"),
    "I2F.U32": Probe(Route.SPECIAL, "I2F"),
    "F2I.TRUNC.NTZ": Probe(Route.SPECIAL, "F2I", "FRND|FCHK|I2I"),
    "F2F.F64.F32": Probe(Route.SPECIAL, "F2F"),
    "MUFU.RCP": Probe(Route.SPECIAL, "MUFU"),
    "SHFL.IDX": Probe(Route.LOAD_STORE, "SHFL"),
    "LDS": Probe(Route.LOAD_STORE, "LDS", "ATOMS"),
    "LDSM.16.M88.4": Probe(Route.LOAD_STORE, "LDSM"),
    "STSM.16.M88.4": Probe(Route.LOAD_STORE, "STSM"),
    "STS": Probe(Route.LOAD_STORE, "STS", "STG|STL|ST|REDG|RED|CCTL|MEMBAR"),
    "LDG": Probe(Route.LOAD_STORE, "LDG", "LDL|LD|LDGSTS|ATOMG|ATOM|TEX|TLD"),
    "LDC": Probe(Route.ADDRESS, "LDC"),
    "S2R": Probe(Route.ADDRESS, "S2R", "S2UR|B2R|MATCH|LDCU"),
    "REDUX.SUM": Probe(Route.ADDRESS, "REDUX"),
    "RET.REL.NODEC": Probe(Route.ADDRESS, "RET", "BRX"),
    "BSYNC": Probe(Route.ADDRESS, "BSYNC"),
    "YIELD": Probe(Route.ADDRESS, "YIELD"),
    "NOP": Probe(
        Route.NONE,
        "NOP|BRA|BAR|BSSY",
        "ULDC|CALL|EXIT|BREAK|WARPSYNC|ENDCOLLECTIVE|DEPBAR|LDGDEPBAR|ERRBAR",
    ),
}
STORES = ("STS", "STSM.16.M88.4")
# These hold their warp for longer than a stall count. The experiment `control` measures them.
HOLD_THEIR_WARP = ("RET.REL.NODEC", "BSYNC", "YIELD")
# This stands for an opcode that no pattern matches, or whose probe a card's lab has not measured.
STAND_IN = {
    **dict.fromkeys(Route, "IADD3"),
    Route.MATRIX: "HMMA.1688.F32",
    Route.SPECIAL: "POPC",
    Route.LOAD_STORE: "SHFL.IDX",
    Route.ADDRESS: "S2R",
}


@cache
def probe_for(opcode: str) -> tuple[str, bool]:
    """The probe's name, and whether it is the same instruction or only assumed to cost the same."""
    for same in (True, False):
        for name, probe in PROBES.items():
            if re.match(rf"({probe.measured if same else probe.assumed})\b", opcode):
                return name, same
    return "IADD3", False
