"""Chooses, opens and reserves the machine that runs the kernels."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from eccbench.backends import cuda, driver, host
from eccbench.backends.base import Backend
from eccbench.records import BackendName, Device


def describe(name: BackendName) -> Device:
    return driver.describe() if name == "cuda" else host.describe()


def gpu_if_any() -> Device | None:
    try:
        return driver.describe()
    except driver.NoGpuError:
        return None


def open_backend(name: BackendName) -> Backend:
    return cuda.CudaBackend() if name == "cuda" else host.HostBackend()


@contextmanager
def exclusive(name: BackendName) -> Iterator[None]:
    """Keeps every other eccbench process of this machine off the GPU meanwhile."""
    if name == "host":
        yield
        return
    lock = FileLock(Path(tempfile.gettempdir(), f"eccbench-{driver.gpu_uuid()}.lock"), mode=0o666)
    try:
        lock.acquire(timeout=2)
    except Timeout:
        print("Waiting for another eccbench process to leave the GPU.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
