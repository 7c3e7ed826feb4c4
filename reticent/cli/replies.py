"""`reticent chat` and `reticent preview`: hear the bot without a platform."""

from typing import Annotated

import typer

from reticent.cli.options import Assignments, BotName, Config, Files, Store


def chat(
    config: Config = None,
    assignments: Assignments = None,
    name: Annotated[str, typer.Option("--bot", metavar="NAME", help="The bot's name.", show_default=False)] = "",
    private: Annotated[bool, typer.Option("--private", help="Play a private chat.")] = False,
) -> None:
    """Play a group chat in the terminal. You are everybody, and see each decision and the state."""
    import asyncio

    from reticent.lab.inputs.log import batch_job
    from reticent.lab.replies.chat import TerminalChat
    from reticent.processors.engine import Engine
    from reticent.schemas.events import Configuration
    from reticent.schemas.overrides import behaviour
    from reticent.streams.reply.gathering import open_gatherer
    from reticent.streams.reply.replier import open_replier
    from reticent.streams.retrieval.archive import Archive
    from reticent.streams.settings.file import find_settings, parse_assignments
    from reticent.streams.settings.models import load_models

    file = find_settings(config)
    settings = file.settings | parse_assignments(assignments or ())
    if name.strip() or not behaviour(settings).bot.names:
        settings["bot.names"] = [name.strip()] if name.strip() else ["Johnny", "Джонни"]
    behaviour(settings)
    engine = Engine(load_models(file.deployment.models.path))
    configuration = Configuration(speech="reported", settings=settings | {"access.chats": []})
    archive = Archive(engine.models.addressing)
    engine.fold([configuration])
    archive.add([(0, configuration)])
    reader = archive if file.deployment.archive.enabled else None

    async def play() -> None:
        async with open_replier(file.deployment) as replier, open_gatherer(file.deployment, reader) as gatherer:
            await TerminalChat(engine, replier, gatherer, archive, private).run()

    with batch_job():
        asyncio.run(play())


def preview(
    files: Files = None,
    size: Annotated[int, typer.Option("--sample", metavar="N", min=1, max=100, help="How many replies.")] = 3,
    config: Config = None,
    assignments: Assignments = None,
    bot: BotName = None,
    store: Store = None,
    question: Annotated[
        str | None, typer.Option("--states", metavar="QUESTION", help="Answer this in several states, with no log.")
    ] = None,
) -> None:
    """Hear the bot's voice on a few of a log's messages, or on one question in several states. Nothing is sent."""
    if question is not None:
        if files or store or not question.strip():
            raise typer.BadParameter("give it a question, and no log", param_hint="--states")
        raise typer.Exit(0 if _compare_states(question, config, assignments, bot) else 1)

    import asyncio

    from reticent.lab.inputs.log import Bench, batch_job
    from reticent.lab.replies.preview import archive_for, sample, write_replies
    from reticent.lab.terminal import tell
    from reticent.streams.settings.file import DEFAULT_FILE, load_settings

    config = config or (DEFAULT_FILE if DEFAULT_FILE.exists() else None)
    with batch_job():
        bench = Bench(files, store, bot, shadow=False)
        setup, deployment = bench.setup(config, assignments), load_settings(config).deployment
        replay = bench.replay(setup, prompts=True)
        prompts = sample(replay, bench.run(replay, streams=False), size)
        if not prompts:
            tell("this log holds nothing that the bot would answer, and no recent question")
        archive = archive_for(prompts, bench.source, setup) if prompts and deployment.archive.enabled else None
        all_written = not prompts or asyncio.run(write_replies(prompts, archive, deployment))
        bench.close()
        if not all_written:
            raise typer.Exit(1)


def _compare_states(question: str, config: Config, assignments: Assignments, name: BotName) -> bool:
    import asyncio

    from reticent.lab.replies.states import compare_states
    from reticent.schemas.overrides import behaviour
    from reticent.streams.settings.file import find_settings, parse_assignments

    file = find_settings(config)
    settings = file.settings | parse_assignments(assignments or ())
    if name:
        settings["bot.names"] = [name]
    return asyncio.run(compare_states(question, behaviour(settings), file.deployment))
