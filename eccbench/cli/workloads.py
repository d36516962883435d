"""The applications as benchmarks, for `eccbench run` and for the workflow."""

import sys
from collections.abc import Iterable
from pathlib import Path

from eccbench.analysis import workload_runs
from eccbench.analysis.runs import Source
from eccbench.cli.output import print_rows
from eccbench.records import Device
from eccbench.settings import Settings
from eccbench.workflow.stamps import Stamp
from eccbench.workloads import Workload

_COLUMNS = ("gpu", "operation", "variant", "batch", "verified", "ops_per_s")


def run_and_print(chosen: Iterable[Workload], device: Device, settings: Settings) -> Stamp:
    # No other command should pay for loading the applications.
    from eccbench.measure.workload import record

    done, source = Stamp(), Source(settings.results, Path(settings.results))
    for workload in chosen:
        print(f"Compiling and measuring {workload.name}", file=sys.stderr)
        path, own = record(workload, device, settings)
        rows = [*workload_runs.flatten(source, path, own)]
        more = (
            ("connections", "median_latency", "latency_99")
            if rows[0]["connections"]
            else ("seconds",)
        )
        print_rows(rows, [*_COLUMNS, *more])
        done.records.append(path)
        done.failures |= {own.name: own.error} if own.error else {}
    return done
