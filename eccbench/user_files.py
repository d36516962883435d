"""Reads the files that users bring, within the limits that docs/commands.md states."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO, TextIOWrapper
from pathlib import Path

from eccbench.errors import EccbenchError

KIB, MIB = 1 << 10, 1 << 20
# Every parser reads at least so many levels before Python's stack stops it.
MAX_NESTING = 100

NOT_UTF8 = "is not UTF-8 text. If it is in UTF-16, Latin-1 or another encoding, save it as UTF-8"


class BadFileError(EccbenchError):
    """A file is too large, too deeply nested, or not text. The message begins with its name."""


def read_bytes(path: Path, limit: int) -> bytes:
    """Reads no further than `limit` bytes, so that a pipe with no end is refused too."""
    with path.open("rb") as stream:
        if path.stat().st_size <= limit and len(data := stream.read(limit + 1)) <= limit:
            return data
    size = f"{limit // MIB:,} MiB" if limit % MIB == 0 else f"{limit:,} bytes"
    raise BadFileError(f"{path} is larger than {size}, the limit for this kind of file.")


def read_text(path: Path, limit: int) -> str:
    """The text of a UTF-8 file, without a byte order mark, and with every line ending as \\n."""
    try:
        text = TextIOWrapper(BytesIO(read_bytes(path, limit)), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise BadFileError(f"{path} {NOT_UTF8}.") from None
    # UTF-16 without a byte order mark decodes, with a NUL beside each letter.
    if "\0" in text:
        raise BadFileError(f"{path} {NOT_UTF8}.")
    return text


@contextmanager
def limited_nesting(path: Path) -> Iterator[None]:
    """Turns the stack overflow of a parser that reads `path` into a short message."""
    try:
        yield
    except RecursionError:
        raise BadFileError(f"{path} is nested more than {MAX_NESTING} levels deep.") from None


def expand_home(name: str | Path) -> Path:
    """The path, with a leading ~ or ~user replaced as a shell replaces it."""
    try:
        return Path(name).expanduser()
    except RuntimeError:
        user = Path(name).parts[0]
        raise EccbenchError(f"{name} begins with {user}, which is no known home folder.") from None
