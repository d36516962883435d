"""`show`, `compare` and the report's problems, on every kind of record."""

import json
import shutil

import pytest

from eccbench.analysis.data.frames import Data
from eccbench.analysis.data.runs import Source
from eccbench.analysis.report.problems import problems
from eccbench.files import RECORDED
from eccbench.measure.cpu import ladders, opencl
from eccbench.records.kind import kind_of, kinds

SAMPLES = {
    "kernels": "h100-80gb-hbm3/ecdh.p256.record.json",
    "applications": "h100-80gb-hbm3/psi.p256.tuned.workload.json",
    "cpu": "intel-xeon-processor/openssl.cpu.json",
    "lab": "h100-80gb-hbm3/banks.lab.json",
    "leaks": "h200/ecdh.p256.tuned.leaks.json",
}


def copied(folder, kind, change=lambda document: None):
    """Copies the recorded sample of a kind into a folder, with a change."""
    document = json.loads((RECORDED / SAMPLES[kind]).read_text())
    change(document)
    (path := folder / SAMPLES[kind]).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def halve_speed(node):
    if isinstance(node, dict):
        for key in {"samples", "cycles"} & node.keys():
            node[key] = [2 * value for value in node[key]]
        node = [*node.values()]
    for child in node if isinstance(node, list) else ():
        halve_speed(child)


def leak(document):
    document["timings"]["random"] = [2 * seconds for seconds in document["timings"]["random"]]


def test_every_kind_has_a_sample_here():
    assert SAMPLES.keys() == kinds().keys()


@pytest.mark.parametrize("kind", SAMPLES)
def test_show_prints_rows_that_the_keys_tell_apart(cli, kind):
    path = copied(cli.folder / "runs", kind)
    rows = cli.json("show", "runs", "--kind", kind)
    assert [*rows[0]] == [*kind_of(path).columns]
    assert len({tuple(row[key] for key in kind_of(path).keys) for row in rows}) == len(rows)
    assert len(cli("show", path, "--kind", kind).stdout.splitlines()) == 2 + len(rows)


def test_show_names_the_kinds_that_a_folder_has(cli):
    copied(cli.folder / "runs", "lab")
    assert "use --kind lab." in cli("show", "runs", status=1).stderr
    assert "Did you mean 'leaks'" in cli("show", "runs", "--kind", "leak", status=2).stderr


@pytest.mark.parametrize("kind", [name for name, kind in kinds().items() if kind.metric])
def test_compare_sees_half_the_speed(cli, kind):
    copied(cli.folder / "old", kind)
    copied(cli.folder / "new", kind, halve_speed)
    rows = cli.json("compare", "old", "new", "--kind", kind)
    assert {row["ratio"] for row in rows} == {0.5}
    assert "slower" in {row["verdict"] for row in rows}
    gate = cli("compare", "old", "new", "--kind", kind, "--threshold", 5, status=1)
    assert "50.0% slower" in gate.stderr


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (lambda document: None, "same"),
        (lambda d: d.update(counts=None), "changed"),
        (leak, "failed"),
    ],
)
def test_compare_sees_a_new_leak_and_a_missing_check(cli, change, verdict):
    copied(cli.folder / "old", "leaks")
    copied(cli.folder / "new", "leaks", change)
    command = ("compare", "old", "new", "--kind", "leaks", "--threshold", 5)
    assert cli(*command, status=int(verdict != "same")).stdout.split()[-1] == verdict


def test_an_application_that_failed_fails_at_each_size_of_the_base(cli):
    copied(cli.folder / "old", "applications")
    copied(cli.folder / "new", "applications", lambda d: d.update(points=[], error="wrong"))
    rows = cli.json("compare", "old", "new", "--kind", "applications")
    assert [(row["batch"], row["verdict"]) for row in rows] == [
        (10**n, "failed") for n in (4, 5, 6)
    ]


def test_the_report_lists_the_problems_of_every_kind(tmp_path):
    for kind in ("applications", "cpu", "lab"):
        copied(tmp_path, kind, lambda document: document.update(fingerprint="older"))
    copied(tmp_path, "leaks", leak)
    found = {(p.kind, p.subject) for p in problems(Data([Source("yours", tmp_path)]))}
    outdated = {("outdated", name) for name in ("psi.p256.tuned", "ecdh.p256.openssl", "banks")}
    assert found >= {*outdated, ("failed", "ecdh.p256.tuned")}


def test_the_recorded_cpu_baselines_are_current(cli):
    assert {row["status"] for row in cli.json("show", "--kind", "cpu")} == {"current"}


def test_opencl_is_identified_by_its_constants_and_not_by_their_script(tmp_path, monkeypatch):
    for folder in ("baselines/rns", "mulmod_variants/rns"):
        shutil.copytree(ladders.ROOT / folder, tmp_path / folder)
    script, before = tmp_path / "baselines/rns/bases.py", opencl.source_fingerprint("opencl-shenoy")
    monkeypatch.setattr(ladders, "ROOT", tmp_path)
    monkeypatch.setattr(ladders, "definitions", ladders.definitions.__wrapped__)
    monkeypatch.setattr(opencl, "_constants", opencl._constants.__wrapped__)
    script.write_text(script.read_text().replace("_BITS", "_WIDTH"))
    assert opencl.source_fingerprint("opencl-shenoy") == before
    script.write_text(script.read_text().replace("curve.b % p", "(curve.b + 1) % p"))
    assert opencl.source_fingerprint("opencl-shenoy") != before


NEW_KIND = """
from eccbench.intervals import median_interval
from eccbench.records import Provenance
from eccbench.records.kind import TRAILING_COLUMNS, Entry, Record, RecordKind, interval_columns


class IdleRecord(Record):
    provenance: Provenance
    fingerprint: str
    samples: list[float]

    @property
    def name(self):
        return "card"

    def entries(self):
        watts = interval_columns("watts", median_interval(self.samples))
        yield Entry("card", self.provenance, watts)


IDLE = RecordKind(
    name="idle",
    suffix=".idle.json",
    model=IdleRecord,
    columns=("gpu", "watts", *TRAILING_COLUMNS),
    summary=("gpu", "watts", "status"),
    keys=("name",),
    metric="watts",
    lower_is_better=True,
)
"""


def test_a_new_kind_is_one_file_and_one_line(copy):
    (copy.root / "eccbench/records/idle.py").write_text(NEW_KIND)
    line = '    "idle": lambda record: "new",\n'
    copy.edit("eccbench/analysis/data/status.py", '    "cpu": ', f'{line}    "cpu": ')
    origin = json.loads((RECORDED / SAMPLES["lab"]).read_text())["provenance"]
    for run, watts in (("old", 80), ("new", 40)):
        record = {"format": 2, "provenance": origin, "fingerprint": run, "samples": [watts] * 6}
        (copy.folder / run).mkdir()
        (copy.folder / run / "card.idle.json").write_text(json.dumps(record))
    shown = copy.json("show", "old", "new", "--kind", "idle")
    assert [(row["watts"], row["status"]) for row in shown] == [(80, "outdated"), (40, "current")]
    (row,) = copy.json("compare", "old", "new", "--kind", "idle")
    assert (row["ratio"], row["verdict"]) == (2, "faster")
