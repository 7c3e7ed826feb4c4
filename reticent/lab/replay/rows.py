"""A chat's messages as the front end shows them: each with its decisions, its reply and its correction."""

from collections.abc import Iterable

from msgspec import Struct

from reticent.lab.replay.messages import name_of
from reticent.schemas.events import Author, Correction, Delete, Edit, Event, Message, Outcome, Transcript
from reticent.schemas.outputs import Check, Decision, Judgment, Trace

TEXT_CHARS = 4096


class Row(Struct, kw_only=True, omit_defaults=True):
    n: int  # its place in the chat
    id: str
    ts: float
    author: Author
    text: str
    ceiling: float | None = None  # `share.max` at that time
    cut: bool = False
    edited: bool = False
    erased: bool = False
    image: bool = False
    attachments: tuple[str, ...] = ()
    reply_to: str | None = None
    thread: str | None = None
    decision: Decision | None = None
    then: Decision | None = None  # the decision that ended its wait
    checks: tuple[Check, ...] = ()
    then_checks: tuple[Check, ...] = ()
    judgment: Judgment | None = None
    outcome: Outcome | None = None
    correction: Correction | None = None

    def write(self, text: str) -> None:
        self.text, self.cut = text[:TEXT_CHARS], len(text) > TEXT_CHARS


class Rows:
    """Of one chat. `version` counts the changes, so that a follower can ask for those that it has not seen."""

    def __init__(self) -> None:
        self.version = 0
        self._ceiling: float | None = None
        self._rows: list[Row] = []
        self._by_id: dict[str, Row] = {}
        self._changed_at: list[int] = []

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def messages(self) -> list[Row]:
        """Those that are decided, in order."""
        return [row for row in self._rows if row.decision]

    def changed_after(self, version: int) -> list[Row]:
        return [row for row, at in zip(self._rows, self._changed_at, strict=True) if at > version and row.decision]

    def find(self, id: str) -> Row | None:
        return self._by_id.get(id)

    def note(self, events: Iterable[Event]) -> None:
        for event in events:
            match event:
                case Message() if event.id not in self._by_id:
                    self._append(_row_of(event))
                case Edit() if (row := self._change(event.id)) and not row.erased:
                    row.write(event.text)
                    row.edited = True
                case Transcript() if (row := self._change(event.id)) and not row.erased:
                    row.write("\n".join(filter(None, [row.text, event.text])))
                case Delete() if row := self._change(event.id):
                    row.text, row.erased, row.attachments = "", True, ()
                case Outcome(kind="answer" | "image" | "reaction") if row := self._change(event.message):
                    if not row.outcome or event.kind != "reaction":  # a sign of waiting must not hide the answer
                        row.outcome = event
                case Correction() if row := self._change(event.message):
                    row.correction = event if event.want else None

    def decide(self, decision: Decision, trace: Trace | None) -> None:
        """A decision on a message from before the log is left out."""
        checks, row = trace.checks if trace else (), self._change(decision.message)
        if not row:
            return
        if not row.decision:
            row.decision, row.checks, row.judgment = decision, checks, trace.judgment if trace else None
            row.ceiling = self._ceiling = trace.ceiling if trace else self._ceiling
        elif row.decision.action == "pending" and not row.then:
            row.then, row.then_checks = decision, checks

    def _change(self, id: str) -> Row | None:
        if row := self._by_id.get(id):
            self.version = self._changed_at[row.n] = self.version + 1
        return row

    def _append(self, row: Row) -> None:
        row.n, self._by_id[row.id] = len(self._rows), row
        self._rows.append(row)
        self._changed_at.append(0)


def _row_of(message: Message) -> Row:
    row = Row(
        n=0,
        id=message.id,
        ts=message.ts,
        author=Author(message.author.id, name_of(message.author), is_bot=message.author.is_bot),
        text="",
        erased=message.erased,
        image=bool(message.image),
        attachments=tuple(attachment.name or attachment.kind for attachment in message.attachments),
        reply_to=message.reply_to,
        thread=message.thread,
    )
    row.write(message.text)
    return row
