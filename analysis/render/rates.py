"""The numbers behind a figure of throughput, for readers who draw their own."""

import pandas as pd

from eccbench.analysis.data.frames import NAMES, Data
from eccbench.analysis.render.table import Table

RATES = ("ops_per_s", "ops_per_s_low", "ops_per_s_high")
_RATES = dict(zip(("Throughput (op/s)", "Low", "High"), RATES, strict=True))


def rate_table(data: Data, rows: pd.DataFrame, with_peers: bool = True, /, **more: str) -> Table:
    """The rows, and the authors' benchmarks for the same jobs. `more` adds columns."""
    columns = NAMES | {"Batch size": "batch", "Batch size per SM": "batch_per_sm"} | _RATES | more
    same_curve = data.peers["curve"].str.removesuffix("-n").isin(rows["curve"])
    peers = data.peers[data.peers["operation"].isin(rows["operation"]) & same_curve & with_peers]
    peers = peers.assign(
        run=peers["card"] + " (authors' benchmark, unchecked)",
        variant=peers["system"] + ", " + peers["version"],
    )
    both = pd.concat([rows, peers]).reindex(columns=[*columns.values()])
    return Table("Medians, with their 95% intervals.", both.set_axis([*columns], axis="columns"))
