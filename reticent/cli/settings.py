"""`reticent settings`, which changes a running deployment."""

from pathlib import Path
from typing import Annotated

import typer

from reticent.cli.deployment import on_log
from reticent.cli.options import Config
from reticent.lab.terminal import moment_of
from reticent.schemas import overrides
from reticent.schemas.events import Configuration
from reticent.schemas.fields import Overrides
from reticent.streams.log import Log
from reticent.streams.settings import configuration, started
from reticent.streams.settings.file import DEFAULT_FILE, load_settings
from reticent.streams.settings.template import toml_value

settings = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Change a running deployment's behaviour.")


@settings.command()
def apply(
    file: Annotated[Path | None, typer.Argument(help="The new settings, if not those of --config.")] = None,
    config: Config = None,
) -> None:
    """Give every chat the behaviour settings of a file, with no restart."""
    wanted = load_settings(file or config or DEFAULT_FILE)

    async def work(log: Log) -> tuple[bool, list[str] | None]:
        return await configuration.apply(log, wanted), await started.changed_since_start(log, wanted.deployment)

    changed, waiting = on_log(config or (None if DEFAULT_FILE.exists() else file), work)
    if changed or not waiting:
        print("Applied." if changed else "Nothing to apply: these behaviour settings are in force already.")
    if waiting:
        print(f"Restart the bot for {', '.join(waiting)}: deployment settings are read only at the start.")
    elif waiting is None:
        print("If you changed a deployment setting, such as llm.model, restart the bot.")


@settings.command()
def show(
    config: Config = None,
    everything: Annotated[bool, typer.Option("--all", help="The defaults too.")] = False,
    history: Annotated[bool, typer.Option("--history", help="What each of the latest revisions changed.")] = False,
) -> None:
    """Print the behaviour settings in force, as TOML."""
    if history:
        before: Overrides = {}
        for revision in on_log(config, configuration.history):
            after = _flat(revision.configuration)
            changes = [f"{key} = {toml_value(value)}" for key, value in after.items() if before.get(key) != value]
            changes += [f"{key} is back at its default" for key in before if key not in after]
            print(f"{revision.number:>4}  {moment_of(revision.configuration.ts)}", *changes, sep="\n      ")
            before = after
        return
    revision = on_log(config, configuration.require_current)
    logged = revision.configuration
    print(f"# Revision {revision.number} of {moment_of(logged.ts)} UTC, engine {logged.engine}")
    for source, identity in logged.sources.items():
        print(f"# On {source} the bot is {toml_value(identity)}")
    resolved = dict(overrides.items(overrides.behaviour(logged.settings))) if everything else {}
    for key, value in (_flat(logged) | resolved).items():
        print(f"{key} = {toml_value(value)}")


@settings.command()
def rollback(
    number: Annotated[int | None, typer.Argument(metavar="REVISION", help="The last one, unless named.")] = None,
    config: Config = None,
) -> None:
    """Go back to earlier behaviour settings."""
    restored = on_log(config, lambda log: configuration.roll_back(log, number))
    print(f"The settings of revision {restored.number} are in force again.")
    print("A restart keeps them. `reticent settings apply` goes back to the settings file.")


def _flat(logged: Configuration) -> Overrides:
    chats = {f"chats.{toml_value(chat)}": table for chat, table in logged.chats.items()}
    return logged.settings | overrides.flatten(chats)
