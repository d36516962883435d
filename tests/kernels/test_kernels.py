"""Every entry of the catalog against Python integers, on both back ends."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import matches, skip_if_left_to_a_gpu

from eccbench import catalog
from eccbench.backends.program import Batch, Program
from eccbench.build.plan import Shape, plan_of
from eccbench.curves import CURVES, MODULI, limb_count
from eccbench.limbs import row_at, to_column
from eccbench.operations import OPERATIONS, edge_rows, expected, random_rows
from eccbench.operations.field import CARRY_LIMBS
from eccbench.operations.points import edge_points
from eccbench.reference import weierstrass

CHAINS = {name for name, operation in OPERATIONS.items() if operation.chained}
QUICK = {*CHAINS, "inverse", "point-add", "point-double"}
BATCHING = [
    b
    for b in catalog.benchmarks()
    if b.kernel.grid == "resident" and (b.curve == "sm2" or b.field.whole_warps)
]


def each(**filters):
    """test_msm.py has the operations that sum their rows."""
    chosen = [b for b in catalog.select(**filters) if not OPERATIONS[b.operation].sums_rows]
    return pytest.mark.parametrize("benchmark_", chosen, ids=[b.name for b in chosen])


def assert_right(program, benchmark, rows, steps=1):
    want = [expected(benchmark.operation, benchmark.curve, row, steps) for row in rows]
    assert program.evaluate(rows, steps=steps) == want


def repeated(rows, count):
    return list(itertools.islice(itertools.cycle(rows), count))


@each()
def test_edge_cases_and_awkward_batch_sizes(backend, benchmark_):
    """The sizes are 1, one less and one more than a warp holds, and more than a block holds.

    On the host, an operation that takes long has only the first and the last, in small blocks.
    """
    skip_if_left_to_a_gpu(benchmark_, backend.device.backend)
    plan = plan_of(benchmark_)
    brief = backend.device.backend == "host" and benchmark_.operation not in QUICK
    program = Program(backend, plan, Shape(64, 1) if brief and plan.lanes <= 64 else None)
    names, warp = (benchmark_.operation, benchmark_.curve), 32 // plan.lanes
    edges, drawn = edge_rows(*names), random_rows(*names, 7)
    if matches(benchmark_, "*.rns-type1"):
        # A bit takes up to a fifth of a second. The scalars are even, since x = 0 halves them.
        edges, drawn = [(0, *edges[0][1:]), (6, *edges[1][1:])], [(2, *row[1:]) for row in drawn]
    if backend.device.backend == "host" and matches(benchmark_, "*.p384.rns-*", "*.p521.rns-*"):
        edges = edges[::3] if len(edges) > 2 else edges
    block = program.shape.threads // plan.lanes
    assert_right(program, benchmark_, edges + repeated(drawn, max(7, block + 3 - len(edges))))
    for count in [1] if brief else sorted({1, max(1, warp - 1), warp + 1, block + 3}):
        assert_right(program, benchmark_, repeated(drawn, count))


@each(operations=CHAINS)
def test_carries_through_whole_batches_and_chains(backend, benchmark_):
    p, limbs = MODULI[benchmark_.curve], limb_count(benchmark_.curve)
    program = Program(backend, plan_of(benchmark_))
    arity = len(OPERATIONS[benchmark_.operation].inputs)

    @settings(max_examples=10)
    @given(source=st.randoms(use_true_random=True), steps=st.sampled_from([1, 1, 2, 9]))
    def check(source, steps):
        def value():
            pattern = sum(source.choice(CARRY_LIMBS) << 32 * i for i in range(limbs))
            return pattern * source.choice([1, pow(2, -32 * limbs, p)]) % p

        rows = [tuple(value() for _ in range(arity)) for _ in range(64)]
        assert_right(program, benchmark_, rows, steps)

    check()


@each(operations=["inverse"], variants=["gecc"])
def test_the_binary_gcd_alone(backend, benchmark_):
    """A batch of one hands its value to the GCD as it is. Powers of two have whole zero limbs."""
    p, program = MODULI[benchmark_.curve], Program(backend, plan_of(benchmark_))
    for shift in range(0, p.bit_length() - 1, 13):
        for a in (1 << shift, p - (1 << shift), pow(2, -shift, p)):
            assert_right(program, benchmark_, [(a,)])


@pytest.mark.parametrize("benchmark_", BATCHING, ids=[b.name for b in BATCHING])
def test_special_rows_anywhere_in_a_threads_share_spoil_no_neighbour(backend, benchmark_):
    """With one small block per multiprocessor, every thread has several rows in its product."""
    names, shape = (benchmark_.operation, benchmark_.curve), Shape(32, 1)
    mixed = [*edge_rows(*names), *random_rows(*names, 5)]
    mixed = mixed[: len(mixed) - 1 + len(mixed) % 2]
    count = 3 * backend.device.multiprocessors * shape.threads + 17
    assert_right(Program(backend, plan_of(benchmark_), shape), benchmark_, repeated(mixed, count))


@pytest.mark.parametrize("name", CURVES)
def test_the_edge_cases_of_addition_are_the_known_faults(name):
    curve, rows = CURVES[name], edge_rows("point-add", name)
    for p in edge_points(curve):
        for q in (p, weierstrass.negate(curve, p), weierstrass.INFINITY):
            assert p + q in rows
            assert q + p in rows


@each(curves=["sm2"], variants=["gecc", "jacobian"])
def test_later_launches_on_the_same_buffers(backend, benchmark_):
    """Nothing is poisoned or set up again, so state that a launch leaves behind would show."""
    names, plan = (benchmark_.operation, benchmark_.curve), plan_of(benchmark_)
    program, rows = Program(backend, plan), random_rows(*names, 5)
    batch = Batch.allocate(backend, plan, len(rows))
    program.set_up(batch)
    for order in (rows, rows, rows[::-1]):
        inputs = [to_column(values, 8) for values in zip(*order, strict=True)]
        batch.upload(inputs)
        program.enqueue(batch)
        batch.download(output := batch.staging())
        backend.wait()
        assert [row_at(output, i) for i in range(5)] == [expected(*names, row) for row in order]


@each(operations=["point-add", "fixed-base"], curves=["sm2"], variants=["gecc", "jacobian"])
def test_a_round_trip_in_parts_gives_every_row(backend, benchmark_, monkeypatch):
    names, plan = (benchmark_.operation, benchmark_.curve), plan_of(benchmark_)
    program, wave = Program(backend, plan, Shape(32, 1)), 32 * backend.device.multiprocessors
    rows = repeated(random_rows(*names, 7), 2 * wave + 5)
    program.set_up(batch := Batch.allocate(backend, plan, len(rows)))
    inputs, output = [to_column(values, 8) for values in zip(*rows, strict=True)], batch.staging()
    sizes, enqueue = [], program.enqueue
    monkeypatch.setattr(program, "enqueue", lambda part: (sizes.append(part.rows), enqueue(part)))
    program.round_trip(batch, inputs, output, chunks=4)
    backend.wait()
    assert sizes == [wave, wave, 5]
    assert [row_at(output, i) for i in range(len(rows))] == [expected(*names, row) for row in rows]


@each(operations=["fixed-base", "variable-base"], variants=["gecc", "gecc-unfused"])
def test_device_memory_stays_under_400_bytes_per_point(benchmark_):
    rows = 2**16
    assert plan_of(benchmark_).size(rows, "input", "output", "scratch", "table") < 400 * rows
