"""One self-contained HTML page for a replay. Chat text travels as JSON, and the script only ever sets it as text."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from string import Template
from typing import Any

import orjson
from msgspec.structs import astuple

from reticent.lab.replay.messages import MessageKey, Moment, name_of
from reticent.processors.engine import Engine
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Features
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Markers, Mood

STATIC = Path(__file__).parent / "static"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
MAX_MESSAGES = 250_000  # browsers cannot scroll a much taller list
_TEXT_CHARS = 4096
_ASSETS = Path(__file__).parent
_SCRIPTS = ("model.js", "plots.js", "conversation.js", "inspector.js", "main.js")
_NUMBER_OF = {reason: number for number, reason in enumerate(Reason)}
_VALUES = ("bot_share", "low_value", *Features.__struct_fields__, *Mood.__struct_fields__, *Markers.__struct_fields__)


class Page:
    def __init__(self, path: Path) -> None:
        if path.is_dir() or not path.parent.is_dir():
            raise ReticentError(f"--html needs the name of a file in a folder that exists, not {path}")
        self._path = path
        self._chats: dict[tuple[str, str], int] = {}
        self._bots: list[dict[str, Any]] = []
        self._people: dict[tuple[str, str], int] = {}
        self._rows: list[list[Any]] = []
        self._waiting: dict[MessageKey, dict[str, Any]] = {}

    def add(self, moments: Iterable[Moment], engine: Engine) -> None:
        for moment in moments:
            if moment.is_arrival:
                self._rows.append(self._row(moment, engine))
            else:
                self._waiting.pop(moment.key, {}).update(then=_NUMBER_OF[moment.decision.reason], waited=moment.waited)
        if len(self._rows) > MAX_MESSAGES:
            raise ReticentError(f"a page holds {MAX_MESSAGES:,} messages: choose some with --chat, --since or --until")

    def write(self, titles: Mapping[str, str], engine: Engine) -> None:
        data = {
            "engine": engine.models.version,
            "speech": engine.speech,
            "reasons": [{"name": r.value, "action": r.action, "layer": r.layer, "meaning": r.meaning} for r in Reason],
            "chats": [
                {"title": titles.get(chat, chat)} | bot for (_, chat), bot in zip(self._chats, self._bots, strict=True)
            ],
            "people": [name for _, name in self._people],
            "values": _VALUES,
            "rows": self._rows,
        }
        style = _asset("page.css")
        script = "\n".join(map(_asset, _SCRIPTS))
        page = Template(_asset("page.html")).substitute(
            policy=f"default-src 'none'; base-uri 'none'; style-src {_digest(style)}; script-src {_digest(script)}",
            style=style,
            script=script,
            data=orjson.dumps(data).decode().replace("<", "\\u003c"),
        )
        self._path.write_text(page, encoding="utf-8", newline="\n")

    def _row(self, moment: Moment, engine: Engine) -> list[Any]:
        """[chat, person, id, time, text, reason, values in hundredths, what only some messages have]."""
        message, decision = moment.message, moment.decision
        chat = self._chats.setdefault((decision.source, decision.chat), len(self._chats))
        if chat == len(self._bots):
            settings = engine.settings_of(decision.source, decision.chat)
            name = next(iter(settings.bot.names), settings.bot.username)
            self._bots.append({"bot": name, "ceiling": settings.share.max})
        values = (*astuple(decision.features), *astuple(decision.state), *astuple(decision.pseudo_markers))
        extras = {
            "addressed": decision.addressed,
            "emoji": decision.emoji,
            "parent": message.reply_to,
            "image": bool(message.image),
            "checks": [(_NUMBER_OF[check.reason], *astuple(check)[1:]) for check in moment.checks],
        }
        extras = {name: value for name, value in extras.items() if value}
        if not moment.is_final:
            self._waiting[moment.key] = extras
        return [
            *(
                chat,
                self._people.setdefault((message.author.id, name_of(message.author)), len(self._people)),
                message.id,
            ),
            *(round(decision.ts), message.text[:_TEXT_CHARS], _NUMBER_OF[decision.reason]),
            [round(value * 100) for value in (decision.bot_share, decision.low_value, *values)],
            extras,
        ]


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
