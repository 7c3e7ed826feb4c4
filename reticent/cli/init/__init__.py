"""`reticent init`: a guided start on a terminal, and a commented settings file elsewhere."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from reticent.cli.options import Config
from reticent.schemas.deployment import CONSOLE_PORT
from reticent.schemas.errors import ReticentError
from reticent.schemas.fields import Overrides
from reticent.streams.settings.file import DEFAULT_FILE
from reticent.streams.settings.template import settings_template


def init(
    file: Annotated[Path | None, typer.Argument(help="Where to write it.")] = None,
    config: Config = None,
    blank: Annotated[bool, typer.Option("--blank", help="Ask nothing, and only turn the console on.")] = False,
) -> None:
    """Set a bot up: ask for its platform and model, and write reticent.toml. With no terminal, it asks nothing."""
    path = file or config or DEFAULT_FILE
    path = path / DEFAULT_FILE if path.is_dir() else path
    _write(path, {})  # before any question, so that no answer is typed for a file that cannot be written
    if blank or not (sys.stdin.isatty() and sys.stdout.isatty()):
        print(f"Wrote {path}. Set bot.names, llm.base_url and llm.model in it, then check all with `reticent doctor`.")
        return
    path.unlink()
    from reticent.cli.init import guide

    answers = guide.ask(path)
    _write(path, answers.settings)
    guide.finish(path, answers)


def _write(path: Path, chosen: Overrides) -> None:
    try:
        with path.open("x", encoding="utf-8") as output:
            output.write(settings_template({"console.port": CONSOLE_PORT} | chosen))
    except FileExistsError:
        raise ReticentError(f"{path} exists already, and is left as it is") from None
