"""The commands that teach a running bot: `corrections`, `retrain` and `weights`."""

from pathlib import Path
from typing import Annotated

import typer

from reticent.cli.deployment import on_log
from reticent.cli.options import AsJson, Assignments, BotName, Chats, Config, Files, Shadow
from reticent.lab.terminal import counted, moment_of, show
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Want
from reticent.streams.settings import weights as logged

corrections = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Say what the bot should have done.")
weights = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="The versions of what the bot has learned.")

MessageId = Annotated[str, typer.Option("--message", metavar="ID", help="The message, as `replay` shows it after a #.")]


@corrections.command()
def add(
    message: MessageId,
    want: Annotated[Want, typer.Option(case_sensitive=False, help="What would have been right.")],
    chats: Chats = None,
    config: Config = None,
) -> None:
    """Mark a decision as wrong. It says whether retraining or a setting can serve that."""
    _correct(message, want, chats, config)


@corrections.command()
def withdraw(message: MessageId, chats: Chats = None, config: Config = None) -> None:
    """Take a correction back. The next retraining unlearns it."""
    _correct(message, None, chats, config)
    print("Withdrawn.")


@corrections.command("list")
def list_corrections(
    files: Files = None,
    config: Config = None,
    assignments: Assignments = None,
    bot: BotName = None,
    shadow: Shadow = False,
    as_json: AsJson = False,
) -> None:
    """Show each correction, and whether it holds. Without files, it reads the deployment's own log."""
    from reticent.lab.training import teaching
    from reticent.lab.training.teaching import command
    from reticent.schemas.codec import encode

    found = teaching.corrections(*command.opened(files, config, assignments, bot, shadow))
    show((encode(each).decode() for each in found) if as_json else command.review_lines(found))


@corrections.command()
def export(
    files: Files = None,
    config: Config = None,
    assignments: Assignments = None,
    bot: BotName = None,
    shadow: Shadow = False,
) -> None:
    """Print the corrections as scenarios, for `reticent check`."""
    from reticent.lab.training import teaching
    from reticent.lab.training.teaching import command

    print(teaching.scenarios(*command.opened(files, config, assignments, bot, shadow)), end="")


def retrain(
    files: Files = None,
    config: Config = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")] = False,
    guards: Annotated[
        list[Path] | None, typer.Option("--check", metavar="FILE", help="Scenarios that must go on passing.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Use the weights even if they break something.")] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Forget the corrections that the log has dropped.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write the weights here, for `models.path`, and not to the log."),
    ] = None,
    assignments: Assignments = None,
    bot: BotName = None,
    shadow: Shadow = False,
) -> None:
    """Learn from the corrections, show what flips, and give the running bot the new weights."""
    from reticent.lab.training import teaching
    from reticent.lab.training.command import save_models
    from reticent.lab.training.teaching import command

    if files and not (out or dry_run):
        raise ReticentError("a file cannot take new weights: add --out FOLDER or --dry-run")
    source, setup = command.opened(files, config, assignments, bot, shadow)
    result = teaching.retrain(source, setup, fresh=fresh, guards=guards or ())
    show(command.retraining_lines(result))
    if not (learned := result.weights) or dry_run:
        print("Nothing was changed." if learned else "There is nothing new to learn.")
    elif result.broken and not force:
        print("Nothing was changed. To use these weights all the same, add --force.")
        raise typer.Exit(1)
    elif out:
        models = setup.models.under(learned)
        save_models({"meaning.npz": models.meaning.arrays, "addressing.npz": models.addressing.arrays}, out)
        print(f"To use the new weights, set `models.path` to {out.resolve()}")
    else:
        version = on_log(config, lambda log: logged.apply(log, learned))
        print(f"Version {version.number} is in force. `reticent weights rollback` undoes that.")


@weights.command("show")
def show_weights(config: Config = None) -> None:
    """List the latest versions."""
    for version in on_log(config, logged.versions):
        origin = f"{moment_of(version.ts)}  from {counted(version.corrections, 'correction')}"
        origin = origin if version.number else "the weights that the bot starts with"
        print(f"{version.number:>4}  {origin}{'  (in force)' * version.in_force}")


@weights.command()
def rollback(
    number: Annotated[int | None, typer.Argument(metavar="VERSION", help="The one before, unless named.")] = None,
    config: Config = None,
) -> None:
    """Go back to an earlier version, with no restart."""
    print(f"Version {on_log(config, lambda log: logged.roll_back(log, number)).number} is in force.")


def _correct(message: str, want: Want | None, chats: list[str] | None, config: Path | None) -> None:
    from reticent.lab.replay.messages import select
    from reticent.lab.training import teaching
    from reticent.lab.training.teaching import command
    from reticent.lab.tuning.explain import find

    source, setup = command.opened(None, config, None, None, shadow=False)
    key = find(source, message.removeprefix("#"), select(chats, None, None))
    on_log(config, lambda log: teaching.correct(log, *key, want))
    if want:
        show(command.review_lines(teaching.corrections(source, setup, only=key)))
