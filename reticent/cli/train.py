"""`reticent train`."""

from pathlib import Path
from typing import Annotated

import typer

from reticent.cli.options import Config
from reticent.schemas.errors import ReticentError

Logs = Annotated[
    list[Path] | None,
    typer.Argument(metavar="EXPORT", help="Chat logs, whose reply links adapt addressing.", show_default=False),
]
Examples = Annotated[
    list[Path] | None,
    typer.Option("--examples", metavar="FILE", help="Labelled texts, CSV or JSON Lines, that adapt meaning."),
]
Out = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Where the weights go; by default `models.path`, or ./models.")
]


def train(logs: Logs = None, examples: Examples = None, out: Out = None, config: Config = None) -> None:
    """Adapt the shipped models to your own chats. It shows held-out figures before and after."""
    from reticent.lab.training.command import adapt_models
    from reticent.streams.settings.file import find_settings

    if not logs and not examples:
        raise ReticentError("name a chat log to adapt addressing, or --examples FILE to adapt meaning, or both")
    configured = find_settings(config).deployment.models.path
    folder = out or Path(configured or "models")
    adapt_models(logs or [], examples or [], folder)
    if configured and folder.resolve() == Path(configured).resolve():
        print("Restart the bot to use the new weights.")
    else:
        print(f"To use the new weights, set `models.path` to {folder.resolve()}")
