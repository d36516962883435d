"""A measurement is of machine code, whatever its sources are called and wherever they are."""

import json
import shutil
from dataclasses import replace

import pytest
from support import edit, snakemake

from eccbench import catalog
from eccbench.build.identity import identify, machine_code
from eccbench.build.plan import DEFAULT_SHAPE, Shape, plan_of
from eccbench.build.unit import Unit
from eccbench.digests import code_and_directives, python_code_of
from eccbench.files import RECORDED, ROOT
from eccbench.records import machine_code_map

CARD = "h100-80gb-hbm3"


def replace_everywhere(root, old, new):
    changed = [path for path in root.rglob("*.cuh") if old in path.read_text()]
    assert changed
    for path in changed:
        path.write_text(path.read_text().replace(old, new))


def test_the_map_is_not_stale(cli):
    """After a change to a kernel, run `eccbench identify`, and measure again what it outdated."""
    cli("identify", "--check")
    assert {row["status"] for row in cli.json("show")} - {"outdated"} == {"current"}


def test_the_map_holds_what_the_compiler_gives():
    name = "mulmod.sm2.tuned-iadd3"
    known = machine_code_map.read(RECORDED / machine_code_map.NAME)
    builds = [b for b in known if (b.benchmark, b.target) == (name, "sm_90")]
    shapes = [*map(Shape.parse, builds[0].machine_code)]
    now = identify(Unit(plan_of(catalog.find(*name.split(".")))), "sm_90", shapes)
    assert any(now.same_code(build) for build in builds)


def test_a_rename_and_a_move_leave_the_pairing_current_and_a_constant_outdates_it(copy):
    (runs := copy.folder / "runs").mkdir()
    shutil.copy(RECORDED / CARD / "pairing.bn254.record.json", runs)
    before = (runs / "pairing.bn254.record.json").read_bytes()

    def statuses():
        # In the record's other builds, these renames lead ptxas to other registers.
        rows = copy.json("show", "runs")
        rows = [row for row in rows if (row["variant"], row["shape"]) == ("tuned", "128x2")]
        return {(row["status"], row["outdated"]) for row in rows}

    assert statuses() == {("current", False)}
    # The compiler orders functions by their mangled names, which start with their lengths.
    replace_everywhere(copy.root, "raise_to_u", "to_u")
    replace_everywhere(copy.root, "square_cyclotomic", "a_sqr")
    (copy.root / "ecops/pairing/fq12.cuh").rename(copy.root / "mulmod_variants/tower.cuh")
    replace_everywhere(copy.root, "ecops/pairing/fq12.cuh", "mulmod_variants/tower.cuh")
    assert statuses() == {("not known yet", None)}
    assert "pairing.bn254.tuned" in copy("identify", "runs", "--check", status=1).stderr
    copy("identify", "runs")
    assert statuses() == {("current", False)}

    # It is in constant memory, so no instruction changes.
    copy.edit("eccbench/build/constants.py", "pow(2, -32, p)", "pow(2, -31, p)")
    copy("identify", "runs")
    assert statuses() == {("outdated", True)}
    assert (runs / "pairing.bn254.record.json").read_bytes() == before


def test_the_workflow_measures_again_only_for_other_machine_code(copy):
    copy.config(operations=["mulmod"], variants=["sos"], backend="host")

    def after(old, new):
        replace_everywhere(copy.root, old, new)
        (row,) = copy.json("show", "runs")
        snakemake(copy, "collect")
        (now,) = copy.json("show", "runs")
        assert now["status"] == "current"
        return row["status"], now["ops_per_s"] != row["ops_per_s"]

    snakemake(copy, "collect")
    assert after("#pragma once", "// A remark.\n\n#pragma  once") == ("current", False)
    assert after("for_own_instance", "for_instance") == ("not known yet", False)
    assert after("body(row, true);", 'body(row, true); asm volatile("nop");') == (
        "not known yet",
        True,
    )


def test_one_instruction_in_a_called_function_and_a_launch_each_count(tmp_path):
    def code(increment=1, grid="rows"):
        (tmp_path / "own.cuh").write_text(f"""
            static __device__ __noinline__ unsigned inner(unsigned a) {{ return a + {increment}; }}
            static __device__ __noinline__ unsigned outer(unsigned a) {{ return inner(a) * a; }}
            template <class F, class Plain> ECC_FN void own(ecc::u32, const Plain* a, Plain* r) {{
              r[0][0] = outer(a[0][0]) + outer(a[0][1]);
            }}""")
        benchmark = catalog.find("inverse", "sm2", "jacobian")
        keys = {"header": "own.cuh", "function": "own", "include_paths": (str(tmp_path),)}
        kernel = benchmark.kernel.model_copy(update=keys | {"grid": grid})
        return machine_code(
            Unit(plan_of(replace(benchmark, kernel=kernel))), "sm_90", DEFAULT_SHAPE
        )

    assert len({code(), code(increment=2), code(grid="resident")}) == 3


@pytest.mark.parametrize("target", ["host", "sm_90"])
def test_an_assert_brings_no_folder_into_the_machine_code(tmp_path, target):
    def code(name):
        folder = shutil.copytree(ROOT / "examples" / "schoolbook", tmp_path / name)
        edit(folder / "schoolbook.cuh", "#pragma once", f"#include <cassert>  // {name}")
        edit(
            folder / "schoolbook.cuh", "    return {subtract", "assert(t[N] < 2); return {subtract"
        )
        benchmark = catalog.find("mulmod", "sm2", "schoolbook", [folder])
        return machine_code(Unit(plan_of(benchmark)), target, DEFAULT_SHAPE)

    assert code("here") == code("there")


def test_nvccs_flags_are_part_of_a_build(monkeypatch):
    plan = plan_of(catalog.find("mulmod", "sm2", "sos"))
    plain = identify(Unit(plan), "sm_90", [DEFAULT_SHAPE])
    for name, value in {"NVCC_APPEND_FLAGS": "-Xptxas=-O0", "PTXAS_FLAGS": "-O0"}.items():
        with monkeypatch.context() as patch:
            patch.setenv(name, value)
            slow = identify(Unit(plan), "sm_90", [DEFAULT_SHAPE])
        assert slow.fingerprint != plain.fingerprint
        assert not slow.same_code(plain)


def test_identify_says_why_it_cannot_tell(copy):
    (runs := copy.folder / "runs").mkdir()
    text = (RECORDED / CARD / "mulmod.p192.record.json").read_text()
    fingerprint = json.loads(text)["pieces"][0]["measurements"][0]["fingerprint"]
    (runs / "mulmod.p192.record.json").write_text(text.replace(fingerprint, "0"))
    assert "Measure it again" in copy("identify", "runs", status=1).stderr


def test_a_comment_or_a_docstring_outdates_no_application(copy):
    def statuses():
        return {row["status"] for row in copy.json("show", "runs")}

    copy("run", "--operation", "psi", "--backend", "host", "--batch", 4, "--config", copy.config())
    text = (path := copy.root / "apps/psi/protocol.py").read_text()
    path.write_text(text.replace('"""', '"""More words. ', 1) + "# A remark.\n")
    assert statuses() == {"current"}
    path.write_text(text + "LIMIT = 1\n")
    assert statuses() == {"outdated"}


def test_an_application_outlasts_a_change_that_leaves_its_machine_code(copy):
    def identified():
        said = copy("identify", "runs").stdout
        (status,) = {row["status"] for row in copy.json("show", "runs")}
        assert f"Applications: 1 {status}." in said
        return {status}

    copy("run", "--operation", "psi", "--backend", "host", "--batch", 4, "--config", copy.config())
    assert identified() == {"current"}
    header, python = copy.root / "ecops/tuned/digits.cuh", copy.root / "apps/psi/protocol.py"
    header.write_text('#include "absent.cuh"\n' + (text := header.read_text()))
    assert "psi.p256.tuned was not noted. It does not compile." in copy("identify", "runs").stdout
    header.write_text(text + "constexpr int UNUSED = 1;\n")
    assert {row["status"] for row in copy.json("show", "runs")} == {"outdated"}
    assert identified() == {"current"}
    python.write_text((text := python.read_text()) + "LIMIT = 1\n")
    assert identified() == {"outdated"}
    python.write_text(text)
    assert identified() == {"current"}
    edit(copy.root / "ecops/tuned/points.cuh", "select(negative,", "select(!negative,")
    assert identified() == {"outdated"}
    assert len(machine_code_map.read(copy.folder / "runs" / machine_code_map.NAME)) == 2


@pytest.mark.parametrize(
    ("normal", "first", "second", "same"),
    [
        (python_code_of, 'def f():\n  "Doc."\n  return (1)', "def f(): return 1  # One.", True),
        (python_code_of, "x = {**a, b: c}", "x = {b: a, **c}", False),
        (python_code_of, "f('')", "f()", False),
        (code_and_directives, "a  /* b */\n c // d", "a c", True),
        (code_and_directives, "#define A\nb;", "#define A b;", False),
        (code_and_directives, 'f(\'"\'); g("//", 1);', 'f(\'"\'); g("//", 2);', False),
    ],
)
def test_only_what_a_compiler_ignores_is_left_out_of_a_fingerprint(normal, first, second, same):
    assert (normal(first) == normal(second)) == same
