"""The checks for constant time pass the tuned kernels, and catch those that leak."""

import random
import shutil

import pytest

from eccbench import catalog, toolkit
from eccbench.analysis.data.frames import Data
from eccbench.analysis.data.runs import Source
from eccbench.analysis.suite import constant_time
from eccbench.build.plan import DEFAULT_SHAPE, plan_of
from eccbench.build.unit import Unit
from eccbench.files import RECORDED, ROOT
from eccbench.leaks import taint
from eccbench.leaks.subject import Subject, secret_columns
from eccbench.records.leaks import LEAKS, Timings

TUNED = [
    b
    for b in catalog.benchmarks()
    if b.attribution.role == "tuned" and any(secret_columns(b.operation))
]
# Every field in its own product and in a point multiplication, and each other kernel on one curve.
SAMPLE = {
    (
        *(b.variant, b.kernel.function, *b.kernel.arguments, b.operation == "sm2-sign"),
        b.operation in ("mulmod", "variable-base", "shared-scalar") and b.field.type,
    ): b
    for b in reversed(TUNED)
    if b.operation != "sqrmod"
}
needs_valgrind = pytest.mark.skipif(not toolkit.find("valgrind"), reason=taint.NO_VALGRIND)


@needs_valgrind
@pytest.mark.parametrize("entry", SAMPLE.values(), ids=lambda b: b.name)
def test_valgrind_flags_the_vartime_kernels_and_no_others(entry):
    found = taint.check(Subject(entry, DEFAULT_SHAPE))
    if entry.variant == "tuned-vartime":
        assert found.addresses > 0
    else:
        assert (found.branches, found.addresses) == (0, 0)


@needs_valgrind
@pytest.mark.parametrize(
    "entry", catalog.select(["x25519", "x448"], (), ["dong"]), ids=lambda b: b.name
)
def test_valgrind_passes_dongs_ladders(entry):
    found = taint.check(Subject(entry, DEFAULT_SHAPE))
    assert (found.branches, found.addresses) == (0, 0)


@needs_valgrind
def test_a_false_claim_fails_by_name_and_reaches_the_table(cli):
    plugin = shutil.copytree(ROOT / "examples" / "window", cli.folder / "mine")
    manifest = (plugin / "eccbench.toml").read_text()
    (plugin / "eccbench.toml").write_text(f"constant_time = true\n{manifest}")
    options = "--plugin", plugin, "--variant", "window", "--curve", "sm2", "--backend", "host"
    done = cli("constant-time", *options, status=1)
    assert "but leaking: variable-base.sm2.window" in done.stderr
    (row,) = constant_time.numbers(Data([Source("yours", cli.folder / "runs")])).frame.to_dict(
        "records"
    )
    assert (row["Declared"], row["Found"], row["t"]) == ("constant", "a leak", None)


@needs_valgrind
def test_a_wrong_output_is_no_evidence(copy):
    copy.edit("mulmod_variants/common/weak.cuh", "return below_p(a);", "return {};")
    options = "--operation", "mulmod", "--curve", "sm2", "--variant", "tuned", "--backend", "host"
    assert "gave a wrong output" in copy("constant-time", *options, status=1).stderr
    assert not (copy.folder / "runs").exists()


@needs_valgrind
def test_a_kernel_that_valgrind_gets_wrong_is_not_blamed(cli):
    options = "--operation", "mulmod", "--curve", "sm2", "--variant", "dpf", "--backend", "host"
    (row,) = cli.json("constant-time", *options)
    assert row["valgrind"] is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--operation", "sm2-verify"], "has a secret"), (["--shape", "100x1"], "not a launch shape")],
)
def test_wrong_usage(cli, options, cause):
    assert cause in cli("constant-time", *options, status=2).stderr


@pytest.mark.parametrize(("shift", "leaks"), [(0, False), (1, True), (-1, True)])
def test_a_shift_of_one_deviation_shows_through_interruptions(shift, leaks):
    lot = random.Random(1)
    fixed, drawn = (
        [lot.gauss(1000 + offset, 1) + 500 * (lot.random() < 0.03) for _ in range(200)]
        for offset in (0, shift)
    )
    assert Timings(fixed=fixed, random=drawn).leaks == leaks


def test_the_gpus_checks_tell_the_two_variants_apart(gpu, cli):
    options = "--operation", "fixed-base", "--curve", "sm2", "--backend", "cuda"
    found = {row["variant"]: row for row in cli.json("constant-time", *options)}
    assert [found[name]["timing"] for name in ("tuned", "tuned-vartime")] == ["clean", "leaks"]
    if toolkit.find("ncu"):
        assert [found[v]["counters"] for v in ("tuned", "tuned-vartime")] == ["clean", "leaks"]


def test_the_checks_on_record():
    verdicts = {}
    for path in LEAKS.find(RECORDED):
        record = LEAKS.read(path)
        ran = {check: leaks for check, leaks in record.verdicts.items() if leaks is not None}
        verdicts.setdefault(record.name, {}).update(ran)
    # This check judges a claim of gECC's paper.
    assert any(verdicts.pop("variable-base.sm2.gecc").values())
    for name, by_check in verdicts.items():
        assert by_check == dict.fromkeys(by_check, name.endswith(".tuned-vartime")), name
    required = [*TUNED, *catalog.select(["x25519", "x448"])]
    assert {name for name, by_check in verdicts.items() if "valgrind" in by_check} == {
        b.name for b in required
    }
    rates = Data([Source("recorded", RECORDED)]).peaks
    with_a_rate = {*(rates["operation"] + "." + rates["curve"] + "." + rates["variant"])}
    on_gpu = {b.name for b in required} & with_a_rate
    assert len(on_gpu) > 40
    assert on_gpu <= {name for name, by_check in verdicts.items() if len(by_check) == 3}
    # A general field's cubin serves all moduli of one size, and shared-scalar is variable-base's.
    source = {b.name: Unit(plan_of(b)).generated["unit.cu"] for b in required}
    checked = {source[name] for name, by_check in verdicts.items() if len(by_check) == 3}
    assert [name for name in source if source[name] not in checked] == []


def test_a_difference_in_cycles_alone_is_a_leak():
    seconds, cycles = [1.0, 2.0] * 10, [100, 101] * 10
    assert not Timings(
        fixed=seconds, random=seconds, fixed_cycles=cycles, random_cycles=cycles
    ).leaks
    later = [count + 5 for count in cycles]
    assert Timings(fixed=seconds, random=seconds, fixed_cycles=cycles, random_cycles=later).leaks
