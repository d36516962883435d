"""Files that hold a secret: tokens, private keys, and a group's credentials."""

import os
import stat
from pathlib import Path

from eccbench.apps import texts
from eccbench.errors import EccbenchError
from eccbench.user_files import KIB, MIB, BadFileError

LEAST_TOKEN, MOST_TOKEN = 16, 1024


def write(path: Path, text: str) -> None:
    """Makes a file that only its owner can read. It replaces none, and leaves none if it fails."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as stream:
            stream.write(f"{text}\n")
            stream.flush()
            # A network file system may report a full disk only now.
            os.fsync(descriptor)
    except BaseException as error:
        path.unlink()
        if isinstance(error, OSError):
            error.filename = str(path)
        raise


def read_token(path: Path) -> str:
    found = texts.lines(path, 64 * KIB)
    if not (len(found) == 1 and LEAST_TOKEN <= len(found[0].encode()) <= MOST_TOKEN):
        raise EccbenchError(f"{path} must be one line of {LEAST_TOKEN} to {MOST_TOKEN} bytes.")
    return found[0]


def read_pem(path: Path) -> str:
    """The text of a key's file, in the form that OpenSSL reads."""
    try:
        lines = texts.lines(path, MIB)
    except BadFileError as error:
        raise BadFileError(f"{error} A key must be in PEM, and not in DER.") from None
    return "".join(f"{line}\n" for line in lines)


def is_public(path: Path) -> bool:
    """Whether its mode, and that of every folder above it, lets every user read it."""
    path = path.resolve()
    return (
        path.is_file()
        and bool(path.stat().st_mode & stat.S_IROTH)
        and all(folder.stat().st_mode & stat.S_IXOTH for folder in path.parents)
    )
