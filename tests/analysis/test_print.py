"""Every figure and table of the recorded results can go into a two-column paper as it is."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
from matplotlib.text import Text
from support import made_up_piece, store

from eccbench import catalog
from eccbench.analysis import index, outputs
from eccbench.analysis.data.frames import OUTSIDE, Data
from eccbench.analysis.data.runs import Source, with_recorded
from eccbench.analysis.render import looks, style
from eccbench.analysis.render.table import Table
from eccbench.files import RECORDED, RECORDED_OUTSIDE

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")


@pytest.fixture(scope="module")
def recorded():
    return Data([Source("recorded", RECORDED), Source(OUTSIDE, RECORDED_OUTSIDE)])


def made_up_sums(folder):
    """A sweep of every variant of msm, at the sizes of its preset."""
    stages = {"sorting": 1, "accumulation": 8, "reduction": 1, "CPU": 0.5}
    for job, variants in catalog.by_job(catalog.select(["msm"])).items():
        entries = [
            (b.variant, 4**i, 5e-4 + 4**i * (2 + n) * 1e-9)
            for n, b in enumerate(variants)
            for i in range(6, 14)
        ]
        store(folder, job, made_up_piece(*entries, stages=stages))
    return Data([Source("runs", folder)])


def drawn(name, data):
    output = outputs.FIGURES[name]
    return outputs.pages(output, data, output.numbers(data))


@pytest.mark.parametrize("name", outputs.FIGURES)
def test_a_figure_fits_a_column_or_page_with_legible_and_embedded_text(recorded, tmp_path, name):
    data = (
        made_up_sums(tmp_path) if outputs.FIGURES[name].numbers(recorded).frame.empty else recorded
    )
    with style.applied():
        style.save(pages := drawn(name, data), tmp_path / name)
        (figure,) = pages
        content = figure.get_tightbbox()
    pdf = (tmp_path / f"{name}.pdf").read_bytes()
    width, height = map(float, re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", pdf).groups())
    assert figure.axes and round(width / 72, 2) in (3.33, 7) and height / 72 < 5
    assert min(content.x0, content.y0, width / 72 - content.x1, height / 72 - content.y1) >= 0
    texts = [text for text in figure.findobj(Text) if text.get_text()]
    assert min(text.get_fontsize() for text in texts) >= 7
    assert pdf.count(b"/FontFile2") == pdf.count(b"/Type /FontDescriptor") > 0
    assert b"/Type3" not in pdf
    # The caption is in its file, and no sentence of it is in the image.
    assert len((tmp_path / f"{name}.txt").read_text()) > 100
    assert max(len(text.get_text()) for text in texts) < 80


def test_a_users_runs_are_drawn_in_place_of_the_recorded_one_in_the_same_colours(
    recorded, tmp_path
):
    def colours(figure):
        labels = [label.get_text() for label in figure.axes[0].get_yticklabels()]
        return dict(
            zip(labels, (bar.get_facecolor() for bar in figure.axes[0].patches), strict=True)
        )

    (before,) = drawn("figure12", recorded)
    for gpu in ("One", "Two"):
        store(tmp_path, "mulmod.sm2", made_up_piece(("a", 9, 1e-9), ("sos", 9, 1e-8), gpu=gpu))
    data = Data(with_recorded(tmp_path, ()))
    one, two = drawn("figure12", data)
    assert "H100 80GB HBM3 (recorded)" in before.get_label()
    assert "One (yours)" in one.get_label() and "Two (yours)" in two.get_label()
    assert colours(one)["sos"] == colours(before)["sos"] != colours(one)["a"]
    (unchanged,) = drawn("figure9", data)
    assert "H100 80GB HBM3 (recorded)" in unchanged.get_label()


@pytest.mark.parametrize("name", ["figure3", "figure11", "throughput_by_batch"])
def test_the_lines_of_a_figure_differ_in_colour_and_also_without_it(recorded, name):
    (figure,) = drawn(name, recorded)
    keys = [key for key in figure.legends[0].get_lines() if key.get_color() != "black"]
    assert len({key.get_color() for key in keys}) == len(keys) > 2
    assert len({key.get_marker() for key in keys}) == len(keys)
    assert looks.of(recorded, "gecc")["color"] in {key.get_color() for key in keys}


def compiled(folder, names):
    """Compiles the tables in one two-column article, and returns its number of pages."""
    body = "".join(rf"\input{{{name}.tex}}Table~\ref{{tab:{name}}}\clearpage " for name in names)
    (folder / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs}"
        rf"\begin{{document}}{body}\end{{document}}"
    )
    # The second pass resolves the references.
    for _ in range(2):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout
    assert re.findall(r".*(?:Overfull|too large|undefined|multiply defined).*", done.stdout) == []
    return int(re.search(r"\((\d+) pages?,", done.stdout)[1])


@needs_latex
def test_every_table_compiles_with_its_label_and_fits_the_page(recorded, tmp_path):
    for name in outputs.TABLES:
        outputs.render(name, recorded, tmp_path)
    assert compiled(tmp_path, outputs.TABLES) > len(outputs.TABLES)


@needs_latex
def test_a_long_table_with_odd_names_breaks_across_pages_and_loses_no_row(tmp_path):
    odd = r"[*a_b 50% $x$ <&> #1 {~^} \bad | µs --"
    rows = [[odd, f"{odd} {'w' * 90} row{n}!", n, odd] for n in range(150)]
    frame = pd.DataFrame(rows, columns=["Card", odd, "Number", "Notes"])
    Table(odd, frame).write(tmp_path / "long")
    Table(odd, frame[:0]).write(tmp_path / "empty")
    assert compiled(tmp_path, ["long", "empty"]) > 4
    found = re.findall(r"row(\d+)!", (tmp_path / "long.tex").read_text())
    assert [*map(int, found)] == [*range(150)]


def test_everything_renders_without_results_and_the_index_links_it_by_paper(tmp_path):
    outputs.render_all(Data([]), tmp_path)
    sections = dict(
        re.findall(r"(?ms)^## (.*?)\n(.*?)(?=^## |\Z)", (tmp_path / index.FILE).read_text())
    )
    links = {name: re.findall(r"\]\((.*?)\)", text) for name, text in sections.items()}
    assert {*sum(links.values(), [index.FILE, "report.html"])} == {*outputs.FILES}
    assert "table4.tex" in links["gECC"] and "rns_table6.tex" in links["RNS"]
    assert {path.name for path in tmp_path.iterdir()} == {*outputs.FILES}
