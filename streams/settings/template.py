"""The commented settings file that `reticent init` writes, made from the settings' own descriptions."""

import json
from collections.abc import Iterator
from typing import Any, get_args, get_type_hints

from msgspec import Meta
from msgspec.structs import asdict

from reticent.schemas.deployment import Deployment
from reticent.schemas.fields import Overrides
from reticent.schemas.settings import Section, Settings

FIRST = ("bot", "llm", "persona", "telegram")  # what a new owner needs

_HEADER = """\
# Reticent's settings. One that starts with # is at its default: remove the # to change it.
# Secrets, such as RETICENT_TELEGRAM_TOKEN, come from the environment, or from a file beside this one: reticent.env
# for reticent.toml.
# `reticent doctor` checks this file, and `reticent settings apply` hands it to a running bot.
"""
_FOOTER = """\
# One chat may differ from the rest, in anything but addresses, paths and capacities.
# [chats."-1001234567890"]
# cooldown.seconds = 30
"""


def settings_template(chosen: Overrides) -> str:
    """Every setting is commented out, except the chosen ones."""
    sections = {name: value for root in (Settings(), Deployment()) for name, value in asdict(root).items()}
    tables = [name for name in dict.fromkeys([*FIRST, *sections]) if isinstance(sections[name], Section)]
    blocks = [
        "".join([*_lines(Settings(), "", chosen), *_lines(Deployment(), "", chosen)]),
        *(f"[{name}]\n" + "".join(_lines(sections[name], f"{name}.", chosen)) for name in tables),
    ]
    return "\n".join([_HEADER, *blocks, _FOOTER])


def toml_value(value: Any) -> str:
    """JSON spells strings, numbers, booleans and lists of them as TOML does."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _lines(section: Section, prefix: str, chosen: Overrides) -> Iterator[str]:
    hints = get_type_hints(type(section), include_extras=True)
    for name, value in asdict(section).items():
        if not isinstance(value, Section):
            about = [meta for meta in get_args(hints[name]) if isinstance(meta, Meta) and meta.description][-1]
            shown = about.examples[0] if about.examples else value  # TOML has no way to write "not set"
            line = f"{name} = {toml_value(chosen.get(prefix + name, shown))}"
            yield f"## {about.description}\n{'' if prefix + name in chosen else '# '}{line}\n"
