"""The files that tell Snakemake what is done.

A record or a figure is never a rule's output. Snakemake deletes the outputs of a job that fails, or
copies an older version over them, and on a full disk that loses what they held.
"""

import json
from pathlib import Path

from pydantic import BaseModel, ValidationError

from eccbench.files import write_text

# Relative to the output folder.
WORK = ".work"
# Stands where a model of card would, for the batch jobs and the CPU baselines.
CLUSTER, CPU = "cluster", "cpu"
# Of the whole sweep.
COLLECTED = f"{WORK}/collected.done"
RENDERED = f"{WORK}/rendered.done"


class Stamp(BaseModel):
    # Or figures.
    records: list[Path] = []
    # The cause, by benchmark.
    failures: dict[str, str] = {}
    # One of them may be gone next time, as with a timeout.
    transient: bool = False


def path(model: str, name: str, step: str) -> str:
    return f"{WORK}/{model}/{name}.{step}.done"


def read(file: str | Path) -> Stamp:
    return Stamp.model_validate_json(Path(file).read_bytes())


def write(file: str | Path, stamp: Stamp) -> None:
    write_text(Path(file), json.dumps(stamp.model_dump(mode="json"), indent=1))


def drop_orphans() -> None:
    """So that a step runs again if its record was removed, or if its failure was transient."""
    for file in [*Path(WORK).glob("*.done"), *Path(WORK).glob("*/*.done")]:
        try:
            stamp = read(file)
            whole = not stamp.transient and all(record.exists() for record in stamp.records)
        except (ValidationError, FileNotFoundError):
            whole = False
        if not whole:
            file.unlink(missing_ok=True)
