"""The parts of the measuring method, and `run` as a whole."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from support import TINY

from eccbench import backends, catalog, program, records, settings
from eccbench.build.compile import build
from eccbench.errors import KernelError
from eccbench.intervals import median_interval
from eccbench.limbs import row_at
from eccbench.measure.check import find_wrong
from eccbench.measure.inputs import make_inputs
from eccbench.measure.job import Job
from eccbench.measure.sweep import sample_in_turn, sweep
from eccbench.operations import OPERATIONS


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
def test_variants_are_sampled_in_turn_until_quiet_or_out_of_time(spread, keys, taken):
    order = []

    def contestant(name):
        samples = []

        def sample():
            order.append(name)
            samples.append(1 + spread * (name == "b") * len(samples))

        return SimpleNamespace(sample=sample, samples=samples)

    sample_in_turn([contestant("a"), contestant("b")], settings.resolve(keys))
    rounds = [*zip(order[::2], order[1::2], strict=True)]
    assert [*map(sorted, rounds)] == [["a", "b"]] * taken
    assert len({*rounds}) == 2


@pytest.mark.parametrize(
    "bad_rows",
    [{}, {"a": [70]}, {"b": [70]}, {"a": [5]}, {"a": [20], "b": [90]}, {"a": [20], "b": [20]}],
)
def test_the_reference_decides_rows_that_differ_outside_the_sample(bad_rows):
    outputs = {name: [np.zeros((100, 8), np.uint32)] for name in "abc"}
    for name, indices in bad_rows.items():
        outputs[name][0][indices, 3] = 1
    wrong = find_wrong(outputs, [0, 5], lambda out, row: f"{row}" if out[0][row].any() else None)
    assert wrong == {name: f"{indices[0]}" for name, indices in bad_rows.items()}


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
    swept, ranked = Job(chosen, card, job.settings).parts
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
        job = Job.of([catalog.find("inverse", "curve448")], backends.describe("host"), chosen)
        (measurement,) = sweep(job, lambda variant: None)
        return [*measurement.result.search]

    monkeypatch.setattr(program, "build", build_for_a_card_too)
    assert searched([512, 1], [32, 1], [64, 2]) == ["32x1", "64x2"]
    with pytest.raises(KernelError, match=r"(?s)fewer than two.*512x1.*too much shared data"):
        searched([512, 1], [32, 1])


def test_run_records_what_the_method_promises(cli, backend_name):
    names = ("--operation", "fixed-base", "--variant", "gecc", "--variant", "jacobian")
    cli("run", *names, "--backend", backend_name, "--config", cli.config(), "--out", "a b")
    (path,) = records.find(cli.folder / "a b")
    (piece,) = records.read(path).pieces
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


def test_only_a_change_of_code_outdates_a_record(copy):
    names = ("--operation", "mulmod", "--variant", "sos", "--backend", "host")
    copy("run", *names, "--config", copy.config())
    copy.edit("mulmod_variants/sos.cuh", "#pragma once", "// A remark.\n\n#pragma  once")
    assert [row["outdated"] for row in copy.json("show", "runs")] == [False]
    copy.edit("mulmod_variants/words.cuh", "u32 any = 0;", "u32 any = 0u;")
    assert [row["outdated"] for row in copy.json("show", "runs")] == [True]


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
