"""The commented settings file that `reticent init` writes, made from the settings' own descriptions."""

import json
from collections.abc import Iterator
from typing import Any, get_args, get_type_hints

from msgspec import Meta
from msgspec.structs import asdict

from reticent.schemas.deployment import Deployment
from reticent.schemas.settings import Section, Settings

FIRST = ("bot", "llm", "persona", "telegram")  # what a new owner needs

_HEADER = """\
# Reticent's settings. Each is shown with its default: remove the # to change it.
# Secrets come from the environment: RETICENT_TELEGRAM_TOKEN, RETICENT_LLM_API_KEY.
# `reticent doctor` checks this file, and `reticent settings apply` hands it to a running bot.
"""
_FOOTER = """\
# One chat may differ from the rest, in anything but addresses, paths and capacities.
# [chats."-1001234567890"]
# cooldown.seconds = 30
"""


def settings_template() -> str:
    sections = {name: value for root in (Settings(), Deployment()) for name, value in asdict(root).items()}
    tables = [name for name in dict.fromkeys([*FIRST, *sections]) if isinstance(sections[name], Section)]
    blocks = ["".join(_lines(Settings())), *(f"[{name}]\n" + "".join(_lines(sections[name])) for name in tables)]
    return "\n".join([_HEADER, *blocks, _FOOTER])


def toml_value(value: Any) -> str:
    """JSON spells strings, numbers, booleans and lists of them as TOML does."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _lines(section: Section) -> Iterator[str]:
    hints = get_type_hints(type(section), include_extras=True)
    for name, value in asdict(section).items():
        if not isinstance(value, Section):
            about = [meta for meta in get_args(hints[name]) if isinstance(meta, Meta) and meta.description][-1]
            shown = about.examples[0] if about.examples else value  # TOML has no way to write "not set"
            yield f"## {about.description}\n# {name} = {toml_value(shown)}\n"
