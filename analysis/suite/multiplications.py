"""Every multiplication's throughput and latency, against the limit of the integer multiplier."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from eccbench.analysis.data.frames import NAMES, SERIES, notes
from eccbench.analysis.declaration import Data, Kernels, Records, Table, TableOutput
from eccbench.analysis.suite.tensor_cores import TENSOR_CORES
from eccbench.curves import MODULI, limb_count
from eccbench.operations import FIELD_MULTIPLICATIONS

_KERNELS = Kernels(FIELD_MULTIPLICATIONS)
_LANES_PER_SM = 4 * 32


def _limit(data: Data, row: Mapping[Any, Any]) -> tuple[int | None, float | None]:
    """The multiplies of the textbook algorithm, and the operations per second that they allow."""
    lab = data.lab_of(row)
    slow, fast = (lab and lab.interval(name) for name in ("IMAD.WIDE.X", "IMAD"))
    if not slow or not fast or row["curve"] not in MODULI:
        return None, None
    n = limb_count(row["curve"])
    wide = n * n if row["operation"] == "mulmod" else n * (n + 1) // 2
    narrow = 0
    if row["parameters"].get("reduction") == TENSOR_CORES:
        wide += n + 1
    elif row["general"]:
        wide, narrow = wide + n * n, n
    hertz = 1e6 * (row["sm_clock_mhz"] or float("nan"))
    lanes = row["multiprocessors"] * _LANES_PER_SM
    return wide + narrow, lanes * hertz / (slow * wide + fast * narrow)


def numbers(data: Data) -> Table:
    peaks = _KERNELS.rows(data, data.peaks)
    alone = data.alone.set_index(SERIES)["ops_per_s"].to_dict()
    rows = []
    for _, job in peaks.groupby(["run", "operation", "curve"], sort=False):
        for peak in job.sort_values("ops_per_s", ascending=False).to_dict("records"):
            multiplies, limit = _limit(data, peak)
            single = alone.get(tuple(peak[column] for column in SERIES))
            rate, names = peak["ops_per_s"], [peak[column] for column in SERIES]
            speed = [rate / 1e9, single and 1e9 / single, limit and 100 * rate / limit]
            reduced = "fully" if peak["fully_reduced"] else "weakly"
            rows.append([*names, *speed, multiplies, peak["lanes"], reduced, notes([peak])])
    figures = ["Throughput (Gop/s)", "Latency (ns)", "Share of limit (%)"]
    return Table(
        "Every multiplication's throughput and latency. "
        "Latency is that of one step of a single chain. The limit is "
        "the rate at which the integer multiplier, at the intervals of Table 2, can do the "
        "textbook's multiplies: those of the product for a variant made for one prime, and of the "
        "reduction too for a general one. On the tensor cores, a reduction has one more multiply "
        "than the prime has limbs.",
        pd.DataFrame(rows, columns=[*NAMES, *figures, "Multiplies", "Lanes", "Reduced", "Notes"]),
        dict.fromkeys(figures, 1),
    )


OUTPUTS = [TableOutput("multiplications", None, [_KERNELS, Records("lab", ["intervals"])], numbers)]
