"""Erases in the other topics that hold words: prompts, responses, windows and dead letters."""

import time
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from reticent.processors.erasure import current
from reticent.processors.erasure.work import Work
from reticent.schemas.codec import decode, encode
from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Erasure
from reticent.schemas.outputs import DeadLetter, Prompt, Response
from reticent.streams.drivers.embedded.erasure.index import UNREADABLE, ChatIndex, ids_in_unreadable
from reticent.streams.drivers.embedded.store import VALUE, position
from reticent.streams.log import INPUT_OF, Entry, Role


def erase(index: ChatIndex, erasures: Sequence[Erasure]) -> None:
    _update_work(index, "llm", Prompt, erasures)
    _update_work(index, "delivery", Response, erasures)
    index.db.execute("DELETE FROM windows WHERE key = ?", [index.key])  # an insight from any of them would be void
    ids = {id for erasure in erasures for id in (*erasure.messages, erasure.user) if id}
    for seq in index.find(UNREADABLE):
        if _may_hold(index.value(seq).decode(errors="replace"), ids):
            index.db.execute("DELETE FROM events WHERE seq = ?", [seq])
            index.drop(seq, [UNREADABLE])
    # A letter about a platform's update has no key, but its chat's id is somewhere in it.
    query = f"SELECT seq, {VALUE} FROM dead WHERE key = ? OR (key = '' AND instr(CAST(value AS TEXT), ?))"
    for seq, value in index.db.execute(query, [index.key, erasures[0].chat]).fetchall():
        if (kept := _letter_without(value, ids)) != value:
            index.db.execute("UPDATE dead SET value = ? WHERE seq = ?", [kept, seq])


def screened(index: ChatIndex, entry: Entry) -> bytes:
    """A record that comes after its chat's erasures, without what they took."""
    with suppress(BadRecord):
        if entry.topic == "responses":
            response = decode(entry.value, Response)
            return encode(current(response, list(_erasures_after(index, response.erasures))))
        if entry.topic == "dead":
            letter = decode(entry.value, DeadLetter)
            if any(id in index for id in ids_in_unreadable(letter.record)):
                return encode(_emptied(letter))
    return entry.value


def _update_work(index: ChatIndex, role: Role, kind: type[Work], erasures: Sequence[Erasure]) -> None:
    """What is served and past its deadline is deleted, so that only a few records are ever looked at."""
    db, topic, served = index.db, INPUT_OF[role], position(index.db, role)
    for seq, value in db.execute(f"SELECT seq, {VALUE} FROM {topic} WHERE key = ?", [index.key]).fetchall():
        work = None
        with suppress(BadRecord):
            work = decode(value, kind)
        if work is None or (seq < served and work.deadline < time.time()):
            db.execute(f"DELETE FROM {topic} WHERE seq = ?", [seq])
        elif (kept := current(work, erasures)) != work:
            db.execute(f"UPDATE {topic} SET value = ? WHERE seq = ?", [encode(kept), seq])


def _erasures_after(index: ChatIndex, number: int) -> Iterator[Erasure]:
    for (value,) in index.db.execute(f"SELECT {VALUE} FROM erasures WHERE key = ? ORDER BY seq DESC", [index.key]):
        if (erasure := decode(value, Erasure)).number <= number:
            return
        yield erasure


def _letter_without(value: bytes, ids: Container[str]) -> bytes:
    with suppress(BadRecord):
        letter = decode(value, DeadLetter)
        if letter.record and (letter.topic != "events" or _may_hold(letter.record, ids)):
            return encode(_emptied(letter))
    return value


def _may_hold(record: str, ids: Container[str]) -> bool:
    """A record in which no id can be made out may be anybody's."""
    named = ids_in_unreadable(record)
    return not named or any(id in ids for id in named)


def _emptied(letter: DeadLetter) -> DeadLetter:
    """The cause may quote the record."""
    return replace(letter, cause="its record has been erased", record="", truncated=True)
