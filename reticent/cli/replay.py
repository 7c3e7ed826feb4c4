"""`reticent replay`, and the options that the lab's commands share with it."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from reticent.cli.options import AsJson, Assignments, BotName, Config
from reticent.schemas.errors import ReticentError

Files = Annotated[
    list[Path] | None,
    typer.Argument(metavar="FILE", help="Files or folders that form one log; - is standard input.", show_default=False),
]
Store = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Read the log of the deployment with this settings file, or this store folder."),
]
Shadow = Annotated[bool, typer.Option("--shadow", help="Count only the recorded messages of the bot as its speech.")]
Brief = Annotated[bool, typer.Option("--summary", help="Print the summary alone.")]
Chats = Annotated[
    list[str] | None, typer.Option("--chat", metavar="ID_OR_TITLE", help="Show this chat; may be repeated.")
]
Since = Annotated[str | None, typer.Option(metavar="TIME", help="Show messages from this time on (UTC).")]
Until = Annotated[
    str | None, typer.Option(metavar="TIME", help="Show messages before this time, or to this day's end.")
]


def replay(
    files: Files = None,
    config: Config = None,
    assignments: Assignments = None,
    bot: BotName = None,
    shadow: Shadow = False,
    as_json: AsJson = False,
    html: Annotated[Path | None, typer.Option(metavar="OUT", help="Write a self-contained page.")] = None,
    brief: Brief = False,
    store: Store = None,
    chats: Chats = None,
    since: Since = None,
    until: Until = None,
) -> None:
    """Show what the bot would do in a chat log. Nothing is called or sent."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the fold uses none, and they spin as numpy loads
    from reticent.lab.bench import Bench, batch_job
    from reticent.lab.moments import EVERYTHING, select
    from reticent.lab.report import report
    from reticent.schemas.codec import encode_lines

    if html and html.exists() and any(file.exists() and html.samefile(file) for file in files or ()):
        raise ReticentError(f"--html {html} would overwrite the log itself")
    with batch_job():
        selection = select(chats, since, until)
        bench = Bench(files, store, bot, shadow)
        driver = bench.replay(bench.setup(config, assignments), traces=bool(html))
        if as_json and selection == EVERYTHING and not html:
            for folded in bench.run(driver, streams=True):
                sys.stdout.buffer.write(encode_lines(folded.decisions))
        else:
            report(bench, driver, selection, "json" if as_json else "summary" if brief or html else "timeline", html)
        bench.close()
