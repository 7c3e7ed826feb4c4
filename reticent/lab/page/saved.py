"""A replay as a self-contained page. Chat text travels as JSON, and the script only ever sets it as text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import astuple

from reticent.lab.page.document import document
from reticent.lab.replay.feature_labels import label_of
from reticent.lab.replay.messages import Moment
from reticent.lab.replay.rows import Row, Rows
from reticent.processors.engine import Engine
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Author, Configuration, Features, Message
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Markers, Mood
from reticent.streams.drivers.replay import Folded

MAX_MESSAGES = 250_000  # browsers cannot scroll a much taller list
_NUMBER_OF = {reason: number for number, reason in enumerate(Reason)}
_VALUES = ("bot_share", "low_value", *Features.__struct_fields__, *Mood.__struct_fields__, *Markers.__struct_fields__)
_SELDOM = ("cut", "edited", "erased", "image", "attachments", "reply_to", "checks", "then_checks", "judgment")


class Page:
    def __init__(self, path: Path) -> None:
        if path.is_dir() or not path.parent.is_dir():
            raise ReticentError(f"--html needs the name of a file in a folder that exists, not {path}")
        self._path = path
        self._rows: dict[str, Rows] = defaultdict(Rows)
        self._chats: dict[str, tuple[str, str]] = {}  # its id, and the bot's name there
        self._people: dict[Author, int] = {}
        self._messages = 0

    def add(self, folded: Folded, shown: Iterable[Moment], engine: Engine) -> None:
        arrivals = [moment for moment in shown if moment.is_arrival]
        self._messages += len(arrivals)
        if self._messages > MAX_MESSAGES:
            raise ReticentError(f"a page holds {MAX_MESSAGES:,} messages: choose some with --chat, --since or --until")
        for decision in (moment.decision for moment in arrivals if moment.decision.key not in self._chats):
            bot = engine.settings_of(decision.source, decision.chat).bot
            self._chats[decision.key] = decision.chat, next(iter(bot.names), bot.username)
        wanted = {moment.key for moment in arrivals}
        for event in folded.events:
            if isinstance(event, Configuration) or event.key not in self._chats:
                continue
            if not isinstance(event, Message) or (event.source, event.chat, event.id) in wanted:
                self._rows[event.key].note([event])
        for decision, trace in zip_longest(folded.decisions, folded.traces):
            if decision.key in self._chats:
                self._rows[decision.key].decide(decision, trace)

    def write(self, titles: Mapping[str, str], engine: Engine) -> None:
        rows = [self._packed(place, row) for place, key in enumerate(self._chats) for row in self._rows[key].messages]
        data = {
            "engine": engine.models.version,
            "speech": engine.speech,
            "reasons": [{"name": r.value, "action": r.action, "layer": r.layer, "meaning": r.meaning} for r in Reason],
            "labels": {name: label_of(name) for name in engine.models.addressing.features},
            "chats": [{"title": titles.get(chat, chat), "bot": bot} for chat, bot in self._chats.values()],
            "people": list(self._people),
            "values": _VALUES,
            "rows": rows,
        }
        self._path.write_text(document(msgspec.json.encode(data)), encoding="utf-8", newline="\n")

    def _packed(self, chat: int, row: Row) -> list[Any]:
        """A fifth of the size of the row as the console sends it. `unpack` in static/js/saved.js is the other half."""
        decision, then, outcome = row.decision, row.then, row.outcome
        assert decision
        values = (*astuple(decision.features), *astuple(decision.state), *astuple(decision.pseudo_markers))
        rest = {name: getattr(row, name) for name in _SELDOM} | {
            "addressed": decision.addressed,
            "emoji": decision.emoji,
            "then": then and {"reason": then.reason, "ts": then.ts},
            "outcome": outcome and {name: getattr(outcome, name) for name in ("kind", "status", "text", "ts", "sent")},
        }
        return [
            chat,
            self._people.setdefault(row.author, len(self._people)),
            row.id,
            decision.ts,
            row.text,
            _NUMBER_OF[decision.reason],
            [round(value * 1000) for value in (decision.bot_share, decision.low_value, *values)],
            row.ceiling,
            {name: value for name, value in rest.items() if value},
        ]
