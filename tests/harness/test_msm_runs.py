"""Measuring, evaluating and drawing a multi-scalar multiplication, and plug-ins for it."""

import json
import shutil
from unittest import mock

import pytest
from support import edit, made_up_piece, store

from eccbench import backends, catalog, settings
from eccbench.analysis import outputs
from eccbench.analysis.data.frames import Data
from eccbench.analysis.data.runs import Source
from eccbench.backends.program import Program
from eccbench.build.plan import Shape
from eccbench.errors import EccbenchError
from eccbench.files import RECORDED, ROOT
from eccbench.measure import profile
from eccbench.measure.job import Job, jobs_of
from eccbench.records import Device

H100 = Device(
    backend="cuda",
    name="H100",
    target="sm_90",
    multiprocessors=132,
    memory_bytes=79 << 30,
    driver="",
)
MANIFEST = """
kind = "curve"
fields = { bn254 = "sos" }

[[variants]]
name = "on-sos"
[variants.operations.msm]
header = "ecops/msm/accumulate_xyzz.cuh"
function = "ecc::msm::accumulate_xyzz"
derivation = "ecops/msm/constants.py"
pipeline = "ecops/msm/pipeline.py"

[[variants]]
name = "serial"
operations.msm = { header = "serial.cuh", function = "serial", arguments = [1000] }

[[variants]]
name = "lazy"
operations.msm = { header = "serial.cuh", function = "serial", arguments = [150] }
"""
# This kernel leaves out the terms past LIMIT. The known sums have no more than 150.
SERIAL = """
#include "ecops/jacobian.cuh"
#include "mulmod_variants/grid.cuh"

template <class Curve, ecc::u32 LIMIT, class Plain>
ECC_FN void serial(ecc::u32 rows, const Plain* k, const Plain* x, const Plain* y, Plain* sum_x,
                   Plain* sum_y) {
  if (ecc::thread_index()) return;
  auto sum = ecc::Jacobian<Curve>::infinity();
  for (int bit = Curve::ORDER_BITS - 1; bit >= 0; bit--) {
    sum = sum.doubled();
    for (ecc::u32 i = 0; i < rows && i < LIMIT; i++) {
      if (k[i].bit(bit)) sum = sum.plus_vartime(ecc::Affine<Curve>::from_plain(x[i], y[i]));
    }
  }
  sum.to_affine().to_plain(*sum_x, *sum_y);
}
"""


def test_plug_ins_are_measured_and_one_missing_term_is_found(cli, backend_name):
    (cli.folder / "eccbench.toml").write_text(MANIFEST)
    (cli.folder / "serial.cuh").write_text(SERIAL)
    keys = {"operations": "msm", "curves": "bn254", "variants": ["on-sos", "serial", "lazy"]}
    config = cli.config(**keys, plugins=".", batches=151, shapes=[[32, 1]], energy_seconds=0)
    done = cli("run", "--config", config, "--backend", backend_name, status=1)
    assert "msm.bn254.lazy" in done.stderr and "wrong sum: for 151 terms" in done.stderr
    rows = {row["variant"]: row for row in cli.json("show", "runs", "--plugin", ".")}
    assert {name: bool(row["ops_per_s"]) for name, row in rows.items()} == {
        "on-sos": True,
        "serial": True,
        "lazy": False,
    }
    assert (rows["on-sos"]["batch"], rows["on-sos"]["table_bytes"]) == (151, 151 * 64)
    (path,) = (cli.folder / "runs").rglob("msm.bn254.record.json")
    pieces = json.loads(path.read_text())["pieces"]
    results = {m["variant"]: m.get("result") for piece in pieces for m in piece["measurements"]}
    assert [*results["on-sos"]["stages"]] == ["sorting", "accumulation", "reduction", "CPU"]
    assert not results["serial"].get("stages")


def test_a_copy_of_the_pipeline_works_and_a_fault_in_it_is_named(cli):
    pipeline = shutil.copy(ROOT / "ecops/msm/pipeline.py", cli.folder / "mine.py")
    manifest = MANIFEST.replace("ecops/msm/pipeline.py", pipeline.name)
    (cli.folder / "eccbench.toml").write_text(manifest)
    (cli.folder / "serial.cuh").write_text(SERIAL)
    command = "eval", "msm", "--curve", "bn254", "--plugin", ".", "--variant", "on-sos"
    command, term = (*command, "--backend", "host"), '{"k": "1", "x": "1", "y": "2"}'
    assert int(json.loads(cli(*command, stdin=term).stdout)["y"], 16) == 2
    edit(pipeline, '"in_x in_y points"', '"in_x in_y pionts"')
    said = cli(*command, stdin=term, status=1).stderr
    assert "mine.py failed: KeyError('pionts')" in said and "Traceback" not in said


def test_the_launch_under_the_profiler_is_checked_too(monkeypatch):
    chosen = settings.resolve({"checked_rows": 1})
    job = Job.of([catalog.find("msm", "bn254")], backends.describe("host"), chosen)
    monkeypatch.setattr(profile, "report_wrong", report := mock.Mock())
    profile.launch_once(job, 20, [Shape(32, 1)])
    report.assert_not_called()
    monkeypatch.setattr(Program, "enqueue", lambda *_, **__: None)
    profile.launch_once(job, 20, [Shape(32, 1)])
    assert report.call_args.args[1].startswith("wrong sum: for 20 terms")


def test_eval_names_the_first_bad_line_and_gives_no_sum(cli):
    lines = '{"k": "2", "x": "1", "y": "2"}\n\n{"k": "2", "x": "1", "y": "3"}\nnonsense\n'
    done = cli("eval", "msm", "--curve", "bn254", "--backend", "host", stdin=lines, status=1)
    error = "line 3: the point (x, y) is not on the curve bn254"
    assert json.loads(done.stdout) == {"error": error, "line": 3}


def test_the_preset_fits_an_h100_and_a_larger_size_is_refused_at_once(monkeypatch):
    preset = settings.load("msm")
    jobs = jobs_of(preset.model_copy(update={"msm_batches": [2**12]}), H100)
    assert len(jobs) == 6
    assert preset.msm_batches[0::7] == [2**12, 2**26]
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"total": 64 << 30}))
    assert jobs_of(preset, H100)[0].batches == preset.msm_batches
    with pytest.raises(EccbenchError, match=r"too large for msm\.bn254: .* Choose a batch of at"):
        jobs_of(preset.model_copy(update={"batches": [2**28]}), H100)


def test_no_variant_is_listed_as_constant_time():
    assert {b.constant_time for b in catalog.select(["msm", "msm-equal", "msm-sparse"])} == {False}


def test_the_figures_show_times_stages_and_skews(tmp_path):
    stages = {"sorting": 0.001, "accumulation": 0.003}
    entries = [("tuned", 2**20, 0.004), ("tuned", 2**22, 0.01), ("tuned-tensor", 2**20, 0.002)]
    store(tmp_path, "msm.bn254", made_up_piece(*entries, stages=stages))
    store(tmp_path, "msm-equal.bn254", made_up_piece(("tuned", 2**20, 0.005)))
    data = Data([Source("runs", tmp_path)])
    names = "msm_by_size", "msm_stages", "msm_skewed_scalars"
    (caption, times), (_, parts), (_, skews) = (outputs.render(n, data, tmp_path) for n in names)
    assert caption.startswith("Time of a multi-scalar multiplication")
    assert [*times.frame["Time (ms)"]] == pytest.approx([4, 10, 2])
    assert times.frame["era-bellman-cuda on an H100, over ours"].iloc[2] == pytest.approx(4.24 / 2)
    assert [*parts.frame["Time of accumulation (ms)"]] == pytest.approx([3] * 3)
    assert [*skews.frame["All equal"]] == pytest.approx([1.25])


def test_the_manual_has_the_recorded_times(tmp_path):
    times = outputs.render("msm_by_size", Data([Source("recorded", RECORDED)]), tmp_path)[1].frame
    shown = times[times["Points"].isin([2**16, 2**20, 2**22, 2**24, 2**26])]
    page = (ROOT / "docs/msm.md").read_text()
    assert len(shown) == 2 * 4 * 5
    for (_, variant), rows in shown.groupby(["Curve", "Variant"]):
        cells = (f"{ms:#.3g}".rstrip(".") for ms in rows["Time (ms)"])
        assert f"| `{variant}` | {' | '.join(cells)} |" in page


def test_the_figures_of_a_pipeline_are_drawn_in_several_processes(tmp_path, monkeypatch):
    monkeypatch.setattr(outputs, "TABLES", {})
    monkeypatch.setattr(outputs, "FIGURES", {"msm_stages": outputs.FIGURES["msm_stages"]})
    data = Data([Source("recorded", RECORDED)])
    assert "msm" in {*data.rates["operation"]}
    outputs.render_all(data, tmp_path, processes=2)
    assert "tuned-tensor-affine" in (tmp_path / "msm_stages.csv").read_text()
