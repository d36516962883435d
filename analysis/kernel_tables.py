"""Tables of what is inside the kernels: their instructions, and the hardware's counters."""

import re
from collections.abc import Mapping

import pandas as pd

from eccbench.analysis.data import Data
from eccbench.analysis.table import Table

_BUSY = ".avg.pct_of_peak_sustained_elapsed"
# A column shows the first of its metrics that the card has.
_PIPES = {
    "Multiplier": (f"sm__pipe_fmaheavy_cycles_active{_BUSY}", f"sm__pipe_fma_cycles_active{_BUSY}"),
    "ALU": (f"sm__pipe_alu_cycles_active{_BUSY}",),
    "FP64": (f"sm__pipe_fp64_cycles_active{_BUSY}",),
    "Load/store": (f"sm__inst_executed_pipe_lsu{_BUSY}",),
    "Issue": (f"sm__issue_active{_BUSY}",),
    "DRAM": (f"dram__throughput{_BUSY}",),
    "L2 hits": ("lts__t_sector_hit_rate.pct",),
    "Occupancy": ("sm__warps_active.avg.pct_of_peak_sustained_active",),
}
_STALL = re.compile(r"smsp__average_warps_issue_stalled_(\w+)_per_issue_active\.ratio")
_STALLS_SHOWN = ("First stall", "Second stall", "Third stall")

# An instruction counts under the first pattern that its opcode matches.
_OPCODES = {
    "Wide multiplies": r"IMAD\.(WIDE|HI)",
    "Other IMAD": r"IMAD",
    "Additions": r"IADD|VIADD",
    "Selects": r"SEL",
    "Other": r"",
}


def main_stalls(metrics: Mapping[str, float]) -> list[str]:
    """Reasons by their share of a warp's cycles. "selected" is the cycle in which it issues."""
    cycles = {m[1]: value for name, value in metrics.items() if (m := _STALL.fullmatch(name))}
    total = sum(cycles.values())
    ranked = sorted(cycles.keys() - {"selected"}, key=lambda reason: (-cycles[reason], reason))
    return [f"{r.replace('_', ' ')} {cycles[r] / total:.0%}" for r in ranked if cycles[r] > 0]


def pipes_and_stalls(data: Data) -> Table:
    names = {"Card": "run", "Operation": "operation", "Curve": "curve", "Variant": "variant"}
    names |= {"Batch": "batch", "Shape": "shape"}
    rows = []
    for profile in data.profiles.to_dict("records"):
        metrics = profile["metrics"]
        row = {title: profile[column] for title, column in names.items()}
        for title, candidates in _PIPES.items():
            row[title] = next((metrics[name] for name in candidates if name in metrics), None)
        row |= zip(_STALLS_SHOWN, main_stalls(metrics), strict=False)
        remarks = [profile["error"], profile["outdated"] and "outdated"]
        rows.append(row | {"Notes": " ".join(r for r in remarks if isinstance(r, str))})
    return Table(
        "Pipe utilisation in percent of the peak, and the main reasons why a warp waits in percent "
        "of its cycles, from Nsight Compute. A dash is a counter that was not collected.",
        pd.DataFrame(rows, columns=[*names, *_PIPES, *_STALLS_SHOWN, "Notes"]),
        dict.fromkeys(_PIPES, 1),
    )


def group_opcodes(opcodes: Mapping[str, int]) -> dict[str, int]:
    counts = dict.fromkeys(_OPCODES, 0)
    for opcode, count in opcodes.items():
        counts[next(title for title, pattern in _OPCODES.items() if re.match(pattern, opcode))] += (
            count
        )
    return counts


def instruction_counts(data: Data) -> Table:
    header = ["Operation", "Curve", "Variant", "Target", "Compiler"]
    rows = []
    for entry in data.code:
        names = (entry.operation, entry.curve, entry.variant, entry.architecture, entry.compiler)
        row: dict[str, object] = dict(zip(header, names, strict=True))
        if entry.code and (loop := entry.code.loop_opcodes):
            row |= {"Total": sum(loop.values()), **group_opcodes(loop)}
            row |= {"Registers": entry.code.registers, "Stack bytes": entry.code.stack_bytes}
        rows.append(row)
    return Table(
        "SASS instructions in the loop of the dependent chain: one operation, and the loop's own "
        "counter and branch. Built from the present sources; a row of dashes does not compile.",
        pd.DataFrame(rows, columns=[*header, "Total", *_OPCODES, "Registers", "Stack bytes"]),
    )
