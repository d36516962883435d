"""`plot`, `table` and their Python functions draw what is selected, or say what there is."""

import csv
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from support import made_up_piece, store
from test_print import compiled, needs_latex

import eccbench
from eccbench import settings
from eccbench.analysis.custom import drawing, files, matching
from eccbench.analysis.data.frames import Data
from eccbench.analysis.data.runs import Source
from eccbench.analysis.render import looks, style
from eccbench.errors import UsageError
from eccbench.settings import Selection

ODD = r"_a_b 5% $\x$ <i>&#"
pytestmark = pytest.mark.filterwarnings("ignore:(Caveats|Fewer than):UserWarning")


def measure(folder, variant, seconds, gpu="Test GPU", job="ecdh.sm2", **more):
    """`seconds` has the median time of each batch size. The samples are within 1% of it."""
    for batch, median in seconds.items():
        samples = [median * factor for factor in (1, 0.99, 1, 1, 1.01, 1)]
        piece = made_up_piece((variant, batch, median), gpu=gpu, samples=samples, **more)
        store(folder, job, piece)


@pytest.fixture
def runs(tmp_path):
    folder = tmp_path / "runs"
    measure(folder, "mine", {100: 1e-4, 400: 1e-4})
    measure(folder, "gecc", {100: 2e-4, 400: 4e-4, 800: 4e-4})
    measure(folder, "gecc", {100: 1e-3}, gpu="Other A100")
    store(folder, "ecdh.sm2", made_up_piece(("broken", 100, "a wrong output")))
    store(folder, "ecdh.sm2", made_up_piece(("new", 9, 1e-9), gpu="host", backend="host"))
    return folder


def matched(folder, **keys):
    selection = Selection.of(**{"operations": "ecdh"} | keys)
    return matching.match(selection, Data([Source("yours", folder)]))


def test_the_commands_write_the_selection_and_the_same_data_beside_it(cli, runs):
    options = ["--operation", "ecdh", "--curve", "sm2", "--variant", "mine", "--base", "gecc"]
    cli("plot", *options, "--label", "mine=a=b", "--out", "new/a.b.pdf")
    cli("table", *options, "--label", "mine=a=b", "--out", "t.md")
    assert (cli.folder / "new/a.b.pdf").read_bytes().startswith(b"%PDF")
    assert "Measured on the Test GPU." in (cli.folder / "new/a.b.txt").read_text()
    data = (cli.folder / "t.csv").read_text()
    assert data == (cli.folder / "new/a.b.csv").read_text()
    mine, base = csv.DictReader(data.splitlines())
    assert (mine["label"], mine["batch"], base["batch"]) == ("a=b", "400", "800")
    assert (float(mine["ops_per_s"]), mine["speedup"], mine["verdict"]) == (4e6, "2.0", "faster")
    assert (mine["speedup_low"], mine["speedup_high"]) == ("1.9604", "2.0404")
    assert re.search(r"a=b .* 4\.00 .* 2\.00 \| 1\.96.2\.05", (cli.folder / "t.md").read_text())
    assert ".pdf, .png, .svg" in cli("plot", *options, "--out", "t.tex", status=2).stderr


def test_a_speedup_by_batch_size_needs_the_base_at_that_size_on_that_card(runs):
    measure(runs, "mine", {100: 1e-4}, gpu="Third")
    found = matched(runs, kind="throughput", base="gecc", gpus=["test", "third"])
    rows = found.rows[found.rows["variant"] == "mine"].set_index(["gpu", "batch"])["speedup"]
    assert rows.dropna().to_dict() == {("Test GPU", 100): 2, ("Test GPU", 400): 4}
    assert any("Third (yours) has no speed-up" in warning for warning in found.warnings)
    assert any("broken failed" in warning for warning in found.warnings)


def test_a_users_measurement_replaces_the_recorded_one_unless_both_are_named(tmp_path):
    measure(tmp_path, "sos", {9: 1e-9}, "NVIDIA H100 80GB HBM3", "mulmod.sm2")
    measure(tmp_path, "mine", {9: 1e-9}, "NVIDIA H100 80GB HBM3", "mulmod.sm2")
    keys = {"results": tmp_path, "operations": "mulmod", "variants": ["mine", "sos", "gecc"]}
    ranked = eccbench.table(**keys, curves="sm2")
    places = ranked["run"].str.removeprefix("H100 80GB HBM3 ") + ranked["variant"]
    assert [*places] == ["(recorded)gecc", "(yours)mine", "(yours)sos"]
    eccbench.plot(
        axes := Figure().subplots(), **keys, curves="sm2", gpus=["yours", "h100 80gb hbm3 recorded"]
    )
    labels = {label.get_text() for label in axes.get_yticklabels()}
    assert labels == {"mine", "gecc", "sos, yours", "sos, recorded"}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"operations": "ecd"}, "Did you mean 'ecdh'"),
        ({"operations": "psi"}, "is an application"),
        ({"curves": "p256"}, "'p256' in ecdh.*Choose from: sm2"),
        ({"variants": ["mine", "sos"]}, "'sos'.*Choose from: gecc, mine"),
        ({"variants": "mine", "gpus": "A100"}, "'mine' in ecdh on the A100.*Choose from: gecc"),
        ({"gpus": "A10"}, r"Choose from: Other A100 \(yours\), Test GPU \(yours\)"),
        ({"batches": 5}, "Choose from: 100, 400, 800"),
        ({"variants": "broken"}, "failed on the Test GPU .yours.: a wrong output"),
        ({"variants": "new"}, "only on the host back end"),
        ({"base": "nothing"}, "'nothing'.*Choose from: gecc, mine"),
        ({"variants": "gecc", "base": "gecc"}, "besides gecc"),
        ({"labels": {"mien": "Ours"}}, "Did you mean 'mine'"),
        ({"variant": "mine"}, "Did you mean 'variants'"),
    ],
)
def test_a_selection_that_matches_nothing_says_what_there_is(runs, keys, said):
    with pytest.raises(UsageError, match=said):
        matched(runs, **keys)


def test_too_few_samples_give_no_interval(tmp_path):
    store(tmp_path, "ecdh.sm2", made_up_piece(("a", 9, 1e-3), ("b", 9, 2e-3)))
    found = matched(tmp_path, base="b")
    assert found.rows[["ops_per_s_low", "latency_us_high", "speedup_low"]].isna().all(axis=None)
    files.write_plot(found, tmp_path / "few.png")
    assert "Fewer than 6 samples" in (tmp_path / "few.txt").read_text()


def test_bars_and_lines_show_the_values_on_the_users_axes(runs):
    keys = {"results": runs, "operations": "ecdh", "gpus": "test", "variants": ["gecc", "mine"]}
    bars, curves = Figure().subplots(2)
    eccbench.plot(bars, **keys, labels={"gecc": "Same", "mine": "Same"})
    eccbench.plot(curves, **keys, kind="latency")
    assert [bar.get_width() for bar in bars.patches] == pytest.approx([4, 2])
    assert (bars.get_xlabel(), curves.get_ylabel()) == ("Throughput (Mop/s)", "Latency (µs)")
    gecc, mine = curves.lines
    assert [*gecc.get_xydata().flat] == pytest.approx([50, 200, 200, 400, 400, 400])
    assert gecc.get_color() == looks.of(Data([]), "gecc")["color"] != mine.get_color()


@pytest.mark.parametrize("kind", ["ranking", "throughput"])
def test_a_label_stays_text_in_a_figure(runs, tmp_path, kind):
    keys = {"kind": kind, "base": "gecc", "gpus": "test", "variants": "mine"}
    keys["labels"] = {"mine": ODD, "gecc": ODD + "2"}
    for suffix in ("svg", "pdf"):
        files.write_plot(matched(runs, **keys), tmp_path / f"odd.{suffix}")
    texts = {*ElementTree.parse(tmp_path / "odd.svg").getroot().itertext()}
    assert {ODD, f"Speed-up over {ODD}2"} <= texts
    if shutil.which("pdftotext"):
        assert ODD in subprocess.check_output(["pdftotext", tmp_path / "odd.pdf", "-"], text=True)
    # matplotlib would fail to draw the label as a formula.
    with rc_context({"text.parse_math": True}):
        eccbench.plot(axes := Figure().subplots(), results=runs, operations="ecdh", **keys)
        FigureCanvasAgg(axes.figure).draw()
    assert ODD in {text.get_text() for text in axes.findobj(Text)}


@needs_latex
def test_a_label_stays_text_in_a_table(runs, tmp_path):
    labels = {"mine": ODD, "gecc": "=" + ODD, "Test GPU": ODD, "sm2": ODD}
    found = matched(runs, base="gecc", labels=labels)
    for name in ("odd.tex", "odd.md"):
        files.write_table(found, tmp_path / name)
    assert compiled(tmp_path, ["odd"]) >= 1
    assert r"| \_a\_b 5% \$\\x\$ \<i\>\&# " in (tmp_path / "odd.md").read_text()
    rows = csv.DictReader((tmp_path / "odd.csv").read_text().splitlines())
    assert {row["label"] for row in rows} == {ODD, "'=" + ODD}


@pytest.mark.parametrize("kind", ["ranking", "latency"])
@pytest.mark.parametrize("label", ["Ours", "A long label, " * 4])
def test_a_figure_fits_a_column_or_page_with_legible_text(runs, kind, label):
    with style.applied():
        figure = drawing.figure(matched(runs, kind=kind, labels={"mine": label}))
        FigureCanvasAgg(figure).draw()
        content, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    assert width in (style.COLUMN, style.PAGE) and len(figure.axes) == 2
    assert min(content.x0, content.y0, width - content.x1, height - content.y1) >= 0
    assert min(text.get_fontsize() for text in figure.findobj(Text) if text.get_text()) >= 7


@pytest.mark.parametrize("name", ["notes.csv", "notes.txt"])
def test_a_file_of_the_users_beside_the_figure_is_not_replaced(runs, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(UsageError, match=f"{name} would be replaced"):
        files.write_plot(matched(runs), tmp_path / "notes.pdf")
    assert (tmp_path / name).read_text() == "mine" and not (tmp_path / "notes.pdf").exists()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"plots": {"a": {"operations": "mulmod", "base": "soss"}}}, "Did you mean 'sos'"),
        ({"plots": {"../a": {"operations": "mulmod"}}}, "only letters"),
        ({"plots": {"a": None}}, "indented"),
        ({key: {"a": {"operations": "mulmod"}} for key in ("plots", "tables")}, "Rename one"),
    ],
)
def test_a_wrong_selection_in_a_configuration_is_refused_at_once(keys, said):
    with pytest.raises(UsageError, match=said):
        settings.resolve(keys)


def test_the_frames_hold_the_rows_of_show_and_the_samples_behind_them(cli, runs):
    results, shown = eccbench.load_results(runs), cli.json("show", runs)
    assert results.astype(object).where(results.notna(), None).to_dict("records") == shown
    keys = ["run", "operation", "curve", "variant", "batch"]
    medians = eccbench.load_samples(runs).groupby(keys)[["operations", "seconds"]].median()
    rates = results[results["verified"]].set_index(keys)["ops_per_s"].to_dict()
    assert (medians["operations"] / medians["seconds"]).to_dict() == rates
    assert eccbench.load_counters(runs).empty
    with pytest.raises(eccbench.EccbenchError, match="There is no"):
        eccbench.load_results(runs / "absent")


def test_importing_the_package_and_its_commands_loads_no_large_library():
    code = "import sys, eccbench.cli.main; print({'pandas', 'matplotlib'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
