"""Tables of throughput."""

from collections.abc import Iterator, Mapping

import pandas as pd

from eccbench.analysis.data import NAMES, SERIES, Data, notes
from eccbench.analysis.table import Table

_MULTIPLICATIONS = ("fixed-base", "variable-base")
_SIGNATURES = ("sm2-sign", "sm2-verify")
_ENERGY = "nJ each"

Rates = Mapping[tuple[str, str], float]


def _table5_row(
    card: str, batch: object, rates: Rates, baseline: str, note: str
) -> dict[str, object]:
    row: dict[str, object] = {"Card": card, "Rows per SM": batch, "Baseline": baseline}
    row |= {f"{operation} {variant}": rate / 1e6 for (operation, variant), rate in rates.items()}
    for operation in _MULTIPLICATIONS:
        if (operation, "gecc") in rates and (operation, baseline) in rates:
            row[f"{operation} speed-up"] = rates[operation, "gecc"] / rates[operation, baseline]
    return row | {"Notes": note}


def _by_variant(rows: pd.DataFrame, variants: "pd.Series[str]") -> Rates:
    return dict(zip(zip(rows["operation"], variants, strict=True), rows["ops_per_s"], strict=True))


def _table5_rows(data: Data) -> Iterator[dict[str, object]]:
    ours = data.swept[
        data.swept["operation"].isin(_MULTIPLICATIONS) & (data.swept["curve"] == "sm2")
    ]
    for run in data.run_names:
        for batch, rows in ours[ours["run"] == run].groupby("batch_per_sm"):
            yield _table5_row(
                run, batch, _by_variant(rows, rows["variant"]), "jacobian", notes(rows)
            )
    for (card, position), rows in data.published("gecc_table5").groupby(["card", "row"]):
        rates = _by_variant(rows, rows["system"].replace("gECC", "gecc"))
        note = f"row {position}"
        yield _table5_row(f"{card} (published)", "not in our copy", rates, "RapidEC", note)


def table5(data: Data) -> Table:
    frame = pd.DataFrame(_table5_rows(data))
    rates = [
        column
        for operation in _MULTIPLICATIONS
        for column in sorted(
            (name for name in frame.columns if name.startswith(operation)),
            key=lambda name: (name.endswith("speed-up"), name.endswith(" gecc"), name),
        )
    ]
    return Table(
        "gECC Table 5. Point multiplication on SM2 by batch size, in millions a second. The "
        "speed-up is gecc over the baseline. jacobian is RapidEC's algorithm on gECC's field (the "
        "paper's RapidEC+OM), so it is a stronger baseline than the published RapidEC.",
        frame[["Card", "Rows per SM", *rates, "Baseline", "Notes"]],
        dict.fromkeys(rates, 2),
    )


def table4(data: Data) -> Table:
    ours = data.peaks[data.peaks["operation"].isin(_SIGNATURES)]
    peers = data.peers[data.peers["operation"].isin(_SIGNATURES)]
    groups: list[tuple[object, object, pd.DataFrame, str]] = [
        *((run, name, rows, notes(rows)) for (run, name), rows in ours.groupby(["run", "variant"])),
        *(
            (f"{card} (second-hand)", f"{system} {commit}", rows, "its own code, not checked here")
            for (card, system, commit), rows in peers.groupby(["card", "system", "commit"])
        ),
        *(
            (f"{card} (published)", system, rows, "")
            for (card, system), rows in data.published("gecc_table4").groupby(["card", "system"])
        ),
    ]
    table = [
        [card, system, *(rows.set_index("operation")["ops_per_s"] / 1e6).reindex(_SIGNATURES), note]
        for card, system, rows, note in groups
    ]
    return Table(
        "gECC Table 4. SM2 signatures made and verified, in millions a second, at the best batch "
        "size." + " No run here has measured them." * ours.empty,
        pd.DataFrame(table, columns=["Card", "System", *_SIGNATURES, "Notes"]),
        dict.fromkeys(_SIGNATURES, 2),
    )


def peak_rates(data: Data) -> Table:
    """The best batch size of everything that was measured, and a row for everything that failed."""
    peaks, joules = data.peaks, data.joules
    rates = {
        "M/s": "ops_per_s",
        "Low": "ops_per_s_low",
        "High": "ops_per_s_high",
        "With transfers": "end_to_end_ops_per_s",
    }
    frame = pd.DataFrame(
        {
            **{title: peaks[column] for title, column in NAMES.items()},
            **{title: peaks[column] / 1e6 for title, column in rates.items()},
            _ENERGY: [1e9 * joules.get(key, float("nan")) for key in peaks.set_index(SERIES).index],
            "Batch": peaks["batch"],
            "Shape": peaks["shape"],
            "Registers": peaks["registers"],
            "Bytes per row": peaks["bytes_per_row"],
            "SM MHz": peaks["sm_clock_mhz"],
            "Reduced": peaks["fully_reduced"].map({True: "fully", False: "weakly"}),
            "Notes": [notes(peaks.loc[[index]]) for index in peaks.index],
        }
    )
    failed = data.measurements[data.measurements["error"].notna()][[*NAMES.values()]]
    failures = failed.drop_duplicates().set_axis([*NAMES], axis="columns").assign(Notes="failed")
    return Table(
        "Each benchmark at its best batch size, in millions of operations a second: the median, "
        "its 95% interval, and the rate from host memory to host memory. Energy is the whole "
        "card's, at the batch size that was profiled.",
        pd.concat([frame, failures]),
        dict.fromkeys([*rates, _ENERGY], 2),
    )
