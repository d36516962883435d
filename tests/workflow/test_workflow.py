import csv
import shutil
import subprocess
import sys

import pytest
from support import NO_GPU, Cli, made_up_piece, snakemake, store

from eccbench import settings
from eccbench.analysis import outputs
from eccbench.files import ROOT
from eccbench.workflow.context import Context
from eccbench.workflow.needs import Needs


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path: path.stat().st_mtime_ns for path in files}


def test_an_installed_wheel_draws_from_the_recorded_runs_without_a_gpu(one_figure):
    copy = one_figure
    site = copy.installed_as_wheel()
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["eccbench"]
    sources = (path.relative_to(ROOT) for path in ROOT.glob("apps/**/*.*") if path.suffix != ".pyc")
    assert [path for path in sources if not (site / "eccbench" / path).exists()] == []
    cli, before = Cli(site, copy.folder), snapshot(site)
    config = cli.config(variants=["gecc", "sos"])
    command = ("reproduce", "--config", config, "--out", "my figures")

    assert "No GPU was found" in cli(*command, env=NO_GPU).stderr
    figures = cli.folder / "my figures" / "paper_figs"
    expected = {*outputs.TABLES, "figure12", "report", "README"}
    assert {path.stem for path in figures.iterdir()} == expected
    for name in ("table5.csv", "peak_rates.csv", "pipes_and_stalls.csv"):
        assert "(recorded)" in (figures / name).read_text()
    assert "IMAD.WIDE" in next(figures.parent.rglob("mulmod.sm2.sos.sass")).read_text()

    drawn = snapshot(figures)
    assert "Nothing to be done" in cli(*command, env=NO_GPU).stderr
    assert snapshot(figures) == drawn
    assert snapshot(site) == before


def test_a_copied_run_is_drawn_again_when_it_changes_whatever_its_folder_is_called(brief):
    plugin = shutil.copytree(ROOT / "examples" / "bls12-381", brief.folder / "{a} <b>")
    config = brief.config(operations=["inverse"], plugins=[str(plugin)])
    for variant in ("first", "second"):
        piece = made_up_piece((variant, 10, 1.0))
        store(brief.folder / "runs" / "{a} <b> $(c)", "inverse.sm2", piece)
        brief("reproduce", "--config", config, env=NO_GPU)
        drawn = (brief.folder / "paper_figs" / "peak_rates.csv").read_text()
        assert f"(yours/{{a}} <b> $(c)),inverse,sm2,{variant}" in drawn


def test_the_record_of_a_job_outside_the_configuration_is_only_read(cli):
    cli.config(operations=["inverse"], backend="host")
    piece = made_up_piece(("sos", 10, 1.0), gpu="host", backend="host")
    store(cli.folder / "runs", "mulmod.p256", piece)
    planned = snakemake(cli, "--dry-run")
    assert "Checking and timing inverse.sm2" in planned
    assert "Checking and timing mulmod.p256" not in planned


def profile_on_the_host(copy, script):
    """With a shell script for ncu. Returns the environment that finds it."""
    copy.edit(
        "eccbench/workflow/context.py", "key[0] in self.gpus and self.settings.profile", "True"
    )
    copy.edit("eccbench/measure/profile.py", "_for(job.device.target)", '_for("sm_90")')
    (ncu := copy.folder / "cuda" / "bin" / "ncu").parent.mkdir(parents=True)
    ncu.write_text(f'#!/bin/sh\n[ "$1" = --version ] && exec echo "$VERSION"\n{script}\n')
    ncu.chmod(0o755)
    return {"CUDA_HOME": str(ncu.parents[1]), "VERSION": "1.0.0"}


def test_missing_counters_are_tried_again_with_another_ncu_or_on_request(copy):
    env = profile_on_the_host(copy, "echo ERR_NVGPUCTRPERM; exit 1")
    copy.config(operations=["inverse"], variants=["gecc"], backend="host")
    stamp = copy.folder / ".work/host/inverse.sm2.profiled.done"
    assert f"To try again, remove {stamp}" in snakemake(copy, "collect", **env)
    dry = (copy, "collect", "--dry-run")
    assert "Nothing to be done" in snakemake(*dry, **env)
    assert "Profiling inverse.sm2" in snakemake(*dry, **env | {"VERSION": "2.0.0"})
    stamp.unlink()
    planned = snakemake(copy, "--dry-run", **env)
    assert "Profiling inverse.sm2" in planned
    assert "Checking and timing" not in planned


def test_a_wrong_output_under_the_profiler_fails_that_variant_alone(brief):
    script = """
        while [ "$1" != env ]; do [ "$1" = --log-file ] && log=$2; shift; done
        echo '"ID","Kernel Name","Metric Name","Metric Unit","Metric Value"' > "$log"
        printf '"%s","k","m","%%","1"\\n' 0 1 >> "$log"
        PROFILED=1 exec "$@"
    """
    env = profile_on_the_host(brief, script)
    last = "        r[row] = select("
    brief.edit("ecops/gecc/add_and_double.cuh", "#pragma once", "#pragma once\n#include <cstdlib>")
    brief.edit(
        "ecops/gecc/add_and_double.cuh",
        last,
        f'if (getenv("PROFILED")) {{ invert(value); return; }}{last}',
    )
    config = brief.config(operations=["inverse"], variants=["gecc", "jacobian"], backend="host")
    done = brief("reproduce", "--config", config, env=env, status=1)
    assert "No rate was recorded for inverse.sm2.gecc." in done.stdout + done.stderr
    rows = {row["variant"]: row for row in brief.json("show", "runs")}
    assert (rows["gecc"]["verified"], rows["jacobian"]["verified"]) == (False, True)
    assert "under the profiler" in rows["gecc"]["error"]
    exports = [path.name for path in (brief.folder / "runs").rglob("*.ncu.csv")]
    assert exports == ["inverse.sm2.jacobian.ncu.csv"]


def test_snakemake_itself_refuses_a_bad_key_without_a_stack_trace(tmp_path):
    command = [sys.executable, "-m", "snakemake", "--directory", tmp_path, "--config", "sed=1"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Did you mean 'seed'" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_greeting_names_an_architecture_that_nvcc_does_not_know():
    context = Context(Needs.of(settings.resolve({"architectures": ["sm_90", "sm_9"]})), [], {})
    assert context.disassemblies == [context.disassembly("sm_90")]
    (line,) = context.greeting.splitlines()[1:]
    assert "Nothing is disassembled for sm_9," in line


@pytest.mark.skipif(not shutil.which("actionlint"), reason="it needs actionlint")
def test_the_github_workflow_passes_actionlint():
    (workflow,) = ROOT.glob(".github/workflows/*.yml")
    done = subprocess.run(["actionlint", workflow], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_with_a_gpu_the_run_joins_the_figures(cli, gpu):
    config = cli.config(operations=["mulmod"], variants=["gecc", "sos"], profile=True)
    cli("reproduce", "--config", config)
    for name in ("peak_rates", "pipes_and_stalls"):
        with (cli.folder / "paper_figs" / f"{name}.csv").open() as stream:
            rows = list(csv.DictReader(stream))
        assert [row["Variant"] for row in rows if "(yours)" in row["Card"]] == ["gecc", "sos"]
        assert any("(recorded)" in row["Card"] for row in rows)
