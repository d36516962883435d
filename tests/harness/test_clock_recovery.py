"""The pause between a kernel on the tensor cores and one without them."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from support import TINY

from eccbench import backends, catalog, settings
from eccbench.build.compile import build
from eccbench.build.plan import DEFAULT_SHAPE, plan_of
from eccbench.build.unit import Unit
from eccbench.measure import clock_recovery, variant_run
from eccbench.measure.job import Job
from eccbench.measure.sweep import sweep
from eccbench.records import Device


@pytest.mark.parametrize("architecture", ["sm_75", "sm_90", "sm_120"])
@pytest.mark.parametrize("variant", ["tensor", "tuned", "dpf"])
def test_the_tensor_cores_are_seen_in_the_machine_code(architecture, variant):
    unit = Unit(plan_of(catalog.find("mulmod", "bn254", variant)))
    cubin = build(unit, architecture, DEFAULT_SHAPE)
    assert clock_recovery.uses_tensor_cores(cubin) == (variant == "tensor")


@pytest.mark.parametrize(
    ("launches", "pauses"),
    [
        ([(False, 5), (False, 5)], [0, 0]),
        ([(True, 0.01), (False, 1), (False, 1)], [0, 0.04, 0]),
        ([(True, 0.01), (True, 0.02), (False, 1)], [0, 0, 0.12]),
        ([(True, 5), (False, 1)], [0, 1]),
    ],
)
def test_the_pause_grows_with_the_time_on_the_tensor_cores(launches, pauses, monkeypatch):
    passed = [100.0]
    fake = SimpleNamespace(monotonic=lambda: sum(passed), sleep=passed.append)
    monkeypatch.setattr(clock_recovery, "time", fake)
    clock, taken = clock_recovery.ClockRecovery(), []
    for tensor_cores, seconds in launches:
        before = sum(passed)
        with clock.around(tensor_cores=tensor_cores):
            taken.append(sum(passed) - before)
            passed.append(seconds)
    assert taken == pytest.approx(pauses)


def test_every_launch_of_a_sweep_waits_for_the_clock(monkeypatch):
    inside, seen, enqueue = [], [], variant_run.Launches._enqueue

    @contextmanager
    def around(*, tensor_cores):
        inside.append(tensor_cores)
        yield
        inside.pop()

    monkeypatch.setattr(variant_run._CLOCK, "around", around)
    monkeypatch.setattr(
        variant_run.Launches, "_enqueue", lambda run: seen.append(len(inside)) or enqueue(run)
    )
    variants = catalog.select(["mulmod"], ["sm2"], ["sos", "gecc"])
    job = Job.of(variants, backends.describe("host"), settings.resolve(TINY))
    sweep(job, lambda variant: None)
    assert {*seen} == {1}


def test_on_a_gpu_the_launched_cubin_decides(monkeypatch):
    monkeypatch.setattr(variant_run._CLOCK, "around", lambda *, tensor_cores: tensor_cores)
    cubin = build(Unit(plan_of(catalog.find("mulmod", "bn254", "tensor"))), "sm_90", DEFAULT_SHAPE)
    run = SimpleNamespace(
        backend=SimpleNamespace(device=Device.of_architecture("sm_90")),
        programs={DEFAULT_SHAPE: SimpleNamespace(binary=cubin)},
        shape=DEFAULT_SHAPE,
    )
    assert variant_run.Launches._at_usual_clock(run) is True
