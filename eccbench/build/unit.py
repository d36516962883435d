"""The translation unit of a plan: its types, and a kernel around each templated function."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from eccbench.build import chains
from eccbench.build.compilation import Compilation
from eccbench.build.plan import Launch, Plan
from eccbench.curves import CURVES, MODULI, limb_count
from eccbench.files import PACKAGE, ROOT
from eccbench.limbs import to_column

HOST = "host"
MAIN, HOST_CUDA = "unit.cu", "host_cuda.hpp"
# These flags decide which machine code nvcc makes.
NVCC_FLAGS = ("-std=c++17", "-O3")

# Signatures and key agreement also need the field modulo the group's order, and the curve's b.
_ORDER = """
#include "mulmod_variants/sos/sos.cuh"
__constant__ ecc::ModulusConstants<{limbs}> ORDER;
__constant__ Plain CURVE_B;
struct Order {{
  static constexpr int LIMBS = {limbs};
  static ECC_FN const auto& constants() {{ return ORDER; }}
}};
"""
_SCALAR_MEMBERS = """\
  using Scalar = ecc::Sos<Order>;
  static ECC_FN const Plain& b() { return CURVE_B; }
"""
_GENERAL_A = '#include "ecops/affine.cuh"\n__constant__ Plain A_OVER_3;'
_GENERAL_A_MEMBER = "  static ECC_FN const Plain& a_over_3() { return A_OVER_3; }\n"


@dataclass(frozen=True)
class Unit:
    """A plan's translation unit. It reads its files once, so make a new one after they change."""

    plan: Plan

    @cached_property
    def generated(self) -> dict[str, str]:
        limbs = limb_count(self.plan.curve)
        return {MAIN: _main(self.plan), "generated/chains.cuh": chains.header(limbs)}

    @property
    def include_paths(self) -> list[Path]:
        return [ROOT, *map(Path, (*self.plan.field.include_paths, *self.plan.include_paths))]

    def files(self, target: str) -> dict[str, str]:
        """Returns the texts, by file name, that are written out for the compiler."""
        if target != HOST:
            return self.generated
        return {**self.generated, HOST_CUDA: (PACKAGE / "backends" / HOST_CUDA).read_text("utf-8")}

    @cached_property
    def _compilations(self) -> dict[tuple[str, ...], Compilation]:
        return {}

    def compilation(self, program: str, flags: tuple[str, ...], target: str) -> Compilation:
        """Returns one object for each set of flags, so that the compiler lists its headers once."""
        new = Compilation(program, flags, self.files(target), tuple(self.include_paths))
        return self._compilations.setdefault(flags, new)

    @cached_property
    def cpu_files(self) -> dict[str, str]:
        paths = map(Path, self.plan.cpu.sources if self.plan.cpu else ())
        return {path.name: path.read_text(encoding="utf-8-sig", errors="replace") for path in paths}


def _types(plan: Plan) -> str:
    limbs = limb_count(plan.curve)
    known = ""
    if not plan.field.general:
        p = MODULI[plan.curve]
        for name, value in {"known": p, "known_r": (1 << 32 * limbs) % p}.items():
            words = ", ".join(f"{word:#x}u" for word in to_column([value], limbs)[0])
            known += f"  static ECC_FN Plain {name}() {{ return {{{{{words}}}}}; }}\n"
    arguments = "".join(f", {str(argument).lower()}" for argument in plan.field.arguments)
    text = f"""
using ecc::u32;
using Plain = ecc::Words<{limbs}>;
__constant__ ecc::ModulusConstants<{limbs}> MODULUS;
struct Modulus {{
  static constexpr int LIMBS = {limbs};
  static ECC_FN const auto& constants() {{ return MODULUS; }}
{known}}};
using Field = {plan.field.type}<Modulus{arguments}>;
"""
    if plan.on_points:
        curve = CURVES[plan.curve]
        text += _ORDER.format(limbs=limbs) * plan.on_scalars
        text += _GENERAL_A * curve.has_general_a
        a = "ecc::GENERAL_A" if curve.has_general_a else curve.a
        members = _SCALAR_MEMBERS * plan.on_scalars + _GENERAL_A_MEMBER * curve.has_general_a
        text += f"""
__constant__ Plain GENERATOR[2];
struct Curve {{
  using Field = ::Field;
  static constexpr int A = {a}, ORDER_BITS = {curve.n.bit_length()};
  static ECC_FN const Plain& generator(int coordinate) {{ return GENERATOR[coordinate]; }}
{members}}};
"""
    return text


def _kernel(launch: Launch, over: str) -> str:
    over = ", ".join([over, *launch.arguments])
    types = dict.fromkeys(launch.scalars, "u32")
    types |= {buffer.name: f"{buffer.type}*" for buffer in launch.buffers}
    parameters = ", ".join(f"{type_} {name}" for name, type_ in types.items())
    unpacked = ", ".join(f"({type_})arguments[{i}]" for i, type_ in enumerate(types.values()))
    threads, blocks = launch.shape or ("ECC_MAX_THREADS", "ECC_MIN_BLOCKS")
    return f"""
#ifdef __CUDACC__
extern "C" __global__ void __launch_bounds__({threads}, {blocks})
{launch.kernel}({parameters}) {{ {launch.function}<{over}>({", ".join(types)}); }}
#else
extern "C" void {launch.kernel}(const ecc::u64* arguments) {{
  {launch.function}<{over}>({unpacked});
}}
#endif
"""


def _main(plan: Plan) -> str:
    headers = ("mulmod_variants/modulus.cuh", plan.field.header, plan.header)
    over = "Curve" if plan.on_points else "Field"
    macros = {
        "ECC_LANES": plan.lanes,
        "ECC_BLOCK_WIDE": int(plan.block_wide),
        "ECC_WHOLE_WARPS": int(plan.field.whole_warps),
    }
    return "".join(
        [
            *(
                f"#define {name} {value}\n"
                for name, value in {**macros, **plan.derived.macros}.items()
            ),
            *(f'#include "{header}"\n' for header in headers),
            _types(plan),
            *(_kernel(launch, over) for launch in plan.setup + plan.launches),
        ]
    )
