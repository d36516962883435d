"""A program that installs packages from conda-forge. Its arguments are PREFIX CACHE PACKAGE...

It has a process of its own, because Python cannot shut down safely once rattler has run. A thread
of rattler's may still be handing over its result, and then the process crashes.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def _install(prefix: Path, cache: Path, packages: list[str]) -> None:
    system, gateway = rattler.VirtualPackage.detect(), rattler.Gateway(cache / "index")
    records = await rattler.solve(["conda-forge"], packages, gateway, virtual_packages=system)
    await rattler.install(records, prefix, cache / "packages", show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(_install(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    # rattler's exceptions have no common base class.
    except Exception as error:
        print(str(error) or repr(error), file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)
