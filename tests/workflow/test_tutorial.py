"""docs/tutorial.md runs as it is written, from an installed wheel and outside any clone."""

import csv
import re
import shlex
import shutil
import subprocess

from support import Cli, edit

from eccbench import backends
from eccbench.files import ROOT

PAGE = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
# The page's output comes from this record. It stands in for the measurement where there is no GPU.
MEASURED = ROOT / "tests" / "data" / "tutorial"


def apply(diff, folder):
    header, _, hunks = diff.partition("\n")
    for hunk in hunks.split("...\n"):
        old, new = ("".join(re.findall(rf"(?m)^\{sign}(.*\n)", hunk)) for sign in "-+")
        edit(folder / header.removeprefix("--- "), old, new)


def wording(text):
    """The text without its spacing and its numbers, which differ from one machine to the next."""
    return " ".join(re.sub(r"\b\d[\d,.x]*( [kMG]/s)?", "#", text).split())


def follow(cli, arguments, shown, gpu):
    """Runs one command, and compares what it prints with the page."""
    command = arguments[0]
    if command == "run" and "host" not in arguments and not gpu:
        assert "--backend host" in cli(*arguments, status=1).stderr
        shutil.copytree(MEASURED, cli.folder / "runs")
        return
    done = cli(*arguments, status=int("Error:" in shown))
    printed = done.stdout + done.stderr
    if gpu:
        printed = printed.replace(gpu.name.removeprefix("NVIDIA "), "H100 80GB HBM3")
        printed = printed.replace(gpu.folder, "h100-80gb-hbm3")
    lines = [line.removesuffix("...") for line in shown.splitlines() if line.strip(".- ")]
    if command == "compare" and not gpu:
        assert printed == shown
    elif command == "explain" or (gpu and command in ("run", "compare")):
        # The other lines depend on the simulator's model, or on the card.
        lines = [lines[0].partition(":")[0]]
    for line in lines:
        assert wording(line) in wording(printed)


def test_the_tutorial_runs_as_written(copy):
    (folder := copy.folder / "empty").mkdir()
    cli, gpu = Cli(copy.installed_as_wheel(), folder), backends.gpu_if_any()
    has_latex = shutil.which("pdflatex")
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", PAGE):
        if language == "diff":
            apply(block, folder)
        elif language == "latex":
            (folder / "paper.tex").write_text(block)
        for line, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
            program, *arguments = shlex.split(line)
            if program == "eccbench":
                follow(cli, arguments, shown, gpu)
            elif has_latex:
                subprocess.run([program, *arguments], cwd=folder, check=True, capture_output=True)

    with (folder / "speedups.csv").open() as file:
        rows = {row["label"]: row["status"] for row in csv.DictReader(file)}
    assert rows.keys() == {"This work", "gECC", "sos"}
    assert not gpu or {*rows.values()} == {"current"}
    assert "yours" not in (folder / "speedups.tex").read_text("utf-8")
    mine, sos = (cli.json("sass", "--plugin", "mine", "--variant", v)[0] for v in ("mine", "sos"))
    assert mine["wide_imad"] == sos["wide_imad"] - 8
    on_host = "table", "--results", "checks", "--operation", "mulmod", "--curve", "sm2"
    said = cli(*on_host, "--variant", "mine", "--out", "host.md", status=2).stderr
    assert "only on the host" in said
    if has_latex:
        assert not re.search("Overfull|undefined", (folder / "paper.log").read_text("latin-1"))
