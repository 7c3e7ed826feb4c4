"""`reticent init`, and `reticent settings`, which changes a running deployment."""

from pathlib import Path
from typing import Annotated

import typer

from reticent.cli.deployment import on_log
from reticent.cli.options import Config
from reticent.lab.terminal import moment_of
from reticent.schemas import overrides
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Configuration
from reticent.schemas.fields import Overrides
from reticent.streams.settings import configuration
from reticent.streams.settings.file import DEFAULT_FILE, load_settings
from reticent.streams.settings.template import settings_template, toml_value

settings = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Change a running deployment's behaviour.")


def init(
    file: Annotated[Path | None, typer.Argument(help="Where to write it.")] = None,
    config: Config = None,
) -> None:
    """Write a commented settings file. It is reticent.toml unless another is named."""
    path = file or config or DEFAULT_FILE
    path = path / DEFAULT_FILE if path.is_dir() else path
    try:
        with path.open("x", encoding="utf-8") as output:
            output.write(settings_template())
    except FileExistsError:
        raise ReticentError(f"{path} exists already, and is left as it is") from None
    print(f"Wrote {path}. Set bot.names, llm.base_url and llm.model in it, then check all with `reticent doctor`.")


@settings.command()
def apply(
    file: Annotated[Path | None, typer.Argument(help="The new settings, if not those of --config.")] = None,
    config: Config = None,
) -> None:
    """Give every chat the behaviour settings of a file, with no restart."""
    wanted = load_settings(file or config or DEFAULT_FILE)
    changed = on_log(config or (None if DEFAULT_FILE.exists() else file), lambda log: configuration.apply(log, wanted))
    print("Applied." if changed else "Nothing to apply: these behaviour settings are in force already.")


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
    print("A restart applies the settings file, so undo the change there too.")


def _flat(logged: Configuration) -> Overrides:
    chats = {f"chats.{toml_value(chat)}": table for chat, table in logged.chats.items()}
    return logged.settings | overrides.flatten(chats)
