"""The `reticent` command. Each module holds the commands of one subject, and imports what is heavy inside them."""

import sys
from typing import Annotated

import typer

from reticent.cli import (
    aspects,
    console,
    dead,
    init,
    knowledge,
    lab,
    operations,
    records,
    replay,
    replies,
    run,
    schemas,
    settings,
    teach,
    train,
)
from reticent.schemas.errors import ReticentError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"reticent {version('reticent')}")
        raise typer.Exit


@app.callback()
def reticent(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")] = False,
) -> None:
    """Decides when an LLM bot should speak in a group chat."""


# Commands, in the order of the help text.
app.command()(replay.replay)
app.command()(console.console)
app.command()(lab.diff)
app.command()(lab.explain)
app.command()(lab.check)
app.command()(replies.preview)
app.command()(replies.chat)
app.command()(aspects.aspects)
app.add_typer(knowledge.knowledge, name="knowledge")
app.command()(train.train)
app.add_typer(teach.corrections, name="corrections")
app.command()(teach.retrain)
app.add_typer(teach.weights, name="weights")
app.command()(init.init)
app.command()(operations.doctor)
app.command()(run.run)
app.command()(run.pause)
app.command()(run.resume)
app.add_typer(settings.settings, name="settings")
app.command("import")(records.import_logs)
app.command()(records.export)
app.add_typer(dead.dead, name="dead")
app.command()(operations.unknown)
app.command()(operations.backup)
app.command()(operations.restore)
app.command()(operations.prune)
app.command()(operations.rebuild)
app.command()(operations.repair)
app.command()(operations.move)
app.command()(schemas.schemas)


def main() -> None:
    try:
        app()
    except (ReticentError, OSError) as error:
        print(f"reticent: {error}", file=sys.stderr)
        sys.exit(2)
