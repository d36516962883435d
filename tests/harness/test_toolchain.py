"""Which toolkit is installed and used, and nvcc on systems that are newer than it."""

import json
import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest
import yaml
from stand_ins import program
from support import NO_GPU

from eccbench import toolkit
from eccbench.backends import driver
from eccbench.build.cache import cache_folder
from eccbench.files import PACKAGE, ROOT

pytest_plugins = ["stand_ins"]

# What glibc 2.43's <math.h> adds, after its macros are expanded, and under the same condition.
NEWER_MATH_H = """
#include_next <math.h>
#if defined __USE_GNU || defined __STDC_WANT_IEC_60559_FUNCS_EXT__
extern "C" {
extern double cospi (double __x) noexcept (true);
extern double sinpi (double __x) noexcept (true);
extern double rsqrt (double __x) noexcept (true);
extern float cospif (float __x) noexcept (true);
extern float sinpif (float __x) noexcept (true);
extern float rsqrtf (float __x) noexcept (true);
}
#endif
"""
BUILD = """
import json
from eccbench import backends, catalog
from eccbench.build import compile, identity, unit
from eccbench.measure.provenance import provenance
from eccbench.build.plan import plan_of

plan = plan_of(catalog.find("mulmod", "sm2", "gecc"))
source, shape = unit.Unit(plan), plan.default_shape
card = backends.describe("host").model_copy(update={"target": "sm_80"})
print(json.dumps({
    "build": identity.identify(source, "sm_80", [shape]).model_dump(),
    "cubin": compile.build(source, "sm_80", shape).name,
    "flags": provenance(card, {}).compatibility_flags,
}))
"""
TIME = (
    "from eccbench.backends.driver import call, count, cu\n"
    "count(); print(call(cu.cuEventElapsedTime, cu.CUevent(), cu.CUevent()))"
)

# The real one crashes Python's shutdown now and then. This one always does.
RATTLER = """
import atexit, os, types
atexit.register(os.kill, os.getpid(), 9)
Gateway, VirtualPackage = str, types.SimpleNamespace(detect=list)
async def solve(*arguments, **options): pass
async def install(records, prefix, cache, **options):
    (prefix / "bin").mkdir(parents=True)
    {last_step}
"""


class Clone:
    """The Makefile, and a .venv/ of its own that sees the packages of the present one."""

    def __init__(self, cli):
        self.cli, self.venv = cli, cli.folder / ".venv"
        self.cuda12 = self.venv / "share" / "eccbench" / "cuda12"
        for name in ("Makefile", "pyproject.toml", "constraints.txt"):
            shutil.copy(ROOT / name, cli.folder)
        venv.create(self.venv, symlinks=True)
        (packages,) = self.venv.glob("lib/*/site-packages")
        (packages / "outer.pth").write_text("\n".join(site.getsitepackages()))
        for name in ("pip", "eccbench"):
            program(self.venv, name, f'exec {self.venv}/bin/python -m {name} "$@"')
        (self.venv / "installed").touch()

    def run(self, *command, **env):
        """Returns its output. The toolkit and the `make` of whoever runs the tests are hidden."""
        variables = self.cli.environment(**{"CUDA_HOME": "", "MAKEFLAGS": ""} | env)
        done = subprocess.run(
            command, cwd=self.cli.folder, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def python(self, script, **env):
        return self.run(self.venv / "bin" / "python", "-c", script, **env).strip()

    def built(self, **env):
        return json.loads(self.python(BUILD, **env))


@pytest.fixture
def clone(cli):
    return Clone(cli)


@pytest.fixture
def wheels():
    folders = (Path(entry, "nvidia", "cu13") for entry in sys.path)
    found = next((folder for folder in folders if (folder / "bin" / "nvcc").exists()), None)
    return found or pytest.skip("NVIDIA's wheels are not installed")


def gcc_with(folder, arguments, gcc=None):
    """The variables that put such a gcc first. nvcc calls it to read the system's headers."""
    program(folder, "gcc", f'exec {gcc or shutil.which("gcc")} {arguments} "$@"')
    return {"PATH": f"{folder}/bin:{os.environ['PATH']}"}


def assert_adapts(clone, system, flag):
    usual, adapted = clone.built(), clone.built(**system)
    assert flag in adapted["flags"]
    # The fingerprint, the headers and the machine code.
    assert adapted["build"] == usual["build"]
    assert all(adapted["build"]["machine_code"].values())
    assert (adapted["cubin"] == usual["cubin"]) == (adapted["flags"] == usual["flags"])


def test_a_newer_glibc_gives_the_same_machine_code(clone, wheels, tmp_path):
    (tmp_path / "math.h").write_text(NEWER_MATH_H)
    # libstdc++ reaches glibc's header by #include_next, so this folder must come after its own.
    search = subprocess.run(
        ["g++", "-E", "-v", "-xc++", os.devnull], capture_output=True, text=True
    )
    lines = (line.strip() for line in search.stderr.splitlines() if line.startswith(" /"))
    folders = [*(line for line in lines if "c++" in line and " " not in line), tmp_path]
    system = gcc_with(tmp_path, " ".join(f"-isystem {folder}" for folder in folders))
    assert_adapts(clone, system, "-U_GNU_SOURCE")


def test_a_gcc_that_nvcc_refuses_gives_the_same_machine_code(clone, wheels, tmp_path):
    """The stand-in is refused as in CUDA's host_config.h. A test below downloads a real one."""
    (tmp_path / "later.h").write_text(
        "#if defined __CUDACC__ && !defined __NV_NO_HOST_COMPILER_CHECK\n"
        "#error -- unsupported GNU version!\n#endif\n"
    )
    system = gcc_with(tmp_path, f"-include {tmp_path}/later.h")
    assert_adapts(clone, system, "-allow-unsupported-compiler")


def test_the_order_in_which_toolkits_are_found(clone, wheels, tmp_path):
    def found(name, **env):
        script = f"from eccbench import toolkit; print(toolkit.find('{name}'))"
        return Path(clone.python(script, PATH=f"{conda}/bin", CONDA_PREFIX=conda, **env)).parents[1]

    conda, home = program(tmp_path / "conda", "nvcc", ""), program(tmp_path / "home", "nvcc", "")
    program(Path(conda), "ncu", "")
    assert (found("nvcc"), found("ncu")) == (wheels, Path(conda))
    of_rule = yaml.safe_load((PACKAGE / "workflow" / "toolkit.yaml").read_text())["variables"]
    assert found("nvcc", **of_rule) == Path(conda)
    program(clone.cuda12, "nvcc", "")
    assert found("nvcc", **of_rule) == clone.cuda12
    assert found("nvcc", **of_rule, CUDA_HOME=home) == Path(home)


def installs(clone, *arguments, **env):
    """What `setup` would download."""
    script = (
        "import sys; from eccbench.machine import installation\n"
        "from eccbench.cli.main import main\n"
        "installation._install_toolkit = lambda: print('+toolkit')\n"
        "installation._pip_install = lambda requirement: print('+bindings')\n"
        "installation.driver.bindings_major = lambda: 13\n"
        f"sys.argv[1:] = {['setup', *arguments]}; main()"
    )
    return [line[1:] for line in clone.python(script, **env).splitlines() if line[0] == "+"]


BOTH = ["toolkit", "bindings"]


@pytest.mark.parametrize(
    ("machine", "arguments", "expected"),
    [
        ({}, [], []),
        ({"DRIVER_CUDA": "12020"}, [], BOTH),
        ({"DRIVER_CUDA": "12090"}, [], BOTH),
        ({"OLD_CARD": "70"}, [], BOTH),
        ({"OLD_CARD": "70", "CUDA_VISIBLE_DEVICES": "0"}, [], []),
        ({"OLD_CARD": "61"}, [], []),
        (NO_GPU, [], []),
        (NO_GPU, ["--cuda", "12"], BOTH),
    ],
)
def test_setup_follows_the_driver_and_the_cards(clone, cards, machine, arguments, expected):
    assert installs(clone, *arguments, **cards | machine) == expected


def test_setup_keeps_the_toolkit_in_cuda_home(clone, cards, tmp_path):
    variables = cards | {"CUDA_HOME": program(tmp_path, "nvcc", "echo 12.2.0")}
    assert installs(clone, **variables, DRIVER_CUDA="12020") == ["bindings"]
    assert installs(clone, **variables, DRIVER_CUDA="12080") == []


def test_cuda_12_stays_until_13_is_asked_for(clone, cards):
    program(clone.cuda12, "nvcc", "echo 12.9.86")
    assert installs(clone, **cards) == ["bindings"]
    assert clone.cuda12.exists()
    assert installs(clone, "--cuda", "13", **cards) == []
    assert not clone.cuda12.exists()


def set_up_with_installer(clone, last_step):
    """Returns the error's message, if there is one."""
    (packages,) = clone.venv.glob("lib/*/site-packages")
    (packages / "rattler.py").write_text(RATTLER.format(last_step=last_step))
    return clone.python(
        "from eccbench.machine import installation\n"
        "try: installation._install_toolkit()\n"
        "except installation.EccbenchError as error: print(error)"
    )


def test_an_installer_that_crashes_pythons_shutdown_does_no_harm(clone):
    assert set_up_with_installer(clone, "pass") == ""
    assert (clone.cuda12 / "bin").is_dir()


@pytest.mark.parametrize(
    ("last_step", "message"),
    [
        ("raise OSError('no space')", "Installing from conda-forge failed: no space"),
        ("raise MemoryError", "Installing from conda-forge failed: MemoryError()"),
        (
            "os.write(2, b'A warning'); os.kill(os.getpid(), 9)",
            "The installer for conda-forge was stopped by signal 9. A warning",
        ),
    ],
)
def test_an_installation_that_breaks_off_says_why_and_leaves_nothing(clone, last_step, message):
    assert set_up_with_installer(clone, last_step).splitlines()[0] == message
    assert not any(clone.cuda12.parent.iterdir())


def test_make_sets_up_first_and_ignores_a_variable_named_cuda(clone):
    first, second = clone.run("make", "--silent", "--dry-run", "CUDA=12").splitlines()
    assert first.endswith('eccbench setup --cuda "12"')
    assert "eccbench reproduce" in second
    assert "--cuda" not in clone.run("make", "--dry-run", CUDA="/opt/cuda")


@pytest.mark.skipif(
    not os.environ.get("ECCBENCH_TEST_DOWNLOADS"), reason="ECCBENCH_TEST_DOWNLOADS is not set"
)
def test_make_really_installs_cuda_12_and_both_toolkits_take_a_real_newer_gcc(clone, cards):
    """This is one test, so that everything is downloaded once."""
    v100 = cards | {"DRIVER_CUDA": "12020", "OLD_CARD": "70", "CUDA_VISIBLE_DEVICES": "2"}
    assert "nvcc 12.9.86" in clone.run("make", "setup", **v100)
    eccbench = clone.venv / "bin" / "eccbench"
    clone.run(eccbench, "doctor", **v100)
    assert clone.python(TIME, **v100) == "1.0"
    chosen = "--variant=gecc", "--variant=tuned", "--arch=sm_70", "--arch=sm_80"
    rows = json.loads(clone.run(eccbench, "sass", *chosen, "--format=json"))
    assert [row["architecture"] for row in rows] == ["sm_70", "sm_70", "sm_80", "sm_80"]
    assert all(any(name.startswith("IMAD.WIDE") for name in row["opcodes"]) for row in rows)

    gcc = clone.cli.folder / "gcc"
    clone.python(
        "import pathlib; from eccbench.machine.installation import from_conda_forge\n"
        f"top = pathlib.Path({str(gcc)!r})\n"
        "from_conda_forge(['gxx_impl_linux-64=16'], top / 'prefix', top)"
    )
    system = gcc_with(gcc, "", *gcc.glob("prefix/bin/*-gcc"))
    assert_adapts(clone, system, "-allow-unsupported-compiler")
    assert "nvcc 13.0" in clone.run("make", "setup", "CUDA=13")
    assert_adapts(clone, system, "-allow-unsupported-compiler")
    shutil.rmtree(gcc)


def test_the_stand_in_cannot_be_timed_by_bindings_that_are_too_new(cli, cards):
    if driver.bindings_major() < 13:
        pytest.skip("these bindings fit every driver")
    for version, status in (("12020", 1), ("12080", 0)):
        env = cli.environment(**cards, DRIVER_CUDA=version)
        done = subprocess.run([sys.executable, "-c", TIME], env=env, capture_output=True)
        assert done.returncode == status, done.stderr


def test_an_architecture_with_a_letter(cli):
    assert "sm_80a" not in toolkit.architectures()
    chosen = "--variant=tuned-iadd3", "--arch=sm_90", "--arch=sm_90a"
    plain, lettered = cli.json("sass", *chosen)
    assert lettered == plain | {"architecture": "sm_90a"}
    sequence = "sequence", ROOT / "examples" / "wide_and_add.sass", "--arch"
    assert cli(*sequence, "sm_90a").stdout == cli(*sequence, "sm_90").stdout


def test_the_github_actions_run_on_node_24():
    first_on_node_24 = {"checkout": 5, "setup-python": 6, "upload-artifact": 6}
    workflow = yaml.safe_load((ROOT / ".github" / "workflows" / "figures.yml").read_text())
    steps = (step for job in workflow["jobs"].values() for step in job["steps"])
    used = dict(s["uses"].removeprefix("actions/").split("@v") for s in steps if "uses" in s)
    assert used.keys() == first_on_node_24.keys()
    assert all(int(used[name]) >= first for name, first in first_on_node_24.items())


def test_a_home_that_cannot_be_written(brief):
    # Root writes anywhere, but not below a file.
    (home := brief.folder / "home").touch()
    env = NO_GPU | {"HOME": str(home), "XDG_CACHE_HOME": "", "ECCBENCH_CACHE": ""}
    reproduce = "reproduce", "--config", brief.config(operations=["mulmod"], variants=["sos"])
    for command in (reproduce, ("sass", "--variant=sos")):
        (line,) = brief(*command, env=env, status=1).stderr.splitlines()
        assert "Set ECCBENCH_CACHE" in line
    brief(*reproduce, env=env | {"ECCBENCH_CACHE": str(cache_folder())})
    assert (brief.folder / "paper_figs" / "report.html").exists()
