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

# Of the commands that read a chat log.
Files = Annotated[
    list[Path] | None,
    typer.Argument(metavar="FILE", help="Files or folders that form one log; - is standard input.", show_default=False),
]
Store = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Read the log of the deployment with this settings file, or this store folder."),
]
Shadow = Annotated[bool, typer.Option("--shadow", help="Count only the recorded messages of the bot as its speech.")]
Brief = Annotated[bool, typer.Option("--summary", help="Print the summary alone.")]
Chats = Annotated[
    list[str] | None, typer.Option("--chat", metavar="ID_OR_TITLE", help="Show this chat; may be repeated.")
]
Since = Annotated[str | None, typer.Option(metavar="TIME", help="Show messages from this time on (UTC).")]
Until = Annotated[
    str | None, typer.Option(metavar="TIME", help="Show messages before this time, or to this day's end.")
]
