"""What each workload is made of, so that a record can be found outdated."""

from functools import cache

from eccbench.apps import credentials, handshake, hashing, ledger, psi, transfer
from eccbench.apps.circuits import CIRCUITS
from eccbench.apps.kernels import FOLDER, plan_named
from eccbench.apps.server import library
from eccbench.build.texts import code_of, digest
from eccbench.build.unit import Unit
from eccbench.plan import Plan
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
    return [*python, *map(code_of, compiled.values())]


@cache
def fingerprint(workload: Workload) -> str:
    return digest([*_texts(workload), *(Unit(plan).fingerprint for plan in plans(workload))])
