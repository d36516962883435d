"""Users' files of lines and of sequences."""

import itertools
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
    # Files that were joined have byte-order marks within.
    text = unicodedata.normalize("NFC", text).replace("\ufeff", "")
    return [*filter(None, map(str.strip, text.split("\n")))]


def sequence(path: Path) -> str:
    """Its lines joined. With a FASTA header, it is in upper case and has no spaces or comments."""
    found = lines(path)
    body = [*itertools.dropwhile(lambda line: line.startswith((">", ";")), found)]
    if sum(line.startswith(">") for line in found) > 1 or any(line[0] == ">" for line in body):
        raise EccbenchError(f"{path} has several FASTA sequences. Give a file with one.")
    if len(body) < len(found):
        letters = "".join(line for line in body if not line.startswith(";"))
        if any(map(str.isdigit, letters)):
            raise EccbenchError(f"{path} has digits after its FASTA header. Remove the numbering.")
        found = letters.upper().removesuffix("*").split()
    if not found:
        raise EccbenchError(f"{path} has no sequence in it.")
    return "".join(found)
