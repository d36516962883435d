"""Multi-scalar multiplication against Python integers, on both back ends."""

import json
from dataclasses import replace
from random import Random

import pytest
from support import evaluated

from eccbench import catalog
from eccbench.backends import evaluate
from eccbench.backends.program import Batch, Program
from eccbench.build import plan as plans
from eccbench.build.plan import Shape, plan_of
from eccbench.curves import CURVES
from eccbench.errors import CompileError
from eccbench.measure.inputs import seeds_from
from eccbench.measure.terms import Terms
from eccbench.operations import OPERATIONS
from eccbench.operations.msm import MAX_TERMS, known_sums, reference_sum
from eccbench.operations.points import edge_points
from eccbench.reference import weierstrass

EVERY = catalog.select(["msm"])
each = pytest.mark.parametrize("entry", EVERY, ids=[b.name for b in EVERY])
each_curve = pytest.mark.parametrize("curve", OPERATIONS["msm"].curves)


def layout_class(plan):
    return plans._expansion(plan.pipeline).__globals__["Layout"]


def assert_right_on_generated_terms(backend, program, operation, count):
    terms = Terms(backend, OPERATIONS[operation], program.plan.curve, count, seeds_from(count), 2)
    program.run(batch := Batch.allocate(backend, program.plan, count, terms.memory))
    assert terms.read(batch.of("output")) == terms.expected


@each
def test_known_sums(backend, entry):
    program = Program(
        backend, plan_of(entry), Shape(32, 1) if backend.device.backend == "host" else None
    )
    for terms, want in known_sums(entry.curve):
        assert program.evaluate(terms) == [want]


@pytest.mark.parametrize("variant", ["tuned", "tuned-tensor-affine"])
def test_a_field_with_larger_elements_gets_larger_buffers_or_a_clear_error(backend, variant):
    dpf, shape = catalog.find("mulmod", "bn254", "dpf").field, Shape(32, 1)
    entry = replace(catalog.find("msm", "bn254", variant), field=dpf)
    assert_right_on_generated_terms(backend, Program(backend, plan_of(entry), shape), "msm", 300)
    undeclared = replace(entry, field=entry.field.model_copy(update={"size_factor": 1}))
    with pytest.raises(CompileError, match="raise the field's size_factor"):
        Program(backend, plan_of(undeclared), shape)


@each_curve
def test_the_known_sums_are_finite_and_infinite(curve):
    finite = [any(total) for _, total in known_sums(curve)]
    assert finite == [True, False, False, True, True, True, True]


@each
def test_few_distinct_points_and_scalars(backend, entry):
    """Sums of a few small multiples of one point are often equal, opposite or infinity."""
    curve, rng = CURVES[entry.curve], Random(entry.name)
    g, _, twice, minus_g, _, minus_twice = edge_points(curve)
    points = [g, twice, minus_g, minus_twice, weierstrass.INFINITY]
    scalars = [0, 1, curve.n - 1, *(rng.randrange(2**20) for _ in range(3))]
    terms = [(rng.choice(scalars), *rng.choice(points)) for _ in range(700)]
    assert Program(backend, plan_of(entry)).evaluate(terms) == [reference_sum(entry.curve, terms)]


@each
@pytest.mark.parametrize("operation", ["msm", "msm-equal", "msm-sparse"])
def test_distinct_points(backend, entry, operation):
    """On the host, the small launch shape gives each thread of the affine variant a batch."""
    if backend.device.backend == "host":
        if operation != "msm" and entry.field.name == "tensor":
            pytest.skip("it is too slow without a GPU")
        program, counts = Program(backend, plan_of(entry), Shape(64, 1)), [333]
    else:
        program, counts = Program(backend, plan_of(entry)), [1, 2, 33, 4097, 100_003, 3_000_001]
    for count in counts:
        assert_right_on_generated_terms(backend, program, operation, count)


@pytest.mark.parametrize(("count", "windows"), [(4500, None), (40, 19), (40, 127)])
def test_several_tiles_sparse_tiles_and_equal_widths(backend, count, windows, monkeypatch):
    """With 19 windows a tile spans more buckets than it has bins. 127 windows are equally wide."""
    plan = plan_of(catalog.find("msm", "bn254"))
    if windows:
        monkeypatch.setattr(layout_class(plan), "windows", windows)
    assert_right_on_generated_terms(backend, Program(backend, plan), "msm", count)


def test_one_bucket_across_more_segments_than_two_levels_of_warps_hold(backend, monkeypatch):
    curve = CURVES["bn254"]
    monkeypatch.setattr(backend, "device", backend.device.model_copy(update={"multiprocessors": 3}))
    g, other, *_ = edge_points(curve)
    terms = [(1, *g), (1, *weierstrass.multiply(curve, 2**70, other))] * 1300
    program = Program(backend, plan_of(catalog.find("msm", "bn254")))
    assert program.evaluate(terms) == [reference_sum("bn254", terms)]


@pytest.mark.parametrize("operation", ["msm", "msm-equal", "msm-sparse"])
@each_curve
def test_the_generated_terms_have_the_expected_sum(backend, curve, operation):
    terms = Terms(backend, OPERATIONS[operation], curve, 40, seeds_from(5), 1)
    before = terms.expected
    terms.renew()
    rows = [*map(terms.term, range(40))]
    assert before != terms.expected == reference_sum(curve, rows)
    assert len({row[1] for row in rows}) == 40
    assert max(row[0] for row in rows) < CURVES[curve].n
    large = {row[0] for row in rows if row[0] > 2**200}
    assert len(large) in {"msm": [40], "msm-equal": [1], "msm-sparse": range(1, 12)}[operation]


@each
def test_every_size_fits_the_kernels_and_memory_grows_linearly(entry):
    plan = plan_of(entry)
    macros, sizes = plan.derived.macros, [n for b in range(28) for n in (1 << b, 3 << b >> 1)]
    for rows in [*sizes, MAX_TERMS]:
        at = layout_class(plan)(plan, rows)
        widest = -(-macros["ECC_MSM_BITS"] // at.windows)
        assert at.entries + at.most_segments + macros["ECC_MSM_TILE"] < 2**32
        assert at.groups <= macros["ECC_MSM_MAX_GROUPS"]
        assert at.groups << at.group_bits == at.buckets
        assert 1 << max(at.group_bits, widest - 1 - at.group_bits) <= macros["ECC_MSM_BINS"]
        for shape, multiprocessors in (Shape(32, 1), 1), (Shape(128, 3), 132), (Shape(512, 2), 300):
            step = next(iter(plan.schedule(rows, shape, multiprocessors)))
            assert step.scalars["segment_count"] <= at.most_segments
        assert rows < 2**24 or plan.size(rows, "input", "scratch", "table") < 900 * rows


@each
def test_eip_2537(backend_name, entry, test_data):
    """On the host, the variants on the tensor cores run only a few."""
    if entry.curve != "bls12-381":
        pytest.skip("the vectors are for bls12-381")

    def point(data):
        x, y = int(data[:128], 16), int(data[128:256], 16)
        return {"x": f"{x:096x}", "y": f"{y:096x}"} if x or y else {"x": None, "y": None}

    def terms(data):
        parts = (data[at : at + 320] for at in range(0, len(data), 320))
        return [point(p) | {"k": f"{int(p[256:], 16) % CURVES[entry.curve].n:x}"} for p in parts]

    vectors = json.loads((test_data / "vectors/bls12-381/msm_G1_bls.json").read_text())
    if backend_name == "host":
        vectors = vectors if entry.variant == "tuned" else vectors[10:14:3]
    for vector in vectors:
        got = evaluated(entry, backend_name, terms(vector["Input"]))
        assert got == [point(vector["Expected"])], vector["Name"]


def test_eval_refuses_a_point_outside_the_subgroup(backend_name):
    x, y = CURVES["bls12-381"].generator
    lines = [{"k": "1", "x": f"{x:x}", "y": f"{y:x}"}, {"k": "1", "x": "0", "y": "2"}, {}]
    error = "line 2: the point (x, y) is not in the generator's subgroup"
    got = evaluated(catalog.find("msm", "bls12-381"), backend_name, lines)
    assert got == [{"error": error, "line": 2}]


def test_eval_carries_the_sum_from_one_batch_of_lines_to_the_next(backend_name, monkeypatch):
    """The sum is infinity after the second batch."""
    monkeypatch.setattr(evaluate, "BATCH_ROWS", 2)
    curve = CURVES["bn254"]
    scalars = [3, 4, curve.n - 9, 2, 10, 20, 5]
    lines = [{"k": f"{k:x}", "x": "1", "y": "2"} for k in scalars]
    x, y = weierstrass.multiply(curve, 35, curve.generator)
    entry = catalog.find("msm", "bn254")
    assert evaluated(entry, backend_name, lines) == [{"x": f"{x:064x}", "y": f"{y:064x}"}]
    assert evaluated(entry, backend_name, []) == [{"x": None, "y": None}]
