"""The folder of compiled files. Each has a checksum beside it, and is made again if that is off."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from eccbench.files import replacing, write_text


def cache_folder() -> Path:
    return Path(os.environ.get("ECCBENCH_CACHE") or user_cache_path("eccbench")).resolve()


def _checksum(path: Path) -> str:
    status = path.stat()
    return _checksum_once(path, (status.st_ino, status.st_size, status.st_ctime_ns))


@cache
def _checksum_once(path: Path, _version: tuple[int, ...]) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


def lookup(name: str) -> Path | None:
    """The entry, if it is there and whole."""
    path = cache_folder() / name
    try:
        return path if _beside(path).read_bytes() == _checksum(path).encode() else None
    except FileNotFoundError:
        return None


def store(name: str, content: bytes) -> Path:
    path = cache_folder() / name
    with replacing(path) as temporary:
        temporary.write_bytes(content)
        if path.suffix == ".exe":
            temporary.chmod(0o755)
    write_text(_beside(path), hashlib.sha256(content).hexdigest())
    return path


def cached(name: str, make: Callable[[], bytes]) -> Path:
    """Of the processes that miss an entry at the same time, one makes it."""
    if found := lookup(name):
        return found
    cache_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(cache_folder() / f"{name}.lock"):
        return lookup(name) or store(name, make())
