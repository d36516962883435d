"""The reduction on the tensor cores, at the edges of its bounds."""

import itertools
import random

import pytest

from eccbench import backends, catalog, curves
from eccbench.backends.program import Program
from eccbench.build.compile import build
from eccbench.build.plan import DEFAULT_SHAPE, Shape, make_plan, plan_of
from eccbench.build.unit import Unit
from eccbench.catalog.declarations import Kernel
from eccbench.catalog.user_curves import is_prime
from eccbench.errors import KernelError
from eccbench.sass import disassembler

FIELD = catalog.field_variant("tensor", "bn254")


def prime_from(start, step):
    return next(filter(is_prime, itertools.count(start | 1, 2 * step)))


# Modulo a prime just above a power of two, the matrix has rows that are nearly all ones.
PRIMES = {
    "bn254": lambda: curves.MODULI["bn254"],
    "bls12-381": lambda: curves.MODULI["bls12-381"],
    "least-of-254-bits": lambda: prime_from(2**253, 1),
    "largest-of-254-bits": lambda: prime_from(2**254 - 2, -1),
    "one-spare-bit": lambda: 2**255 - 19,
    "6-spare-bits": lambda: prime_from(2**761, 1),
    "7-spare-bits": lambda: prime_from(2**152, 1),
    "17-spare-bits": lambda: prime_from(2**142, 1),
    "18-spare-bits": lambda: prime_from(2**142 - 2, -1),
    "31-spare-bits": lambda: prime_from(2**128, 1),
    "767-bits": lambda: prime_from(2**766, 1),
}


@pytest.fixture(params=PRIMES)
def name(request, monkeypatch):
    monkeypatch.setitem(curves.MODULI, request.param, PRIMES[request.param]())
    return request.param


def probe(backend, name, function, outputs, *arguments):
    kernel = Kernel(
        header="tests/kernels/probes/tensor.cuh", function=function, arguments=arguments
    )
    columns = {"inputs": ["a", "b"], "outputs": [f"r{i}" for i in range(outputs)]}
    plan = make_plan(name, FIELD, kernel, on_points=False, scalars=("rows",), **columns)
    return Program(backend, plan, Shape(64, 1))


def hard_halves(p, limbs, kept):
    """Pairs of the kept and the folded limbs of a product."""
    rng, low_end, high_end = random.Random(p), 1 << 32 * kept, 1 << 32 * limbs
    worths = [(low_end << 8 * i) % p for i in range(4 * limbs)]
    # All ones give every column its largest sum. One byte alone tests its row of the matrix.
    highs = [high_end - 1, 0, *(rng.randrange(high_end) for _ in range(6))]
    yield from ((0, 255 << 8 * i) for i in range(4 * limbs))
    for high in highs:
        folded = sum(map(int.__mul__, high.to_bytes(4 * limbs, "little"), worths))
        # These lows bring the sum to each side of a multiple of p, where the quotient changes.
        multiples = (-folded % p + k * p for k in (0, 1, low_end // p - 1))
        # These make a carry run through every limb, in the sum and in the result.
        ones = [1 << 32 * i for i in range(1, limbs)]
        carrying = [-folded % low_end, *((end - folded) % p for end in ones)]
        for low in (1, low_end - 2, *multiples, *carrying):
            yield from (((low + step) % low_end, high) for step in (-1, 0, 1))


def test_the_largest_column_sums_and_the_longest_carries(backend, name):
    program, p = probe(backend, name, "reduction", 1), curves.MODULI[name]
    kept = program.plan.derived.macros["ECC_TENSOR_KEPT_LIMBS"]
    rows = [*hard_halves(p, curves.limb_count(name), kept)]
    results = [r for (r,) in program.evaluate(rows)]
    assert [r % p for r in results] == [(low + (high << 32 * kept)) % p for low, high in rows]
    assert p <= max(results) < 9 * p // 8


def test_products_of_the_largest_elements(backend, name):
    p = curves.MODULI[name]
    ones = (1 << 32 * (curves.limb_count(name) - 1)) - 1
    values = [0, 1, p - 1, p, 2 * p - 1, ones, (2 * p & ~ones) - 1]
    rows = [*itertools.product(values, repeat=2)]
    results = probe(backend, name, "products", 4).evaluate(rows)
    assert max(map(max, results)) < 2 * p
    assert [[r % p for r in row] for row in results] == [
        [a * b % p, a * a % p, (a * a - b * b) % p, (a - b) * b % p] for a, b in rows
    ]


def test_folded_sums_up_to_their_limit(backend):
    p, rows = curves.MODULI["bn254"], [*hard_halves(curves.MODULI["bn254"], 8, 8)]
    results = probe(backend, "bn254", "multiples", 2, 7).evaluate(rows)
    assert max(map(max, results)) < 2 * p
    assert [(up % p, down % p) for up, down in results] == [
        (128 * t % p, -64 * t % p) for t in (low + (high << 256) for low, high in rows)
    ]


@pytest.mark.parametrize(
    ("arguments", "rows", "cause"),
    [
        (("multiples", 2, 8), [(0, 0)], r"at most 2\^20 p from zero"),
        (("broken_warp", 1), [(1, 1)] * 33, "all threads of a warp"),
        (("products", 4), [(2 * curves.MODULI["bn254"], 1)], "below 2 p"),
    ],
)
def test_the_checking_build_names_a_broken_rule(arguments, rows, cause):
    """The first is refused for what its values could be, though they are zero."""
    with pytest.raises(KernelError, match=cause):
        probe(backends.open_backend("host"), "bn254", *arguments).evaluate(rows)


def test_it_is_offered_for_every_prime_with_a_spare_bit(cli):
    (path := cli.folder / "primes.toml").write_text(
        f"[curves.spare]\np = {2**130 - 5}\n[curves.full]\np = {prime_from(2**159, 1)}\n"
    )
    rows = cli.json("list", "--plugin", path, "--operation", "mulmod", "--variant", "tensor")
    with_room = {name for name in curves.BUILT_IN if curves.MODULI[name].bit_length() % 32}
    assert {row["curve"] for row in rows} == {*with_room, "spare"}


@pytest.mark.parametrize("architecture", ["sm_75", "sm_80", "sm_90"])
def test_each_architecture_reduces_on_its_tensor_cores(architecture):
    plan = plan_of(catalog.find("mulmod", "bn254", "tensor"))
    cubin = build(Unit(plan), architecture, DEFAULT_SHAPE)
    code = disassembler.summarise(cubin, "mulmod", chained=True)
    counts = code.step_opcodes.items()
    assert sum(n for name, n in counts if "IMMA" in name) == (32 if architecture == "sm_75" else 8)
    assert sum(n for name, n in counts if name.startswith(("IMAD.WIDE", "IMAD.HI"))) == 65
    assert code.carry_spills == 0
