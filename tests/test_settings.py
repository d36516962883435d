import pytest

from eccbench import settings
from eccbench.errors import UsageError


def load(tmp_path, content):
    path = tmp_path / "mine.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return settings.load(str(path))


def test_a_file_changes_only_the_keys_that_it_names(tmp_path):
    assert load(tmp_path, "") == settings.load("quick")
    mine = load(tmp_path, "preset: paper\nseed: 7\n")
    assert mine == settings.load("paper").model_copy(update={"seed": 7})
    assert mine.batches_per_sm == [2**power for power in range(11, 17)]


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf# mine\r\n\r\ncurves: [p256]\r\nbatches: [1000]\r\nnoise_target: 0.001\r\n",
        "curves: p256\nbatches: 1000\nnoise_target: 1e-3\nvariants:\n".encode("utf-16"),
        '{"curves": ["p256", "p256"], "batches": ["1000"], "noise_target": 0.001}',
    ],
)
def test_other_ways_to_save_or_type_it(tmp_path, content):
    clean = load(tmp_path, "curves: [p256]\nbatches: [1000]\nnoise_target: 0.001")
    assert load(tmp_path, content) == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("sed: 1", "Unknown key 'sed'. Did you mean 'seed'"),
        ("seed: 1\nseed: 2", "line 2 repeats 'seed'"),
        ("curves: [sm3]", "Did you mean 'sm2'"),
        ("include: [mulmod.sm2]", "matches no operation.curve.variant"),
        ("preset: slow", "quick, paper"),
        ("batches_per_sm: []", "batches_per_sm"),
        ("batches: [0]", "batches.0"),
        ("batches: [yes]", "not yes or no"),
        ("batches: [1,000]", "batches.1"),
        ("shapes: []", "shapes"),
        ("shapes: [[100, 4], [128, 4]]", "shapes.0"),
        ("shapes: [[512, 4], [128, 4]]", "at most 1024"),
        ("min_samples: 99", "above max_samples"),
        ("seed = 1", "key: value"),
        ("curves: [sm2", "not valid YAML"),
        (b"# caf\xe9\nseed: 1", "not valid YAML"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, content, cause):
    with pytest.raises(UsageError, match=cause) as raised:
        load(tmp_path, content)
    assert "mine.yaml" in str(raised.value)


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        (
            {"operations": "inverse"},
            [f"inverse.sm2.{v}" for v in ("gecc", "gecc-data-parallel", "jacobian")],
        ),
        ({"operations": "inverse", "curves": "p521"}, ["inverse.p521.gecc"]),
        (
            {"variants": ["dpf", "jacobian-dpf"]},
            ["mulmod.sm2.dpf", "variable-base.sm2.jacobian-dpf"],
        ),
        ({"operations": "sqrmod", "variants": "tuned"}, ["sqrmod.sm2.tuned"]),
    ],
)
def test_what_is_asked_for_by_name_is_measured_whatever_include_says(keys, names):
    assert [benchmark.name for benchmark in settings.resolve(keys).benchmarks()] == names
