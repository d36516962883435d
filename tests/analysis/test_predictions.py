"""The stored predictions, their accuracy, and `eccbench explain`."""

import fnmatch
import json
import re
import shutil

import pytest

from eccbench.analysis.data.frames import Data
from eccbench.analysis.data.runs import Source
from eccbench.analysis.model.predictions import predictions
from eccbench.analysis.model.waste import waste
from eccbench.analysis.suite.predicted_cycles import points
from eccbench.files import RECORDED, ROOT
from eccbench.records.kernels import Code
from eccbench.records.lab import LAB
from eccbench.simulator import machine, stored

WIDE = "IMAD.WIDE.U32.X"


@pytest.fixture(scope="module")
def errors():
    frame = points(Data([Source("recorded", RECORDED)])).frame
    frame = frame[frame["Card"].str.contains("H100")]
    return frame.assign(error=frame["Error (%)"].abs(), unseen=frame["Group"] == "Unseen loops")


def test_every_recorded_benchmark_has_a_prediction_for_the_present_parameters(cli):
    assert "All predictions are stored" in cli("refresh-predictions", "--check").stdout


def test_the_documented_accuracy_is_that_of_the_stored_predictions(errors):
    page = (ROOT / "docs" / "prediction.md").read_text()
    loops, benchmarks = errors[errors["unseen"]], errors[~errors["unseen"]]
    rows = [(part, 8) for _, part in loops.groupby(loops["Name"].str[-1])]
    rows += [(part, 10) for _, part in benchmarks.groupby("Group")]
    assert len(rows) == 5
    for part, limit in rows:
        error = part["error"]
        assert (
            f"| {error.median():.1f}% | {sum(error <= limit)} of {len(part)} within {limit}% |"
            in page
        )


def test_every_large_error_is_documented_with_its_size(errors):
    page = (ROOT / "docs" / "prediction.md").read_text()
    large = errors[~errors["unseen"] & (errors["error"] > 10)].set_index("Name")["Error (%)"]
    for patterns, said in re.findall(r"(?m)^\| (`.*`) \| ([-+].*%) \|", page):
        names = [n for p in re.findall("`(.*?)`", patterns) for n in fnmatch.filter(large.index, p)]
        ends = (f"{error:+.0f}%" for error in (large[names].min(), large[names].max()))
        assert said == " to ".join(dict.fromkeys(ends)), patterns
        large = large.drop(names)
    assert large.empty


def test_the_median_errors_stay_small(errors):
    medians = errors.groupby("unseen")["error"].median()
    assert medians[True] <= 3
    assert medians[False] <= 4


def explained(cli, *arguments, status=0):
    return json.loads(cli("explain", *arguments, "--json", status=status).stdout)


def test_a_users_folder_gets_what_was_stored_for_us(cli, tmp_path, copy):
    """If this fails after a change to the simulator, raise MODEL_VERSION and refresh."""
    (folder := tmp_path / "runs").mkdir()
    for path in RECORDED.glob("h100*/sqrmod.p256.*"):
        shutil.copy(path, folder)
    (copy.root / "results" / stored.NAME).unlink()
    assert (
        "sqrmod.p256"
        in copy("refresh-predictions", "--results", folder, "--check", status=1).stderr
    )
    copy("refresh-predictions", "--results", folder)
    made, ours = stored.current([folder]), stored.current([RECORDED])
    assert made
    assert made == {key: ours[key] for key in made}


def test_a_prediction_is_not_used_once_the_cards_parameters_have_changed(tmp_path):
    for path in (*RECORDED.glob("h100*/sqrmod.p256.*"), *RECORDED.glob("h100*/l1.lab.json")):
        shutil.copy(path, tmp_path)

    def predicted():
        data = Data([Source("recorded", RECORDED), Source("mine", tmp_path)])
        return {p.row["source"] for p in predictions(data) if p.outcome}

    assert predicted() == {"recorded", "mine"}
    record = LAB.read(path := tmp_path / "l1.lab.json")
    record.model_copy(update={"points": record.points[:-3]}).write(path)
    assert predicted() == {"recorded"}


def test_a_card_without_a_lab_is_explained_where_it_was_measured(copy):
    for path in (copy.root / "results").glob("h100*/*.lab.json"):
        path.unlink()
    (entry,) = explained(copy, "mulmod", "--variant", "sos", "--gpu", "H100")
    assert entry["ops_per_s"]
    assert entry["predicted"] is None
    arguments = "explain", "mulmod", "--variant", "sos", "--gpu", "H100"
    assert "eccbench lab" in copy(*arguments).stderr
    assert "eccbench lab" in copy(*arguments, "--shape", "32x1", status=1).stderr


def test_explain_sets_the_recorded_figures_side_by_side(cli):
    lines = cli("explain", "mulmod", "--variant", "sos").stdout.splitlines()
    assert any(WIDE in line and "predicted" in line and "Multiplier" in line for line in lines)
    assert any("math pipe throttle" in line for line in lines)


def test_a_plug_in_that_was_never_measured_is_predicted_and_can_fail_a_gate(cli):
    command = "mulmod", "--curve", "p256", "--plugin", ROOT / "examples" / "schoolbook"
    (entry,) = explained(cli, *command, "--variant", "schoolbook")
    assert entry["ops_per_s"] is None
    assert "this code was not measured" in entry["notes"]
    (sos,) = explained(cli, *command, "--variant", "sos")
    rate = entry["predicted_ops_per_s"]
    assert sos["predicted_ops_per_s"] / 5 < rate < sos["predicted_ops_per_s"]
    for factor, status in ((0.99, 0), (1.01, 1)):
        explained(
            cli, *command, "--variant", "schoolbook", "--at-least", factor * rate, status=status
        )


def test_a_changed_kernel_is_predicted_anew_beside_its_old_measurement(copy):
    copy.edit("mulmod_variants/common/dependent_chain.cuh", "x * factor", "x * factor * factor")
    new, *old = explained(copy, "mulmod", "--variant", "sos", "--gpu", "H100")
    assert (new["ops_per_s"], len(old)) == (None, 1)
    assert new["predicted_ops_per_s"] < 0.7 * old[0]["predicted_ops_per_s"]


def test_only_matrix_instructions_slow_the_clock(cli):
    card = machine.find("H100", [RECORDED])
    assert card.clock_share(["IMAD", "HFMA2.MMA", "DFMA"]) == 1
    share = card.clock_share(["IMAD", "IMMA.16832.U8.U8"])
    assert 0.85 < share < 0.95
    (entry,) = explained(cli, "mulmod", "--curve", "bn254", "--variant", "tensor", "--gpu", "H100")
    warps_a_second = 4 * 132 * 1e6 * card.clock_mhz * share / entry["predicted"]
    assert entry["predicted_ops_per_s"] == pytest.approx(32 * warps_a_second, rel=0.01)
    assert any("slow the clock" in note for note in entry["notes"])


def test_it_points_out_waste():
    reads = {"IMAD.MOV.U32": {"": 3}, "MOV": {"e": 1}, "STL.64": {"oe": 5}}
    reads[WIDE] = {"eep": 7, "eop": 9, "Eep": 1}
    code = Code.model_construct(reads=reads, carry_spills=2)
    assert [*waste(code).values()] == [2, 4, 5, 7]
