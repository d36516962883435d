"""What a person sees in a terminal."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from eccbench.cli.output.terminal import print_table
from eccbench.workflow.events import Events, RunningStep

_CONTROL = re.compile(r"\x1b\[[\d;?]*[a-zA-Z]")
_COLOUR = re.compile(r"\x1b\[(\d+;)*(3|4|9)\d[;m]")


def in_terminal(cli, *arguments, **env):
    ours, theirs = pty.openpty()
    variables = cli.environment(**{"COLUMNS": "70", "TERM": "xterm", "NO_COLOR": ""} | env)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(cli.command(*arguments), cwd=cli.folder, env=variables, **streams) as run:
        os.close(theirs)
        shown = b""
        # Reading fails once the command has closed the terminal.
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert run.returncode == 0, shown.decode()
    return shown.decode()


@pytest.mark.parametrize("window", [30, 60, 200])
def test_a_table_fits_the_window_and_loses_no_cell(capsys, monkeypatch, window):
    monkeypatch.setenv("COLUMNS", str(window))
    header = ["gpu", "variant", *(f"column_{n}" for n in range(8)), "note"]
    rows = [
        ["H100", name, *(f"{name}{n}.25" for n in range(8)), f"{name} " + "word " * 20]
        for name in ("[red]a", ":x:")
    ]
    print_table(header, rows, [False] * len(header))
    shown = capsys.readouterr().out
    assert max(map(len, shown.splitlines())) <= window
    assert all(cell in shown for row in (header, *rows) for cell in row[:-1])
    assert shown.count("word") == 40


def test_a_wide_table_is_divided_into_sections_so_that_its_rows_stay_whole(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    rows = [[card * 20, f"variant{n}", f"{card}{n}"] for card in "AB" for n in range(4)]
    print_table(["gpu", "variant", "rate"], rows, [False] * 3)
    shown = capsys.readouterr().out
    assert re.search(r"(?s)gpu: A{20}\n.*variant3 +A3.*gpu: B{20}\n.*variant0 +B0", shown)


def test_a_heading_keeps_each_value_beside_its_name(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    header = ["operation", "curve", "verdict", "ops_per_s", "base_ops_per_s"]
    print_table(header, [["mulmod", "sm2", "faster", rate, rate] for rate in "12"], [False] * 5)
    assert "operation: mulmod  curve: sm2\nverdict: faster\n" in capsys.readouterr().out


def test_a_terminal_gets_a_fitted_table_and_the_same_csv(cli):
    command = ("list", "--operation", "inverse", "--curve", "sm2")
    assert max(map(len, cli(*command).stdout.splitlines())) > 70
    assert max(map(len, _CONTROL.sub("", in_terminal(cli, *command)).splitlines())) <= 70
    as_csv = (*command, "--format", "csv")
    assert in_terminal(cli, *as_csv).split() == cli(*as_csv).stdout.split()


def test_explain_fits_a_terminal_and_loses_nothing(cli):
    command = ("explain", "mulmod", "--variant", "sos", "--gpu", "H100")
    wide, fitted = cli(*command).stdout, in_terminal(cli, *command, COLUMNS="80")
    assert sorted(fitted.split()) == sorted(wide.split())
    widths = (max(map(len, t[t.index("Opcodes of") :].splitlines())) for t in (wide, fitted))
    assert next(widths) > 80 >= next(widths)


def test_the_workflow_shows_progress_and_a_summary_and_keeps_no_color(cli):
    config = cli.config(operations=["mulmod"], variants=["gecc"], backend="host")
    command = ("reproduce", "--config", config, "--only", "figure12")
    shown = in_terminal(cli, *command, NO_COLOR="1")
    assert not _COLOUR.search(shown)
    assert re.search(r"\d of \d steps, about \d+ s left", shown)
    assert re.search(r"host +mulmod.sm2 +1 +0", _CONTROL.sub("", shown))
    assert "Compiling: " in shown and "Building DAG" not in shown
    assert _COLOUR.search(in_terminal(cli, *command))


def test_steps_that_overlap_count_once():
    spans = [("measure", 1, 5), ("profile", 2, 3), ("build", 2, 20), ("measure", 4, 7)]
    spans.append(("measure", 10, 11))
    events = Events({str(n): RunningStep("", a, rule, b) for n, (rule, a, b) in enumerate(spans)})
    assert events.seconds_in(["measure", "profile"]) == 7
