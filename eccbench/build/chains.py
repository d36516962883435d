"""Writes the carry chains of the field layer, each as one PTX statement and as plain C++.

The carry flag does not survive reliably between ``asm`` statements, so a chain is never split.
Both forms come from one list of steps, so a test on the host also tests the GPU's steps.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

RESULT = "result"
_PRODUCT = "void {}(u32* even, u32* odd, const u32* a, const u32* b)"


@dataclass(frozen=True)
class Step:
    """One instruction. An operand is a C++ expression, which may name an earlier step's target."""

    operation: str
    target: str
    operands: tuple[str, ...]
    carry_in: bool = True
    carry_out: bool = True


_HOST = {
    "add": "u64{{{0}}} + {1} + {carry}",
    "sub": "u64{{{0}}} - {1} - {carry}",
    "mad.lo": "u64{{u32({0} * {1})}} + {2} + {carry}",
    "mad.hi": "(u64{{{0}}} * {1} >> 32) + {2} + {carry}",
    "mul.lo": "u64{{{0}}} * {1}",
}


def _limbwise(operation: str, limbs: int, top: str) -> list[Step]:
    steps = [Step(operation, f"r[{i}]", (f"a[{i}]", f"b[{i}]"), i > 0) for i in range(limbs)]
    return [*steps, Step(operation, RESULT, (top, "0"), carry_out=False)]


def _products(
    first: int, factors: Sequence[tuple[str, str]], carry_in: bool, array: str = "r"
) -> list[Step]:
    """Returns a chain of multiply-adds. ptxas turns each low and high pair into one IMAD.WIDE."""
    steps: list[Step] = []
    for pair in factors:
        for half in ("mad.lo", "mad.hi"):
            limb = f"{array}[{first + len(steps)}]"
            steps.append(Step(half, limb, (*pair, limb), carry_in or bool(steps)))
    return steps


def _chain(limbs: int) -> dict[str, list[Step]]:
    return {
        # r = a + b; returns the carry.
        "u32 add(u32* r, const u32* a, const u32* b)": _limbwise("add", limbs, "0"),
        # r = a - b; returns top minus the borrow.
        "u32 sub(u32* r, const u32* a, const u32* b, u32 top)": _limbwise("sub", limbs, "top"),
    }


def _wide_chain(count: int) -> dict[str, list[Step]]:
    carry = Step("add", RESULT, ("top", "0"), carry_out=False)
    merge = Step("add", "low[0]", ("low[0]", "r[0]"), carry_in=False)
    return {
        # r += (a[0] + a[2] 2^64 + ...) b; returns top plus the carry.
        "u32 mad(u32* r, const u32* a, u32 b, u32 top)": [
            *_products(0, [(f"a[{2 * i}]", "b") for i in range(count)], False),
            carry,
        ],
        # low[0] += r[0]; then mad(r + 1, a, b), taking in that carry. The sum must fit.
        "void add_and_mad(u32* low, u32* r, const u32* a, u32 b)": [
            merge,
            *_products(1, [(f"a[{2 * i}]", "b") for i in range(count)], True),
        ],
        # low[0] += r[0] and m[0] = low[0] b; then mad(r + 1, a, m[0], top), taking in that carry.
        "u32 merge_and_mad(u32* low, u32* r, u32* m, const u32* a, u32 b, u32 top)": [
            merge,
            Step("mul.lo", "m[0]", ("low[0]", "b"), carry_in=False, carry_out=False),
            *_products(1, [(f"a[{2 * i}]", "m[0]") for i in range(count)], True),
            carry,
        ],
        # r += a[0]^2 + a[1]^2 2^64 + ...; the sum must fit.
        "void add_squares(u32* r, const u32* a)": _products(
            0, [(f"a[{i}]", f"a[{i}]") for i in range(count)], False
        ),
    }


def _schoolbook(limbs: int, rows: int, *, above_diagonal: bool) -> list[Step]:
    """Each half row of a product goes to the accumulator on which its limb pairs are aligned.

    A half row ends either where the one before it on that side did, and the limb above is free for
    its carry, or on a pair that holds at most that carry and cannot overflow. In the second case
    the next half row takes in the zero carry. That costs nothing, and it keeps ptxas from starting
    more chains at once than there are predicate registers, and spilling their carries.
    """
    steps: list[Step] = []
    for side, array in enumerate(("even", "odd")):
        for row in range(rows):
            first = row + 1 if above_diagonal else 0
            columns = [j for j in range(first, limbs) if (row + j) % 2 == side]
            if not columns:
                continue
            linked = bool(steps) and steps[-1].carry_out
            factors = [(f"a[{j}]", f"b[{row}]") for j in columns]
            steps += _products(row + columns[0], factors, linked, array)
            if row > 0 and columns[-1] == limbs - 2:
                steps.append(Step("add", f"{array}[{row + limbs}]", ("0", "0"), carry_out=False))
    return steps


def _product(limbs: int, rows: int) -> dict[str, list[Step]]:
    return {
        # even + odd = a b, or only its products a[j] b[i] with j > i. Both start as zero.
        _PRODUCT.format("all"): _schoolbook(limbs, rows, above_diagonal=False),
        _PRODUCT.format("above_diagonal"): _schoolbook(limbs, rows, above_diagonal=True),
    }


def _diagonals(limbs: int, distances: Iterable[int], *, carries: bool = False) -> list[Step]:
    """A chain has the products a[i] b[i + d] of one distance d, and the longest chains go last.

    Each then ends on a pair that holds nothing, or only the last product of the distance -d. The
    next chain takes in its carry, which is zero if those two products fit the pair together.

    With `carries`, they need not fit. The carries of both sides then go to the odd side, which
    comes second. There they fill both words of a pair, so no move has to clear one. A product and
    a further carry still fit that pair, since (2^32 - 1)^2 + 2^32 + 2 is below 2^64.
    """
    steps: list[Step] = []
    for d in sorted(distances, key=lambda d: (d % 2, -abs(d))):
        factors = [(f"a[{i}]", f"b[{i + d}]") for i in range(limbs) if 0 <= i + d < limbs]
        linked = bool(steps) and steps[-1].carry_out
        steps += _products(abs(d), factors, linked, "odd" if d % 2 else "even")
        if carries and d > 0:
            steps.append(Step("add", f"odd[{2 * limbs - d}]", ("0", "0"), carry_out=False))
    return steps


def _diagonal_product(limbs: int) -> dict[str, list[Step]]:
    """These are the functions of _product, with fewer instructions that only keep a carry."""
    return {
        # The top limbs of a and b must sum to 2^32 at most.
        _PRODUCT.format("all"): _diagonals(limbs, range(1 - limbs, limbs)),
        # This takes any a and b.
        _PRODUCT.format("with_carries"): _diagonals(limbs, range(1 - limbs, limbs), carries=True),
        _PRODUCT.format("above_diagonal"): _diagonals(limbs, range(1, limbs)),
    }


def _resolved(steps: Sequence[Step]) -> Iterator[tuple[str, Step, list[str]]]:
    """Gives step i the temporary ti, and makes later readers of its target read that.

    Targets are written only after the last step, so an output may share a register with an input.
    """
    latest: dict[str, str] = {}
    for index, step in enumerate(steps):
        yield f"t{index}", step, [latest.get(operand, operand) for operand in step.operands]
        latest[step.target] = f"t{index}"


def _results(steps: Sequence[Step]) -> dict[str, str]:
    """Returns the temporary that holds each target's last value."""
    return {step.target: f"t{index}" for index, step in enumerate(steps)}


def _ptx(steps: Sequence[Step]) -> list[str]:
    inputs: dict[str, str] = {}
    results = _results(steps)
    temporaries = [f"t{i}" for i in range(len(steps))]

    def register(operand: str) -> str:
        if operand == "0" or operand in temporaries:
            return operand
        return inputs.setdefault(operand, f"%{len(results) + len(inputs)}")

    text = [f"{{ .reg .u32 t<{len(steps)}>;"]
    for temporary, step, operands in _resolved(steps):
        name, dot, half = step.operation.partition(".")
        opcode = name + "c" * step.carry_in + dot + half + ".cc" * step.carry_out
        text.append(f"{opcode}.u32 {temporary}, {', '.join(map(register, operands))};")
    text += [f"mov.u32 %{i}, {temporary};" for i, temporary in enumerate(results.values())]
    return [
        "asm(",
        *(f'  "{line} "' for line in [*text, "}"]),
        "  : " + ", ".join(f'"=r"({target})' for target in results),
        "  : " + ", ".join(f'"r"({operand})' for operand in inputs) + ");",
    ]


def _host(steps: Sequence[Step]) -> list[str]:
    lines = []
    carry = "0"
    for temporary, step, operands in _resolved(steps):
        value = _HOST[step.operation].format(*operands, carry=carry if step.carry_in else "0")
        lines.append(f"const u64 w{temporary} = {value}; const u32 {temporary} = w{temporary};")
        if step.carry_out:
            carry = f"(w{temporary} >> {63 if step.operation == 'sub' else 32})"
    return lines + [f"{target} = {temporary};" for target, temporary in _results(steps).items()]


def _struct(name: str, functions: dict[str, list[Step]]) -> list[str]:
    lines = [f"template <> struct {name} {{"]
    for signature, steps in functions.items():
        body = ["#ifdef __CUDA_ARCH__", *_ptx(steps), "#else", *_host(steps), "#endif"]
        if steps[-1].target == RESULT:
            body = [f"u32 {RESULT};", *body, f"return {RESULT};"]
        lines += [f"static ECC_FN {signature} {{", *body, "}"]
    return [*lines, "};"]


@cache
def header(limbs: int) -> str:
    """Returns generated/chains.cuh, with every chain length that a field of this size can need."""
    lines = ["#pragma once", "namespace ecc {"]
    for length in range(1, 2 * limbs + 1):
        lines += _struct(f"Chain<{length}>", _chain(length))
    for count in range(1, limbs + 1):
        lines += _struct(f"WideChain<{count}>", _wide_chain(count))
        if limbs % count == 0:
            lines += _struct(f"Schoolbook<{limbs}, {count}>", _product(limbs, count))
    lines += ["template <int N> struct Diagonals;"]
    # Karatsuba's method multiplies halves.
    for length in (limbs, limbs // 2) if limbs % 4 == 0 else (limbs,):
        lines += _struct(f"Diagonals<{length}>", _diagonal_product(length))
    return "\n".join([*lines, "}", ""])
