"""`eccbench reproduce`: Snakemake's default target, in a folder of the user's choice."""

import subprocess
from pathlib import Path

from filelock import FileLock, Timeout

from eccbench.errors import EccbenchError
from eccbench.files import ROOT, write_text
from eccbench.selfcall import module_command
from eccbench.settings import Settings
from eccbench.workflow.context import WORK, Context


def reproduce(settings: Settings, out: Path, cores: int | None) -> None:
    Context.of(settings)
    out = out.resolve()
    resolved = out / WORK / "settings.json"
    command = module_command(
        "snakemake",
        *("--snakefile", str(ROOT / "Snakefile"), "--directory", str(out)),
        *("--configfile", str(resolved), "--cores", str(cores or "all")),
        *("--workflow-profile", str(ROOT / "profiles" / "default"), "--nolock"),
    )
    # Snakemake's own lock would outlive a run that is killed, and block the next one.
    resolved.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / WORK / "lock", blocking=False):
            write_text(resolved, settings.model_dump_json(indent=1))
            status = subprocess.run(command).returncode
    except Timeout:
        raise EccbenchError(
            f"Another `eccbench reproduce` is writing to {out}. Wait, or choose another --out."
        ) from None
    if status:
        raise EccbenchError(f"The workflow failed. The cause is above, and in {out / WORK}/logs.")
