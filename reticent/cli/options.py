"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="The settings file.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting; may be repeated.")
]
BotName = Annotated[
    str | None, typer.Option("--bot", metavar="ID_OR_NAME", help="A participant who plays the bot, or a new name.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines and nothing else.")]
