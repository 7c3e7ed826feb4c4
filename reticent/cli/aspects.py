"""`reticent aspects`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reticent.cli.options import AsJson, Chats, Config, Files, Since, Store, Until
from reticent.schemas.errors import ReticentError

if TYPE_CHECKING:
    from reticent.lab.opinion_cache import Progress
    from reticent.schemas.deployment import Deployment
    from reticent.schemas.events import Event
    from reticent.schemas.outputs import Window


def aspects(
    files: Files = None,
    config: Config = None,
    as_json: AsJson = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before calling the model.")] = False,
    estimate: Annotated[bool, typer.Option("--estimate", help="Say what it would cost, and call nothing.")] = False,
    cache: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where to keep progress.  [default: ~/.cache/reticent]")
    ] = None,
    store: Store = None,
    chats: Chats = None,
    since: Since = None,
    until: Until = None,
) -> None:
    """Have an LLM read who thinks what in a chat log."""
    from reticent.lab.inputs.erased import erased_messages
    from reticent.lab.inputs.log import Bench, batch_job
    from reticent.lab.opinion_cache import Progress
    from reticent.lab.opinions import by_entity, drawn
    from reticent.lab.replay.messages import select
    from reticent.lab.terminal import show, tell
    from reticent.processors.aspects.windows import windows
    from reticent.schemas.codec import encode_lines
    from reticent.schemas.events import Message
    from reticent.schemas.overrides import behaviour
    from reticent.streams.settings.file import find_settings

    file, selection, bench = find_settings(config), select(chats, since, until), Bench(files, store, None, False)
    if not (file.deployment.llm.base_url or estimate):
        raise ReticentError("aspects needs a model: set llm.base_url and llm.model in the settings file (--config)")

    logged = (event for batch in bench.source.batches(quietly=True) for event in batch.events)
    erased = erased_messages(logged, bench.logged, file)

    def events() -> Iterator["Event"]:
        for batch in bench.source.batches():
            for letter in batch.bad:
                bench.reject(letter)
            for event in batch.events:
                if type(event) is not Message or (
                    selection.since <= event.ts < selection.until
                    and selection.has_chat(event.chat, bench.source.titles)
                    and event.id not in erased.get(event.key, ())
                ):
                    yield event

    settings = behaviour(file.settings)
    found = list(windows(events(), settings.insights, settings.bot))
    progress = Progress(file.deployment, cache, found)
    progress.erase_from_version_1(erased)
    unread = [window for window in found if window.id not in progress.insights]
    tell(_cost(len(found), len(unread)))
    if estimate:
        return
    if unread:
        if not yes and sys.stdin.isatty() and sys.stderr.isatty():
            typer.confirm("Go on?", default=True, abort=True, err=True)
        _read(unread, file.deployment, progress)
    with batch_job():
        entities = by_entity(found, progress.insights)
        if as_json:
            sys.stdout.buffer.write(encode_lines(entities))
        else:
            show(drawn(entities, bench.source.titles, settings.insights.min_reward))
    if bench.bad_records or any(window.id not in progress.insights for window in unread):
        raise typer.Exit(1)


def _cost(found: int, unread: int) -> str:
    from reticent.lab.terminal import counted
    from reticent.streams.llm.aspects import MAX_CALLS, USUAL_CALLS

    done = f", {found - unread:,} of them read before" if unread < found else ""
    calls = (
        f"about {unread * USUAL_CALLS:,} LLM calls, and {unread * MAX_CALLS:,} at most" if unread else "no LLM calls"
    )
    return f"{counted(found, 'window')}{done}: {calls}"


def _read(windows: Sequence["Window"], deployment: "Deployment", progress: "Progress") -> None:
    import asyncio

    from reticent.lab.opinions import read_all
    from reticent.lab.terminal import counted, tell

    hidden = not sys.stderr.isatty()
    with typer.progressbar(length=len(windows), label="Reading", show_pos=True, file=sys.stderr, hidden=hidden) as bar:
        meter = asyncio.run(read_all(windows, deployment, progress, lambda: bar.update(1)))
    tokens = counted(meter.input_tokens + meter.output_tokens, "token")
    tell(f"{counted(meter.calls, 'call')}, {tokens}; the results are kept in {progress.path}")
