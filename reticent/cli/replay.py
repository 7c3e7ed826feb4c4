"""`reticent replay`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from reticent.cli.options import AsJson, Assignments, BotName, Brief, Chats, Config, Files, Shadow, Since, Store, Until
from reticent.schemas.errors import ReticentError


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
    jobs: Annotated[int, typer.Option(min=1, max=256, help="Share the chats among so many processes.")] = 1,
) -> None:
    """Show what the bot would do in a chat log. Nothing is called or sent."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the fold uses none, and they spin as numpy loads
    from reticent.lab.inputs.log import Bench, batch_job
    from reticent.lab.replay.messages import EVERYTHING, select
    from reticent.lab.replay.report import report
    from reticent.schemas.codec import encode_lines

    if html and html.exists() and any(file.exists() and html.samefile(file) for file in files or ()):
        raise ReticentError(f"--html {html} would overwrite the log itself")
    with batch_job():
        selection = select(chats, since, until)
        bench = Bench(files, store, bot, shadow)
        setup = bench.setup(config, assignments)
        driver = bench.replay(setup, traces=bool(html)) if jobs == 1 or html else bench.parallel_replay(setup, jobs)
        if as_json and selection == EVERYTHING and not html:
            for folded in bench.run(driver, streams=True):
                sys.stdout.buffer.write(encode_lines(folded.decisions))
        else:
            report(bench, driver, selection, "json" if as_json else "summary" if brief or html else "timeline", html)
        bench.close()
