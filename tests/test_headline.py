"""The figures of the tuned kernels, from made-up records."""

import pytest
from support import made_up_piece, store

from eccbench import records
from eccbench.analysis import headline, latency
from eccbench.analysis.data import Data
from eccbench.analysis.runs import Source

CODE = records.Code(
    **dict.fromkeys(["registers", "stack_bytes", "shared_bytes", "loop_bytes", "carry_spills"], 0),
    opcodes={"IMAD": 1},
    step_opcodes=None,
    reads={},
)


@pytest.fixture
def data(tmp_path):
    profile = records.Profile(
        variant="tuned", batch=4000, shape=(128, 4), fingerprint="0", export="a.csv"
    )
    entries = ("tuned", 2, 5e-5), ("tuned", 4000, 1e-4), ("gecc", 4000, 4e-4)
    piece = made_up_piece(*entries, code=CODE).model_copy(update={"profiles": [profile]})
    store(tmp_path, "variable-base.secp256k1", piece).with_name("a.csv").write_text(
        '"ID","Kernel Name","Metric Name","Metric Unit","Metric Value"\n'
        '"0","k","sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed","%","80"\n'
    )
    store(tmp_path, "variable-base.p256", made_up_piece(("tuned", 4000, "wrong")))
    store(tmp_path, "fixed-base.p256", made_up_piece(("gecc", 4000, 1e-4), gpu="Other"))
    return Data([Source("yours", tmp_path)])


def test_the_limit_and_the_ratio_over_the_same_curves_peer(data):
    rows = headline.ratios(data).frame.set_index("Variant")
    assert {*rows.index} == {"tuned", "gecc"}
    assert [*rows.loc["tuned", ["M/s", "Limit", "Ratio"]]] == pytest.approx([40, 50, 40 / 7.54])
    assert rows.loc["tuned", "Best peer"] == "UltrafastSecp256k1, second-hand"
    assert rows["Limit"].isna()["gecc"]


def test_peers_look_different_and_a_failure_has_no_bar(data):
    axes = headline.against_peers(data).axes[0]
    labels = [label.get_text() for label in axes.get_yticklabels()]
    bars = {labels[round(bar.get_center()[1])]: bool(bar.get_hatch()) for bar in axes.patches}
    assert bars == {
        "secp256k1 tuned": False,
        "secp256k1 gecc": False,
        "secp256k1 UltrafastSecp256k1": True,
        "sm2 gECC": True,
    }


def test_latency_is_drawn_for_what_has_a_small_batch(data):
    (line,) = (line for axes in latency.latency_by_batch(data).axes for line in axes.lines)
    assert [*line.get_xdata(), *line.get_ydata()] == pytest.approx([2, 4000, 0.05, 0.1])
