"""Users' files of lines and of sequences."""

import unicodedata
from pathlib import Path

from eccbench.errors import EccbenchError


def lines(path: Path) -> list[str]:
    """In Unicode's composed form, without blank lines and the spaces around each line."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise EccbenchError(f"{path} is not in UTF-8. Save it as that.") from None
    if "\0" in text:
        raise EccbenchError(f"{path} has null bytes, as UTF-16 does. Save it as UTF-8.")
    return [*filter(None, map(str.strip, unicodedata.normalize("NFC", text).split("\n")))]


def sequence(path: Path) -> str:
    """Its lines joined. With a FASTA header, it is in upper case and has no spaces or comments."""
    found = lines(path)
    if found and found[0].startswith((">", ";")):
        if sum(line.startswith(">") for line in found) > 1:
            raise EccbenchError(f"{path} has several FASTA sequences. Give a file with one.")
        letters = "".join(line for line in found if not line.startswith((">", ";")))
        found = letters.upper().removesuffix("*").split()
    if not found:
        raise EccbenchError(f"{path} has no sequence in it.")
    return "".join(found)
