"""`reticent dead`: the records that could not be read or folded."""

import sys
from codecs import BOM_UTF8
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from reticent.cli.deployment import on_log
from reticent.cli.options import AsJson, Config
from reticent.lab.terminal import plain
from reticent.schemas.codec import encode
from reticent.schemas.errors import BadRecord, ReticentError
from reticent.schemas.fields import MAX_RECORD_BYTES
from reticent.streams.limits.files import read_bytes
from reticent.streams.log import Log
from reticent.streams.maintenance.dead_letters import open_letters, send_again

dead = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="List dead letters, and send them again.")


@dead.command("list")
def list_letters(config: Config = None, as_json: AsJson = False) -> None:
    """List the dead letters that have not been sent again."""
    letters = on_log(config, open_letters)
    for id, content in letters:
        if as_json:
            sys.stdout.buffer.write(encode({"id": id} | msgspec.to_builtins(content)) + b"\n")
        else:
            origin = ", ".join(filter(None, [content.topic, content.where]))
            print(plain(f"{id}  {content.cause} ({origin})"), plain(content.record, 200), sep="\n    ")
    if not letters and not as_json:
        print("There are no dead letters.")


@dead.command()
def retry(
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID", help="From `reticent dead list`.")] = None,
    config: Config = None,
    everything: Annotated[bool, typer.Option("--all", help="Every dead letter.")] = False,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A corrected record, to send in place of one letter's.")
    ] = None,
) -> None:
    """Send dead letters' records to their topics again. The exit status is 1 if some are still unreadable."""
    if bool(ids) == everything or (record and len(ids or ()) != 1):
        raise ReticentError("name the dead letters, or give --all; --record takes exactly one")
    corrected = read_bytes(record, MAX_RECORD_BYTES).removeprefix(BOM_UTF8).strip() if record else None

    async def send(log: Log) -> int:
        letters = {letter.id: letter for letter in await open_letters(log)}
        if unknown := [id for id in ids or () if id not in letters]:
            raise ReticentError(f"there is no open dead letter {plain(unknown[0])}")
        chosen, refused = dict.fromkeys(ids or letters), 0
        for id in chosen:
            try:
                await send_again(log, letters[id], corrected)
            except BadRecord as error:
                print(plain(f"{id}: {error}; correct it with --record FILE"), file=sys.stderr)
                refused += 1
        print(f"Sent {len(chosen) - refused} of {len(chosen)} again.")
        return refused

    if on_log(config, send):
        raise typer.Exit(1)
