"""The parts of the measuring method, and `run` as a whole."""

import itertools
import math
import os
import random
import subprocess
import sys
from unittest.mock import Mock

import pytest
from support import TINY

from eccbench import backends, catalog, settings
from eccbench.backends import program
from eccbench.build.compile import build
from eccbench.errors import EccbenchError, KernelError
from eccbench.intervals import median_interval
from eccbench.limbs import row_at, to_column
from eccbench.measure import independent, recording
from eccbench.measure.check import find_wrong_output
from eccbench.measure.inputs import make_inputs
from eccbench.measure.job import Job
from eccbench.measure.rounds import rounds_to_record
from eccbench.measure.sweep import sweep
from eccbench.measure.variant_run import VariantRun
from eccbench.operations import OPERATIONS, expected
from eccbench.records.kernels import KERNELS


@pytest.mark.parametrize(
    ("count", "ranks"), [(1, (1, 1)), (6, (1, 6)), (10, (2, 9)), (100, (40, 61))]
)
def test_the_interval_has_the_textbooks_order_statistics(count, ranks):
    low, median, high = median_interval(range(count, 0, -1))
    assert (low, high) == ranks
    assert median == (count + 1) / 2


@pytest.mark.parametrize(
    ("spread", "keys", "taken"),
    [(0, {}, 6), (1, {}, 50), (1, {"seconds_per_batch": 1e-9}, 6)],
)
def test_rounds_that_are_not_recorded_decide_the_number_of_samples(spread, keys, taken):
    count = itertools.count()
    assert rounds_to_record(lambda: [1, 1 + spread * next(count)], settings.resolve(keys)) == taken


@pytest.mark.parametrize("spread", [0.005, 0.01, 0.02])
@pytest.mark.parametrize("skewed", [False, True])
def test_the_interval_covers_the_median_as_often_as_it_says(spread, skewed):
    lot, chosen, trials = random.Random(1), settings.load("quick"), 4000

    def draw():
        return 1 + spread * (lot.expovariate(1) - math.log(2) if skewed else lot.gauss())

    def covers():
        count = rounds_to_record(lambda: [draw()], chosen)
        low, _, high = median_interval([draw() for _ in range(count)])
        return low <= 1 <= high

    assert sum(covers() for _ in range(trials)) >= 0.95 * trials


def test_variants_are_sampled_in_turn_and_in_a_new_order(monkeypatch):
    order, sample = [], VariantRun.sample
    monkeypatch.setattr(VariantRun, "sample", lambda run: order.append(run.name) or sample(run))
    chosen = settings.resolve(TINY | {"min_samples": 8, "max_samples": 8})
    variants = catalog.select(["mulmod"], ["sm2"], ["sos", "gecc"])
    sweep(Job.of(variants, backends.describe("host"), chosen), lambda variant: None)
    rounds = [*zip(order[::2], order[1::2], strict=True)]
    assert [*map(sorted, rounds)] == [["gecc", "sos"]] * 8
    assert len({*rounds}) == 2


@pytest.mark.parametrize(
    ("bad_rows", "found"),
    [
        ({}, None),
        ({"a": 70}, "a"),
        ({"c": 99}, "c"),
        ({"a": 90, "b": 20}, "b"),
        ({"b": 20, "c": 20}, "b"),
        (dict.fromkeys("abc", 0), "a"),
    ],
)
def test_the_reference_decides_the_sample_and_rows_that_differ(backend, bad_rows, found):
    job = Job.of([catalog.find("mulmod", "sm2", "sos")], backend.device, settings.resolve(TINY))
    inputs, outputs = make_inputs(backend, job.operation, "sm2", 100, 1, checked_rows=1), {}
    rows = inputs.rows_at(inputs.memory, range(100))
    for name in "abc":
        column = to_column([expected("mulmod", "sm2", row, job.steps)[0] for row in rows], 8).copy()
        column[bad_rows.get(name, []), 7] ^= 1
        outputs[name] = [backend.allocate(column.nbytes)]
        backend.upload(outputs[name][0], column)
        backend.wait()
    name, fault, _ = find_wrong_output(job, inputs, outputs, inputs.sample) or (None, "", 0)
    assert name == found
    assert not found or f"row {bad_rows[found]} of 100" in fault


def test_every_benchmark_has_independent_code_to_be_compared_with():
    compared = (b for b in catalog.benchmarks() if not OPERATIONS[b.operation].sums_rows)
    assert [b.name for b in compared if not independent.candidates([b], ())] == []


@pytest.mark.parametrize(("operation", "curve"), [("variable-base", "sm2"), ("mulmod", "p521")])
def test_inputs_are_distinct_and_follow_from_the_seed(backend, operation, curve):
    def rows(count, seed):
        made = make_inputs(backend, OPERATIONS[operation], curve, count, seed, checked_rows=count)
        return [row_at(made.columns, index) for index in range(count)]

    first = rows(300, 1)
    assert len({value for row in first for value in row}) == 300 * len(first[0])
    assert rows(50, 1) == first[:50]
    assert not set(rows(50, 9)) & set(first)


def test_sizes_scale_with_the_card_and_are_searched_at_two():
    card = backends.describe("host").model_copy(update={"backend": "cuda", "multiprocessors": 10})
    job = Job(catalog.select(["inverse"], ["sm2"]), card, settings.load("paper"))
    assert job.batches == [10 << power for power in range(11, 17)]
    assert job.search_batches == [40960, 163840]
    chosen = catalog.select(["variable-base"], ["sm2"], ["gecc", "jacobian", "jacobian-sos"])
    swept, ranked = Job(chosen, card, job.settings).groups
    assert ([b.variant for b in swept.benchmarks], swept.batches) == (
        ["gecc", "jacobian"],
        job.batches,
    )
    assert ranked.batches == ranked.search_batches == [20480]
    chains = Job(catalog.select(["mulmod"], ["sm2"]), card, job.settings)
    assert chains.batches == chains.search_batches == [1, 81920]


def test_a_shape_that_needs_too_much_shared_memory_is_passed_over(monkeypatch):
    def build_for_a_card_too(unit, target, shape):
        if shape.threads == 512:
            build(unit, "sm_90", shape)
        return build(unit, target, shape)

    def searched(*shapes):
        chosen = settings.resolve(TINY | {"shapes": shapes})
        entry = catalog.find("inverse", "curve448", "gecc")
        job = Job.of([entry], backends.describe("host"), chosen)
        (result,) = sweep(job.with_independent_variant(), lambda variant: None)["gecc"].values()
        return [*result.search]

    monkeypatch.setattr(program, "build", build_for_a_card_too)
    assert searched([512, 1], [32, 1], [64, 2]) == ["32x1", "64x2"]
    with pytest.raises(
        KernelError, match=r"(?s)none of the launch shapes.*512x1.*too much shared data"
    ):
        searched([512, 1])


def test_run_records_what_the_method_promises(cli, backend_name):
    names = ("--operation", "fixed-base", "--variant", "gecc", "--variant", "jacobian")
    cli("run", *names, "--backend", backend_name, "--config", cli.config(), "--out", "a b")
    (path,) = KERNELS.find(cli.folder / "a b")
    (piece,) = KERNELS.read(path).pieces
    assert piece.provenance.configuration["seed"] == 1
    assert piece.provenance.device.backend == backend_name
    gecc, jacobian = (measurement.result for measurement in piece.measurements)
    assert (gecc.compared_with, jacobian.compared_with) == (["jacobian"], ["gecc"])
    for result in (gecc, jacobian):
        assert [*result.search] == ["{}x{}".format(*shape) for shape in TINY["shapes"]]
        assert "{}x{}".format(*result.shape) == min(result.search, key=result.search.get)
        assert len(result.samples) == 2
        assert result.table.size_bytes == 256 * 64
        assert bool(result.code) == bool(result.sm_clock_mhz) == (backend_name == "cuda")
    assert [(row["batch"], row["outdated"]) for row in cli.json("show", "a b")] == [
        (200, False)
    ] * 2


def test_a_second_process_waits_for_the_gpu(tmp_path, monkeypatch):
    monkeypatch.setattr(backends.driver, "gpu_uuid", lambda _: tmp_path.name)
    script = (
        f"from eccbench import backends; backends.driver.gpu_uuid = lambda _: {tmp_path.name!r}\n"
        "with backends.exclusive('cuda'): print('mine')"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with backends.exclusive("cuda"):
        elsewhere = os.environ | {"TMPDIR": str(tmp_path)}
        second = subprocess.Popen([sys.executable, "-c", script], env=elsewhere, **pipes)
        assert "Waiting" in second.stdout.readline()
    assert second.communicate()[0] == "mine\n"


def test_the_persisting_set_aside_is_given_back(gpu):
    backend, driver = backends.open_backend("cuda"), backends.driver

    def set_aside():
        limit = driver.cu.CUlimit.CU_LIMIT_PERSISTING_L2_CACHE_SIZE
        return driver.call(driver.cu.cuCtxGetLimit, limit)

    with backend.persisting(backend.allocate(2**26)) as size:
        assert set_aside() >= size
    assert set_aside() == 0


def test_a_profile_holds_the_reason_or_counters_that_are_then_kept(tmp_path, monkeypatch):
    def profiled(outcome):
        monkeypatch.setattr(recording, "profile", Mock(side_effect=[outcome]))
        recording.record_profiles(job)
        (entry,) = (p for piece in KERNELS.read(job.record).pieces for p in piece.profiles)
        return entry.error or job.record.with_name(entry.export).read_text()

    monkeypatch.setattr(recording, "toolkit", Mock(version=lambda program: "ncu 1"))
    chosen = settings.resolve(TINY | {"results": str(tmp_path)})
    job = Job.of([catalog.find("mulmod", "sm2", "sos")], backends.describe("host"), chosen)
    recording.record_measurements(job)
    assert profiled(EccbenchError("No permission.")) == "No permission."
    assert profiled(["first"]) == "first"
    assert profiled(["second"]) == "first"
