"""`eccbench predict` on the files that users have."""

import re
import shutil
import time

import pytest

from eccbench import toolkit
from eccbench.build.compile import build_file
from eccbench.files import RECORDED, ROOT
from eccbench.sass import files
from eccbench.sass.disassembler import cuobjdump
from eccbench.sass.loops import Graph
from eccbench.simulator import machine
from eccbench.simulator.loops import LoopPredictor

SOURCE = """
template <int N> __device__ void chain(float* x, int n) {
  float v = x[threadIdx.x];
#pragma unroll 1
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int j = 0; j < N; j++) v = v * v + 0.25f;
  }
  x[threadIdx.x] = v;
}
extern "C" __global__ void serial(float* x, int n) { chain<100>(x, n); }
namespace mine {
__global__ void shorter(float* x, int n) { chain<10>(x, n); }
}
extern "C" __global__ void straight(float* x) { x[threadIdx.x] += 1; }
int main() {}
"""
# Each kernel has a kind of control flow or memory of which something must be assumed.
UNUSUAL = """
#include <cuda_pipeline.h>
__shared__ float s[512];
#define LOOP _Pragma("unroll 1") for (int i = 0; i < n; i++)
#define KERNEL(name, ...) __global__ void name(float* x, int n, int k) { \\
  float v = x[threadIdx.x]; __VA_ARGS__; x[threadIdx.x] = v; }
#define CASE(c) case c: LOOP v = v * v + c; break;
KERNEL(cases, switch (k) { CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) })
KERNEL(division, LOOP v = 3 / v + 1)
__noinline__ __device__ float square(float v) { return v * v; }
__noinline__ __device__ float sine(float v) { return __sinf(v); }
__device__ float (*functions[2])(float) = {square, sine};
KERNEL(pointer, LOOP v = functions[i & 1](v))
KERNEL(shared_stride, LOOP { s[threadIdx.x * k] = v; __syncwarp(); v += s[i]; })
KERNEL(volatile_load, LOOP v += ((volatile float*)x)[i])
KERNEL(copy, LOOP {
  __pipeline_memcpy_async(s + threadIdx.x, x + i, 4); __pipeline_commit(); __pipeline_wait_prior(0);
  v += s[threadIdx.x];
})
namespace a { template <int N, int M> KERNEL(sized, LOOP v = v * N + M) }
template __global__ void a::sized<2, 1>(float*, int, int);
template __global__ void a::sized<3, 1>(float*, int, int);
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("predict") / "my kernels.CU"
    path.write_text(SOURCE)
    return path


@pytest.fixture(scope="module")
def unusual(source):
    (path := source.with_name("unusual.cu")).write_text(UNUSUAL)
    return build_file(path, "sm_90")


def compiled(source, name, *flags):
    plain = shutil.copy(source, source.with_name("plain.cu"))
    done = toolkit.run("nvcc", *flags, plain, "-o", path := source.with_name(name))
    assert done.returncode == 0, done.stdout
    return path


def loops_of(path, kernel=None):
    return {name: [*map(str, code)] for name, code in files.read(path, "sm_90", kernel).items()}


def test_a_serial_chain_takes_its_latency_until_more_warps_hide_it(cli, source):
    rows = cli.json("predict", source, "--kernel", "serial")
    assert [(row["kernel"], row["warps"]) for row in rows] == [("serial", n) for n in (1, 2, 4)]
    assert [row["cycles"] for row in rows] == pytest.approx([400, 200, 100], rel=0.07)
    assert (rows[0]["bound"], rows[2]["bound"]) == ("latency", "instruction issue")


def test_the_manual_shows_what_its_example_prints(cli):
    page = (ROOT / "docs" / "prediction.md").read_text()
    shown = page.partition("predict examples/chain.cu\n")[2].partition("    ...")[0]
    assert shown
    assert cli("predict", ROOT / "examples" / "chain.cu").stdout.startswith(shown)


def test_the_listing_says_why_each_instruction_waits(cli, source):
    done = cli("predict", source, "--warps", 1)
    waiting = [line for line in done.stdout.splitlines() if "FFMA" in line and "count 3.0" in line]
    assert len(waiting) > 100
    assert "straight has no loop" in done.stderr


def test_every_kind_of_file_gives_the_cards_own_code(source):
    cubin = compiled(source, "k.cubin", "-cubin", "-arch=sm_90")
    both = [f"-gencode=arch=compute_{n},code=sm_{n}" for n in (80, 90)]
    fatbin, object_file = (compiled(source, f"k{o}", o, *both) for o in ("-fatbin", "-c"))
    listings = {
        "cuobjdump.sass": cuobjdump("-sass", fatbin),
        "windows.sass": "\ufeff" + cuobjdump("-sass", cubin).replace("\n", "\r\n"),
    }
    for name, text in listings.items():
        source.with_name(name).write_text(text)
    expected = loops_of(cubin)
    assert len(expected) == 3
    for path in (fatbin, object_file, *map(source.with_name, listings)):
        assert loops_of(path) == expected, path.name
    assert [*loops_of(fatbin, "mine::shorter")] == ["_ZN4mine7shorterEPfi"]


def test_nvdisasms_listing_gives_the_same_prediction(cli, source):
    cubin, listing = build_file(source, "sm_90"), source.with_name("nvdisasm.txt")
    # -plr adds a comment to every line.
    listing.write_text(toolkit.run("nvdisasm", "-hex", "-plr", cubin).stdout)
    assert cli.json("predict", listing, "--warps", 2) == cli.json("predict", cubin, "--warps", 2)
    listing.write_text(toolkit.run("nvdisasm", cubin).stdout)
    assert "nvdisasm -hex" in cli("predict", listing, status=1).stderr


def test_a_listing_that_was_cut_short_is_named_with_what_it_lacks(cli, source):
    text = toolkit.run("nvdisasm", "-hex", build_file(source, "sm_90")).stdout
    loop = re.search(r"(?s)(\.L_x_\d+):\n(?:(?!\.L_x_).)*`\(\1\) ;[^\n]*\n[^\n]*\n", text)
    lines, path = loop[0].splitlines(keepends=True), cli.folder / "part.sass"
    path.write_text(loop[0])
    assert len(cli.json("predict", path)) == 3
    for part, cause in ((lines[1:], f"the label {loop[1]}"), (lines[:-1], "has two lines")):
        path.write_text("".join(part))
        assert cause in cli("predict", path, status=1).stderr


def test_the_loops_behind_a_switch_are_found(unusual):
    (code,) = files.read(unusual, "sm_90", "cases").values()
    assert any(i.name == "BRX" for i in code)
    loops = [*Graph(code).loops()]
    assert len(loops) == 8
    assert {loop.entry[0] for loop in loops} == {0}


def test_the_note_says_what_was_assumed_of_each_loop(cli, unusual):
    rows = cli.json("predict", unusual, "--warps", 1)
    for remark, kernels in {
        "calls that a branch can avoid": {"division"},
        "through a pointer": {"pointer"},
        "volatile loads hit L2": {"volatile_load"},
        "loads hit L1": {"pointer"},
        "asynchronous copy": {"copy"},
        "0 for each parameter": {"pointer", "shared_stride", "volatile_load", "copy"},
    }.items():
        noted = (row["kernel"] for row in rows if remark in (row["note"] or ""))
        assert {re.match(r"_Z\d+([a-z_]+)", name)[1] for name in noted} == kernels, remark


def test_a_template_is_chosen_by_its_name_in_cpp(cli, unusual):
    counts = {"a::sized<2, 1>": 1, "sized<3,1>(float*, int, int)": 1, "a::sized": 2}
    assert {name: len(loops_of(unusual, name)) for name in counts} == counts
    assert "a::sized<2, 1>" in cli("predict", unusual, "--kernel", "sized<4>", status=2).stderr


def test_what_cannot_be_predicted_is_named(cli, source):
    ptx = compiled(source, "ptx.fatbin", "-fatbin", "-gencode=arch=compute_90,code=compute_90")
    older = compiled(source, "older.cubin", "-cubin", "-arch=sm_80")
    (notes := source.with_name("notes.txt")).write_text("No code here.\n")
    for arguments, cause in {
        (ptx,): "only PTX",
        (older,): "has machine code for sm_80",
        (notes,): "no machine code",
        (source, "--kernel", "straight"): "no loop in the kernel straight",
        (source, "--gpu", "RTX 5090"): "eccbench lab",
    }.items():
        assert cause in cli("predict", *arguments, status=1).stderr


def test_an_opcode_that_was_not_measured_is_named_with_its_stand_in():
    card = machine.find("H100", [RECORDED])
    assert card.assumption(["IMAD.X", "FFMA.RZ"]) == ""
    assert "(HADD2 as HFMA2; NEWOP as IADD3)" in card.assumption(["HADD2.F32", "NEWOP.X"])


def test_a_loop_of_2000_instructions_takes_under_two_seconds(tmp_path):
    (path := tmp_path / "long.cu").write_text(SOURCE.replace("<100>", "<2000>"))
    card = machine.find("H100", [RECORDED])
    (code,) = files.read(path, "sm_90", "serial", build_file(path, "sm_90")).values()
    start = time.process_time()
    (loop,), predictor = Graph(code).loops(), LoopPredictor(card, code)
    cycles = [predictor.predict(loop, warps).cycles for warps in (1, 2, 4)]
    assert time.process_time() - start < 2
    assert cycles[0] == pytest.approx(8000, rel=0.02)
