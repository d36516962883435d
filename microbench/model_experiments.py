"""The sequences that give the simulator its parameters (simulator/machine.py reads the results)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eccbench.microbench.bench import Trial
from eccbench.microbench.sequences import assembler, forms, patterns
from eccbench.microbench.sequences.forms import FORMS
from eccbench.microbench.sequences.statement import Statement
from eccbench.records.lab import Label
from eccbench.sass import isa
from eccbench.sass.isa import Control, Operand
from eccbench.simulator.machine import BRANCH_STALL, PARTNERS, WIDE
from eccbench.simulator.opcodes import HOLD_THEIR_WARP, PROBES, STORES, Route

# Each of two instructions has three groups of four registers for its results, and its sources.
_RESULTS, _SOURCES, _TURNS = (16, 28), (40, 49), 3
_STALLS = range(1, 13)
_BURST = 24
# A jump over this many instructions leaves behind all lines that were fetched ahead.
_FAR = 71
# Chains of so many far jumps show the size of a scheduler's instruction cache.
_JUMPS = (4, 8, 10, 12, 14, 16, 20, 32)
# Of these chains, the last three miss the first, the first two and all three instruction caches.
# A pause before each jump shows how much of a miss is hidden, since the target is asked for early.
_PAUSED_JUMPS, _PAUSE = (3, 6, 22, 85, 227), 7
_BRANCH, _BARRIER = Control(BRANCH_STALL), Control(BRANCH_STALL + 1)


def _instruction(
    opcode: str, control: Control, *, second: bool = False, turn: int = 0, sources: int = 1
) -> Statement:
    """An instruction that reads only its first `sources`, which cannot conflict in a bank."""
    form = FORMS[opcode]
    count = 2 if opcode in forms.MATRIX else sources
    operands = [
        Operand(
            (_SOURCES[second] + 4 * place) // slot.size * slot.size if place < count else isa.RZ
        )
        for place, slot in enumerate(form.having("source"))
    ]
    result = _RESULTS[second] + 4 * turn
    return replace(
        patterns.statement(opcode, result, operands, forms.PREDICATES[0], isa.FALSE),
        control=control,
    )


def _stall(cycles: int) -> Control:
    return Control(cycles, yields=cycles > isa.MOST_STALL_HELD)


def _pause(count: int) -> list[Statement]:
    return [Statement("NOP", (), control=_stall(isa.MOST_STALL))] * count


def _trial(
    group: Sequence[Statement], warps: Sequence[int], per: int = 0, **labels: Label
) -> Trial:
    """Repeats the group. Its cycles are given for `per` instructions, or else for the group."""
    return Trial(labels, [*group] * (patterns.SLOTS // len(group)), per or len(group), warps)


def _signalling(opcode: str, target: str, stall: int = 1) -> Control:
    """An instruction of variable latency sets a scoreboard, for which the end of the loop waits."""
    if not forms.needs_barrier(opcode, target):
        return _stall(stall)
    return _stall(stall)._replace(read=0) if opcode in STORES else _stall(stall)._replace(write=0)


def _probes(target: str) -> list[str]:
    names = (name for name in PROBES if name in FORMS and name not in HOLD_THEIR_WARP)
    return [name for name in names if forms.exists(name, target)]


def units(target: str) -> Iterator[Trial]:
    """Each opcode alone, and in turn with an opcode of each unit."""
    partners = [name for name in PARTNERS.values() if forms.exists(name, target)]
    for name in _probes(target):
        shares = PROBES[name].route in (Route.FIXED, Route.FP32, Route.MATRIX)
        for partner in ("", *partners * shares, *[WIDE] * (name in forms.MATRIX)):
            names = [name, partner] if partner else [name]
            group = [
                _instruction(opcode, _signalling(opcode, target), second=bool(place), turn=turn)
                for turn in range(_TURNS)
                for place, opcode in enumerate(names)
            ]
            yield _trial(group, (4,), len(names), instruction=name, partner=partner)


def scoreboards(target: str) -> Iterator[Trial]:
    """Each instruction waits until the one before has written its result, or read its sources."""
    controls = {"result": Control(2, write=0, wait=1), "sources": Control(2, read=0, wait=1)}
    for name in (name for name in _probes(target) if forms.needs_barrier(name, target)):
        for scoreboard, control in controls.items():
            if name not in STORES or scoreboard == "sources":
                # The end of the loop also waits for a result that no instruction has waited for.
                unawaited = scoreboard == "sources" and name not in STORES
                body = [
                    _instruction(
                        name, control._replace(write=1) if unawaited else control, sources=2
                    )
                ]
                yield _trial(body, (1,), instruction=name, scoreboard=scoreboard, form="plain")
    for form, text in {
        "lane by number": "SHFL.IDX PT, R16, R40, 0x1, 0x1f",
        "32 addresses": "LDC R16, c[0x3][R59]",
    }.items():
        statement = replace(assembler.statement(text, target), control=controls["result"])
        yield _trial(
            [statement], (1,), instruction=statement.opcode, scoreboard="result", form=form
        )


def distances(target: str) -> Iterator[Trial]:
    """Two instructions with each stall count between them, and then a pause."""

    def pair(first: str, second: Statement, name: str, stall: int) -> Trial:
        group = [_instruction(first, _signalling(first, target, stall)), second, *_pause(2)]
        return _trial(group, (1,), first=first, second=name, stall=stall)

    def last(opcode: str) -> Statement:
        return _instruction(opcode, _signalling(opcode, target, isa.MOST_STALL), second=True)

    for first in ("DFMA", *(name for name in forms.MATRIX if forms.exists(name, target))):
        for second in ("IADD3", WIDE):
            yield from (pair(first, last(second), second, stall) for stall in _STALLS)
        if first != "DFMA":
            yield pair(first, last("DFMA"), "DFMA", 1)
            yield pair(first, last("NOP"), "NOP", 1)
    dependent = assembler.statement(f"[Y:S15] {WIDE} R28, R{_RESULTS[0]}, R49, RZ", target)
    for first in ("IMAD", WIDE):
        yield pair(first, last("NOP"), "NOP", 8)
        yield from (pair(first, dependent, f"{WIDE} of its result", stall) for stall in _STALLS[3:])


def control(target: str) -> Iterator[Trial]:
    """Jumps, barriers and the lengths of queues."""

    def jump(opcode: str, skipped: int) -> list[Statement]:
        fixed = [Operand(0)] * len(FORMS[opcode].having("fixed"))
        return [Statement(opcode, (*fixed, Operand(skipped)), control=_BRANCH), *_pause(skipped)]

    def short(group: list[Statement], warps: Sequence[int], name: str) -> Trial:
        # The body fits a scheduler's own cache, and is long enough to hide the loop's instructions.
        return Trial({"instruction": name}, group * (256 // len(group)), len(group), warps)

    yield short(jump("BRA", 1), (1, 4), "BRA")
    yield short(jump("RET.REL.NODEC", 1), (1, 4), "RET.REL.NODEC")
    opening = Statement("BSSY", (Operand(0), Operand(1)), control=_BRANCH)
    yield short([opening, Statement("BSYNC", (Operand(0),), control=_BRANCH)], (1, 4), "BSYNC")
    yield short([Statement("YIELD", ())], (1, 4), "YIELD")
    barrier = next(name for name in FORMS if name.startswith("BAR") and forms.exists(name, target))
    yield short([Statement(barrier, (Operand(0),), control=_BARRIER)], (1, 4), "BAR")
    for name, counts, pause in (("far BRA", _JUMPS, 0), ("paused far BRA", _PAUSED_JUMPS, _PAUSE)):
        for count in counts:
            body = [*_pause(pause), *jump("BRA", _FAR - pause)] * count
            yield Trial({"instruction": name, "jumps": count}, body, _FAR + 1, (1,), 8 * len(body))
    for name in ("STS", "POPC"):
        for count in (0, _BURST):
            burst = [_instruction(name, _signalling(name, target))] * count
            yield _trial(
                [*burst, *_pause(_BURST - 4)], (1,), instruction=f"burst of {name}", burst=count
            )
