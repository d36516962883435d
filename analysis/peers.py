"""The rates of other projects' own benchmarks, whose output this suite did not check."""

import pandas as pd

from eccbench.analysis.data.frames import Data


def best(data: Data, *by: str) -> pd.DataFrame:
    """Each project's best rate on an H100, for each operation and curve and any further columns."""
    rows = data.peers.sort_values("ops_per_s", ascending=False)
    return rows[rows["card"] == "H100"].drop_duplicates(["system", "operation", "curve", *by])


def caveats(rows: pd.DataFrame) -> str:
    """The sentences of a caption about these rows."""
    said = ["The authors' benchmarks ran outside this suite, which did not check their output."]
    if "gECC" in {*rows["system"]}:
        said.append(
            "gECC's fixed-base kernel loads a point for each input and bit, where its paper reads "
            "one table of G."
        )
    if "RapidEC" in {*rows["system"]}:
        said.append(
            "RapidEC ran at the fastest setting that we tried: the paper's four lanes, 256-bit "
            "integers, and one repeated input."
        )
    if "sppark" in {*rows["system"]}:
        said.append("sppark's field arithmetic ran in a loop of ours, which checked a few results.")
    return " ".join(said)
