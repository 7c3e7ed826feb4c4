"""`reticent import` and `reticent export`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from reticent.cli.deployment import on_log
from reticent.cli.options import Assignments, BotName, Config
from reticent.streams.log import Log
from reticent.streams.settings.file import find_settings, parse_assignments


class Exportable(StrEnum):
    EVENTS = "events"
    DECISIONS = "decisions"


def export(topic: Annotated[Exportable, typer.Argument(case_sensitive=False)], config: Config = None) -> None:
    """Print the deployment's events or decisions as JSON Lines."""

    async def write(log: Log) -> None:
        records = log.read("events" if topic is Exportable.EVENTS else "decisions")
        # An outside producer may have spread its JSON over lines.
        sys.stdout.buffer.writelines(stored.value.replace(b"\n", b" ") + b"\n" for stored in records)
        sys.stdout.flush()

    on_log(config, write)


def import_logs(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Chat logs, in any format that replay reads.")],
    config: Config = None,
    assignments: Assignments = None,
    bot: BotName = None,
    source: Annotated[
        str | None,
        typer.Option(metavar="PLATFORM:BOT", help="The bot whose live chats a platform's export joins; '' for none."),
    ] = None,
) -> None:
    """Load chat logs into the deployment as history. Nothing is called or sent."""
    import asyncio

    from reticent.lab.inputs.log import Bench
    from reticent.lab.terminal import counted, tell
    from reticent.streams.maintenance.importer import import_batches

    file, bench = find_settings(config), Bench(files, None, bot, shadow=False)
    overlay = bench.overlay(file, parse_assignments(assignments or ()))
    done = asyncio.run(import_batches(file, overlay, bench.batches(streams=False), bench.reject, source, tell))
    then = "`reticent export decisions` prints their decisions" if done.decided else "`reticent run` decides them"
    print(f"Imported {counted(done.messages, 'message')} in {counted(done.chats, 'chat')}; {then}.")
    bench.close()
