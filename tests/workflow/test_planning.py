"""`reproduce --only`, `reproduce --dry-run` and `compile`."""

import pytest
from support import NO_GPU, made_up_piece, store

from eccbench import settings
from eccbench.analysis import outputs
from eccbench.records.kernels import KERNELS
from eccbench.workflow.context import Context
from eccbench.workflow.estimate import Step, gpu_seconds
from eccbench.workflow.job_time import History, measuring_seconds
from eccbench.workflow.needs import Needs, default_preset

pytest_plugins = ["stand_ins"]


def needs(*only, **keys):
    return Needs.of(settings.resolve({"preset": default_preset(only), "only": [*only]} | keys))


def test_figure12_needs_the_multiplications_and_nothing_else():
    found = needs("figure12")
    assert {benchmark.job for benchmark in found.benchmarks} == {"mulmod.sm2"}
    chosen = found.settings
    assert (chosen.experiments, chosen.cpu_baselines, chosen.workloads) == ([], [], [])
    assert not (chosen.profile or found.disassembly or found.tally)


def test_what_the_configuration_lacks_is_added_and_its_filters_still_hold():
    assert {b.operation for b in needs("table4", preset="quick").benchmarks} == {
        *("sm2-sign", "sm2-verify")
    }
    assert {b.variant for b in needs("table4", variants=["gecc"]).benchmarks} == {"gecc"}
    assert needs("peak_rates").benchmarks == settings.load("quick").benchmarks()
    (named,) = outputs.TABLES["five_papers"].needs
    assert needs("five_papers").benchmarks == named.benchmarks()
    both = needs("table2", "ledger")
    assert (both.benchmarks, both.settings.workloads) == ([], ["ledger"])
    assert both.settings.experiments == ["intervals", "latencies", "pairs"]


def test_a_paper_brings_its_preset():
    assert [*map(default_preset, [["dong"], ["figure12", "gecc"], ["dong", "rns"], []])] == [
        *("dong", "paper", "quick", "quick")
    ]
    assert {b.operation for b in needs("dong").benchmarks} >= {"x25519", "x448"}


def test_an_unknown_name_lists_the_papers_and_outputs(cli):
    said = cli("reproduce", "--only", "figure13", status=2).stderr
    assert all(name in said for name in ("gecc", "dong", *outputs.TABLES, *outputs.FIGURES))
    assert not [*cli.folder.iterdir()]


def test_only_draws_its_outputs_and_leaves_the_report(cli):
    (report := cli.folder / "paper_figs" / "report.html").parent.mkdir()
    report.write_text("earlier")
    config = cli.config(variants=["gecc", "sos"], backend="host", experiments=["fetch"])
    command = ("reproduce", "--config", config, "--only", "figure12")
    said = cli(*command).stderr
    assert [path.name for path in KERNELS.find(cli.folder / "runs")] == ["mulmod.sm2.record.json"]
    assert {path.stem for path in report.parent.iterdir()} == {"figure12", "report"}
    assert report.read_text() == "earlier"
    assert "disassembling" not in said and "Counting" not in said
    assert "Measured jobs of kernels: 1." in said and "paper_figs: figure12." in said
    assert "Building DAG" not in said and "\x1b" not in said
    assert "Building DAG" in (cli.folder / ".work/logs/snakemake.log").read_text()
    assert cli.json(*command, "--dry-run") == []


def test_a_dry_run_without_a_gpu_plans_for_a_recorded_card_and_writes_nothing(cli):
    env = NO_GPU | {"ECCBENCH_CACHE": str(cache := cli.folder / "cache")}
    done = cli("reproduce", "--only", "figure12", "--dry-run", "--gpu", "h200", env=env)
    steps = [line.split()[:2] for line in done.stdout.splitlines()[2:4]]
    assert steps == [["build", "mulmod.sm2"], ["measure", "mulmod.sm2"]]
    assert "minutes on NVIDIA H200." in done.stdout
    assert {*cli.folder.iterdir()} <= {cache} and not [*cache.glob("*.cubin")]
    assert "NVIDIA H200" in cli("reproduce", "--dry-run", "--gpu", "a7", status=2).stderr


def test_the_estimate_follows_the_recorded_times_and_the_method(tmp_path):
    def estimate(seconds, **keys):
        piece = made_up_piece(("gecc", 10_000, seconds), ("jacobian", 10_000, seconds))
        history = History([KERNELS.read(store(tmp_path / str(seconds), "inverse.sm2", piece))])
        method = {"batches": [10_000], "shapes": [[128, 4]], "energy_seconds": 0}
        names = {"operations": ["inverse"], "curves": ["sm2"], "variants": ["gecc", "jacobian"]}
        chosen = settings.resolve(names | method | keys)
        (job,) = Context.for_absent(chosen, piece.provenance.device).jobs.values()
        return measuring_seconds(job, history)

    # Each variant has a launch in the search, a pilot and six samples. The two launches with
    # transfers were recorded to take four times as long.
    assert estimate(100) == pytest.approx(2 * 100 * (1 + 1 + 6 + 2 * 4), rel=0.01)
    assert estimate(100, min_samples=16) == pytest.approx(2 * 100 * 26, rel=0.01)
    assert estimate(100, batches=[30_000]) == pytest.approx(estimate(300), rel=0.01)


def test_steps_start_while_another_has_the_card():
    job = Step("measure", "", "", gpu_seconds=10)
    slow_to_start = Step("experiment", "", "", gpu_seconds=1, start_seconds=20)
    on_the_cpu, start = job._replace(rule="cpu_baseline"), job.start_seconds
    assert gpu_seconds([job] * 4 + [slow_to_start], 1) == start + 41
    assert gpu_seconds([job, slow_to_start], 1) == 21
    assert gpu_seconds([job] * 4 + [on_the_cpu] * 2, 2) == start + 20 + 2 * (start + 10)
    assert gpu_seconds([Step("build", "", "", compile_seconds=9)], 1) == 0


def test_after_compiling_ahead_a_run_on_the_card_compiles_nothing(cli, cards):
    cache = {"ECCBENCH_CACHE": str(cli.folder / "cache")}
    config = cli.config(operations=["mulmod"], variants=["gecc"], experiments=["int-and-float"])
    card, plan = cards | cache | {"CUDA_VISIBLE_DEVICES": "0"}, ("reproduce", "--config", config)

    def compiled():
        return {p.name for p in (cli.folder / "cache").iterdir() if p.suffix in (".cubin", ".o")}

    assert "\nbuild " in cli(*plan, "--dry-run", env=card).stdout
    cli("compile", "--arch", "sm_90", "--config", config, env=NO_GPU | cache)
    assert "Compiling: 0.0 minutes" in cli(*plan, "--dry-run", env=card).stdout
    before = compiled()
    # The stand-in's card cannot be opened, which comes after all that a step compiles first.
    said = cli(*plan, env=card, status=1).stderr
    assert "Failed: Checking and timing mulmod.sm2 on new" in said
    assert "The GPU cannot be opened" in said and "GPU time: " in said
    assert compiled() == before


def test_compile_names_a_kernel_that_fails_and_an_unknown_architecture(copy):
    assert "sm_90" in copy("compile", "--arch", "hopper", status=2).stderr
    (copy.root / "mulmod_variants/gecc/gecc.cuh").write_text("#error broken\n")
    config = copy.config(variants=["gecc"], only=["figure12"])
    said = copy("compile", "--arch", "sm_90", "--config", config, status=1).stderr
    assert "mulmod.sm2.gecc does not compile" in said
