"""The durable record of each action that is under way. It holds ids and times, and never text."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b

from msgspec import Struct, field

from reticent.schemas.codec import decode_event, encode
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import ActionKind, Outcome, Status
from reticent.schemas.fields import FORMAT_VERSION, Version
from reticent.schemas.outputs import Response
from reticent.streams.connectors.base import Part
from reticent.streams.log import Log, Partition, entry, read_row
from reticent.streams.stages.chat_queues import Result
from reticent.streams.tasks import SharedCall

PREFIX = "ledger:"
LOST_ROW = "ledger_lost"  # when the ledger was lost: any action from before then may have been sent


class Progress(Struct, kw_only=True, gc=False):
    id: str
    source: str
    chat: str
    message: str
    kind: ActionKind
    deadline: float
    digest: str  # of the parts, so that the rest of another text is never joined to the start of this one
    sent: tuple[str, ...] = ()
    in_doubt_since: float | None = None  # from this time on, the next part may be out
    v: Version = field(default_factory=lambda: FORMAT_VERSION)


class Ledger:
    def __init__(self, partition: Partition) -> None:
        self._partition = partition
        self._unwritten: dict[str, bytes] = {}
        self._commit_shared = SharedCall(self._commit)
        lost = partition.get(LOST_ROW)
        self._lost_at = -1.0 if lost is None else read_row(LOST_ROW, lost, float) or time.time()

    @property
    def lease_seconds(self) -> float:
        return self._partition.lease_seconds

    def progress(self, response: Response, digest: str) -> Progress:
        """A damaged or lost row cannot tell what is out, so its action counts as long in doubt, and is not sent."""
        stored = self._partition.get(PREFIX + response.id)
        if stored is not None and (progress := read_row(PREFIX + response.id, stored, Progress)):
            return progress
        known = {name: getattr(response, name) for name in ("id", "source", "chat", "message", "kind", "deadline")}
        may_be_out = stored is not None or response.ts <= self._lost_at
        return Progress(digest=digest, in_doubt_since=0.0 if may_be_out else None, **known)

    async def write(self, progress: Progress) -> None:
        """Durable on return. Writes that wait together share a commit, and so one wait for the disk."""
        self._unwritten[PREFIX + progress.id] = encode(progress)
        await self._commit_shared()

    async def _commit(self) -> None:
        rows = dict(self._unwritten)
        await self._partition.commit((), rows)
        self._unwritten = {name: row for name, row in self._unwritten.items() if rows.get(name) is not row}

    def due_before(self, ts: float) -> list[Progress]:
        rows = (read_row(name, value, Progress) for name, value in self._partition.scan(PREFIX))
        return [progress for progress in rows if progress and progress.deadline < ts]


def digest_of(parts: Sequence[Part]) -> str:
    return blake2b(encode(parts), digest_size=8).hexdigest()


def closing(progress: Progress, status: Status, reason: str = "", response: Response | None = None) -> Result:
    """The outcome, and the end of the action's row. However an action ends, one that may be out is `unknown`."""
    status = "unknown" if progress.in_doubt_since is not None else status
    is_public = bool(progress.sent) or status in ("delivered", "unknown", "handed_over")
    answer = response if is_public and progress.kind == "answer" else None  # only an answer's text joins the chat
    now = time.time()
    outcome = Outcome(
        source=progress.source,
        chat=progress.chat,
        ts=now,
        received_ts=now,
        id=progress.id,
        message=progress.message,
        kind=progress.kind,
        status=status,
        reason=reason,
        sent=progress.sent,
        text=answer.text if answer else "",
        as_of=answer.ts if answer else None,
        erasures=answer.erasures if answer else None,
        calls=response.calls if response else 0,
        input_tokens=response.input_tokens if response else 0,
        output_tokens=response.output_tokens if response else 0,
        cost=response.cost if response else 0.0,
        tools=response.tools if response else (),
    )
    return Result([entry("events", outcome)], {PREFIX + progress.id: None})


def unknown_outcomes(log: Log) -> Iterator[Outcome]:
    """The actions that may or may not have reached their platform or tool, as far back as the log goes. It blocks."""
    for stored in log.read("events"):
        if b'"unknown"' in stored.value:
            with suppress(BadRecord):
                event = decode_event(stored.value)
                if isinstance(event, Outcome) and is_in_doubt(event):
                    yield event


def is_in_doubt(outcome: Outcome) -> bool:
    return "unknown" in (outcome.status, *(use.status for use in outcome.tools))
