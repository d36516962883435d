"""The applications between two processes: set intersection, the handshake and garbled circuits."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from pydantic import TypeAdapter, ValidationError

from eccbench.apps import credential_files, credentials, garbled, handshake, psi, sequences
from eccbench.apps.access import sockets
from eccbench.apps.channel import Channel
from eccbench.apps.circuits import CIRCUITS
from eccbench.apps.kernels import Kernels
from eccbench.cli.options import BackendOption, FormatOption, usable_backend
from eccbench.cli.output import Format, print_rows
from eccbench.cli.tokens import TokenFile, announce, token_to_connect, token_to_listen
from eccbench.errors import EccbenchError, UsageError

app = typer.Typer()

# How long the other side may take to start, and then to answer.
_PATIENCE_SECONDS = 15

File = Annotated[Path, typer.Argument(exists=True, dir_okay=False)]
Listen = Annotated[str | None, typer.Option(metavar="[HOST:]PORT", help="Wait for the other side.")]
Connect = Annotated[str | None, typer.Option(metavar="[HOST:]PORT", help="Go to the other side.")]


class Tables(StrEnum):
    socket = "socket"
    card = "card"


def _channel(
    listen: str | None, connect: str | None, token_file: Path | None, secret: Path | None = None
) -> Channel:
    if listen and not connect:
        token = token_to_listen(token_file)
        with sockets.listening(sockets.allowed_address(listen, token), token) as listener:
            announce(listener.address, [token_file, secret])
            return Channel(sockets.accept(listener))
    if connect and not listen:
        token = token_to_connect(token_file)
        return Channel(sockets.connect(connect, token, _PATIENCE_SECONDS, _PATIENCE_SECONDS))
    raise UsageError("Give --listen on one side, and --connect on the other.")


@app.command("psi")
def psi_(
    file: File,
    listen: Listen = None,
    connect: Connect = None,
    token_file: TokenFile = None,
    backend: BackendOption = None,
) -> None:
    """Intersect two files of lines. The side that connects prints the lines that both have."""
    items, kernels = psi.read_set(file), Kernels(usable_backend(backend))
    with _channel(listen, connect, token_file) as channel:
        if listen:
            print(
                f"The other side has {psi.answer(channel, kernels, items):,} items.",
                file=sys.stderr,
            )
        else:
            sys.stdout.writelines(f"{item}\n" for item in psi.ask(channel, kernels, items))


@app.command()
def enrol(
    group: Annotated[
        Path, typer.Argument(dir_okay=False, help="Its secret. Made if it is absent.")
    ],
    out: Annotated[Path, typer.Argument(dir_okay=False, help="A new file for the credentials.")],
    pseudonyms: list[str],
    responder: Annotated[
        bool, typer.Option("--responder", help="For the side that listens.")
    ] = False,
    backend: BackendOption = None,
) -> None:
    """Issue a group's credentials for the handshake."""
    for name in pseudonyms:
        try:
            TypeAdapter(credentials.Pseudonym).validate_python(name)
        except ValidationError:
            raise UsageError(f"{name!r} is no pseudonym: one is 1 to 64 printable bytes.") from None
    if responder and len(pseudonyms) > 1:
        raise UsageError("A responder has one pseudonym.")
    if out.exists() or out.resolve() == group.resolve():
        raise EccbenchError(
            f"{out} exists, or is the group's. Name a new file for the credentials."
        )
    is_new = not group.exists()
    own = credentials.Group.new() if is_new else credential_files.read(credentials.Group, group)
    if responder:
        credential_files.write(credentials.for_responder(own, *pseudonyms), out)
    else:
        kernels = Kernels(usable_backend(backend))
        credential_files.write(credentials.for_members(kernels, own, pseudonyms), out)
    # A group comes last, so that it is never removed once another command can have read it.
    if is_new:
        try:
            credential_files.write(own, group)
        except BaseException:
            out.unlink()
            raise
        print(f"{group} now holds a new group's secret.", file=sys.stderr)


@app.command("handshake")
def handshake_(
    file: File,
    listen: Listen = None,
    connect: Connect = None,
    token_file: TokenFile = None,
    backend: BackendOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Find out who is of the same group. A responder's file listens, and members' connects."""
    kernels = Kernels(usable_backend(backend))
    if listen:
        me = credential_files.read(credentials.Responder, file)
        with _channel(listen, connect, token_file, file) as channel:
            seen = handshake.respond(channel, kernels, me)
    else:
        members = credential_files.read(credentials.Members, file)
        with _channel(listen, connect, token_file) as channel:
            seen = [*zip(members.points, handshake.start(channel, kernels, members), strict=True)]
    columns = ("pseudonym", "same_group", "session_key")
    shown = (
        ("".join(filter(str.isprintable, name)), bool(key), key and key.hex()) for name, key in seen
    )
    print_rows([dict(zip(columns, row, strict=True)) for row in shown], columns, form)


@app.command("edit-distance", help="The edit distance between two sequences, by a garbled circuit.")
@app.command("smith-waterman", help="The best local alignment of two proteins, likewise.")
def garble(
    context: typer.Context,
    file: File,
    listen: Listen = None,
    connect: Connect = None,
    token_file: TokenFile = None,
    label_bits: Annotated[
        int, typer.Option(help="128, or the paper's 80, which is not secure.")
    ] = 128,
    tables: Annotated[
        Tables, typer.Option(help="card: both sides are on the same one.")
    ] = Tables.socket,
    backend: BackendOption = None,
) -> None:
    if label_bits not in (80, 128):
        raise UsageError("--label-bits is 128 or 80.")
    circuit, sequence = CIRCUITS[str(context.info_name)], sequences.read(file)
    # A bad sequence is refused before the wait for the other side.
    sequence.symbols(circuit)
    terms = garbled.Terms(circuit, label_bits, tables.value)
    kernels, party = (
        Kernels(usable_backend(backend)),
        garbled.garble if listen else garbled.evaluate,
    )
    with _channel(listen, connect, token_file) as channel:
        symbols = sequences.agreed_symbols(channel, circuit, sequence)
        print(party(channel, kernels, terms, symbols).value)
