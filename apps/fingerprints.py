"""What each workload is made of, so that a record can be found outdated."""

from collections.abc import Sequence

from eccbench.apps import credentials, handshake, hashing, ledger, psi, transfer
from eccbench.apps.circuits import CIRCUITS
from eccbench.apps.kernels import FOLDER, plan_named
from eccbench.apps.server import library
from eccbench.build import identity
from eccbench.build.compile import compiler
from eccbench.build.headers import Environment, environment
from eccbench.build.texts import code_of, digest, python_code_of
from eccbench.build.unit import Unit
from eccbench.plan import Plan
from eccbench.records import Build
from eccbench.workloads import Workload


def plans(workload: Workload) -> list[Plan]:
    match workload.operation:
        case "psi":
            return [hashing.plan("p256"), *map(plan_named, (psi.BLINDING, psi.AGREEMENT))]
        case "handshake":
            return [
                hashing.plan("bn254"),
                *map(plan_named, (credentials.ISSUING, handshake.PAIRING)),
            ]
        case "ledger":
            on_gpu = workload.variant != ledger.ON_CPU
            return [plan_named(ledger.verification(workload.variant))] if on_gpu else []
        case "server-sign" | "server-verify":
            return library.plans()
    return [CIRCUITS[workload.operation].plan, *map(plan_named, transfer.BENCHMARKS)]


_MODULES = {
    **dict.fromkeys(
        ["server-sign", "server-verify"], "server/serving server/load server/benchmark kernels"
    ),
    **dict.fromkeys(CIRCUITS, "garbled wavefront circuits transfer channel kernels benchmarks"),
    "psi": "psi hashing texts channel kernels benchmarks",
    "handshake": "handshake credentials hashing channel kernels benchmarks",
    "ledger": "ledger kernels benchmarks",
}


def _texts(workload: Workload) -> list[str]:
    name = workload.operation
    python = ((FOLDER / f"{module}.py").read_text("utf-8") for module in _MODULES[name].split())
    compiled = (
        library.sources() if "server" in name else ledger.sources() if name == "ledger" else {}
    )
    return [*map(python_code_of, python), *map(code_of, compiled.values())]


def fingerprint(
    workload: Workload, target: str, names: Sequence[str], variables: Environment
) -> str:
    """`names` are those of the headers that its kernels read."""
    kernels = (identity.fingerprint(Unit(own), target, names, variables) for own in plans(workload))
    return digest([*_texts(workload), *kernels])


def present(workload: Workload, target: str) -> Build:
    """It asks the compiler for the headers."""
    read = (
        identity.headers_read(Unit(own), target, [own.default_shape]) for own in plans(workload)
    )
    names, variables = sorted(set().union(*read)), environment(compiler(target))
    return Build(fingerprint=fingerprint(workload, target, names, variables), headers=names)
