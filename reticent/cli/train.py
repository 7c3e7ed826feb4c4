"""`reticent train`."""

from pathlib import Path
from typing import Annotated

import typer

from reticent.cli.options import BotName, Config
from reticent.schemas.errors import ReticentError

Logs = Annotated[
    list[Path] | None,
    typer.Argument(metavar="EXPORT", help="Chat logs, whose reply links adapt addressing.", show_default=False),
]
Examples = Annotated[
    list[Path] | None,
    typer.Option("--examples", metavar="FILE", help="Labelled texts, CSV or JSON Lines, with scores or `addressed`."),
]
Labels = Annotated[
    list[Path] | None,
    typer.Option("--labels", metavar="FILE", help="Which messages of the log were for the bot, as CSV or JSON Lines."),
]
Out = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Where the weights go; by default `models.path`, or ./models.")
]


def train(
    logs: Logs = None,
    examples: Examples = None,
    labels: Labels = None,
    out: Out = None,
    config: Config = None,
    bot: BotName = None,
) -> None:
    """Adapt the shipped models to your own chats. It shows held-out figures before and after."""
    from reticent.lab.inputs.log import Bench
    from reticent.lab.training.command import adapt_models
    from reticent.streams.settings.file import find_settings

    if not logs and not examples:
        raise ReticentError(
            "name a chat log to learn from its reply links, or --examples FILE with labelled texts, or both"
        )
    file = find_settings(config)
    configured = file.deployment.models.path
    folder = out or Path(configured or "models")
    log = Bench(logs, None, bot, shadow=False) if logs else None
    adapt_models(log, examples or [], labels or [], file, folder)
    if configured and folder.resolve() == Path(configured).resolve():
        print("Restart the bot to use the new weights.")
    else:
        print(f"To use the new weights, set `models.path` to {folder.resolve()}")
