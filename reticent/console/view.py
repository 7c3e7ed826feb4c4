"""One chat: its recorded decisions, each with the rules that a replay shows it was put to."""

import secrets
from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct

from reticent.console.history import History, NotFound, batches_of
from reticent.console.index import Chat
from reticent.console.records import configuration_key
from reticent.lab.replay.rows import Row, Rows
from reticent.schemas.codec import decode
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Outcome
from reticent.schemas.fields import Overrides
from reticent.schemas.material import Document
from reticent.schemas.outputs import Decision, Prompt, Response, ToolCall, Trace, action_id
from reticent.streams.drivers.replay import Folded, Replay

SHOWN_EVENTS = 50_000  # the latest of a chat; those before them are only folded

_NOT_KEPT = "The prompt as it was sent is not kept, so this is its start: without the archive, files and documents."


class Page(Struct):
    chat: Chat
    bot: str
    messages: list[Row]
    earlier: bool
    cursor: str
    reset: bool


class PromptText(Struct):
    system: str
    user: str
    exact: bool


class Answer(Struct):
    outcome: Outcome | None
    prompt: PromptText | None = None
    note: str = ""
    sources: tuple[Document, ...] = ()
    tools: tuple[ToolCall, ...] = ()
    reply: str = ""


class ChatView:
    """It follows its chat until an erasure, which rewrites the past, and then starts again."""

    def __init__(self, history: History, key: str) -> None:
        self.history, self._chat = history, history.chat(key)
        self._keys = [key, configuration_key(history.partition_of(key))]
        self._start()

    def __len__(self) -> int:
        return len(self._rows)

    def holds_erased(self) -> bool:
        return self.history.records.erased_at(self._chat.key) != self._erased_at

    def page(self, limit: int, before: int | None = None, cursor: str | None = None) -> Page:
        self._refresh()
        run, _, version = (cursor or "").partition(".")
        follows = run == self._run and version.isdecimal()
        rows = self._rows.changed_after(int(version)) if follows else self._rows.messages
        if follows and len(rows) > limit:  # it has missed so much that it does better to start again
            follows, rows = False, self._rows.messages
        if before is not None:
            rows = [row for row in rows if row.n < before]
        bot = self._replay.engine.settings_of(self._chat.source, self._chat.chat).bot
        name, now = next(iter(bot.names), bot.username), f"{self._run}.{self._rows.version}"
        return Page(self._chat, name, rows[-limit:], len(rows) > limit, now, reset=bool(cursor) and not follows)

    def message(self, id: str) -> Row:
        self._refresh()
        if (row := self._rows.find(id)) and row.decision:
            return row
        raise NotFound("the chat has no such message")

    def own_settings(self) -> Overrides:
        self._refresh()
        state = self._replay.engine.chats.get(self._chat.key)
        return state.overrides if state else {}

    def answer(self, id: str) -> Answer:
        row = self.message(id)
        outcome = row.outcome if row.outcome and row.outcome.kind != "reaction" else None
        is_decided = any(decision and decision.action == "answer" for decision in (row.decision, row.then))
        if not (is_decided or outcome or id in self._prompts):  # an edit that calls the bot gets no decision
            raise NotFound("this message got no answer")
        used = tuple(ToolCall(use.name, use.status) for use in outcome.tools) if outcome else ()
        answer = Answer(outcome, tools=used, reply=outcome.text if outcome else "")
        if row.erased:
            answer.note = "The message has been erased, and its prompt with it."
        elif (response := self._response(id)) and (basis := response.basis):
            answer.prompt, answer.reply = PromptText(basis.system, basis.user, exact=True), response.text
            answer.sources, answer.tools = basis.sources, basis.tools
        elif prompt := self._prompts.get(id):
            answer.prompt, answer.note = prompt, _NOT_KEPT
        else:
            answer.note = "The prompt is not kept, and a replay no longer gives this answer."
        return answer

    def _response(self, message: str) -> Response | None:
        key = self._chat.key
        for stored in self.history.records.containing("responses", key, action_id(key, message, "answer")):
            with suppress(BadRecord):
                if (response := decode(stored.value, Response)).message == message and response.kind == "answer":
                    return response
        return None

    def _start(self) -> None:
        self._run = secrets.token_hex(4)
        self._erased_at = self.history.records.erased_at(self._chat.key)
        self._replay = Replay(*self.history.setup, traces=True, prompts=True)
        self._rows = Rows()
        self._traces: dict[tuple[object, ...], Trace] = {}  # until the recorded decision comes
        self._prompts: dict[str, PromptText] = {}
        self._last_event, self._decided = -1, 0

    def _refresh(self) -> None:
        records, key = self.history.records, self._chat.key
        if self.holds_erased() or len(self._rows) > 2 * SHOWN_EVENTS:
            self._start()
        # The decisions are counted first, so that the events of all of them are there.
        decisions = self.history.index.decisions[key][self._decided :]
        if offsets := records.event_offsets(self._keys, self._last_event):
            first_shown = offsets[-SHOWN_EVENTS:][0]
            for batch in batches_of(records.events(self._keys, offsets, self._last_event)):
                folded = self._replay.fold(batch)
                if batch.numbers[-1] >= first_shown:
                    self._show(folded)
            self._last_event = offsets[-1]
        for stored in records.at("decisions", decisions[-2 * SHOWN_EVENTS :]):
            decision = decode(stored.value, Decision)
            self._rows.decide(decision, self._traces.pop(_essence(decision), None))
        self._decided += len(decisions)
        if self.holds_erased():  # while it was being read
            self._refresh()

    def _show(self, folded: Folded) -> None:
        self._rows.note(folded.events)
        self._traces.update(zip(map(_essence, folded.decisions), folded.traces, strict=True))
        self._prompts.update(_texts(folded.prompts))


def _essence(decision: Decision) -> tuple[object, ...]:
    """A replay explains a recorded decision if it agrees in these. After an erasure or an upgrade it may not."""
    return decision.message, decision.reason, decision.bot_share, decision.low_value


def _texts(prompts: Iterable[Prompt]) -> dict[str, PromptText]:
    answers = (prompt for prompt in prompts if prompt.kind in ("answer", "image"))
    return {prompt.message: PromptText(prompt.system, prompt.user_with_manner, exact=False) for prompt in answers}
