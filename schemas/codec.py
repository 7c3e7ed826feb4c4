"""Records to bytes and back."""

from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec
import orjson
from msgspec.structs import force_setattr

from reticent.schemas.errors import BadRecord
from reticent.schemas.events import Event
from reticent.schemas.fields import FORMAT_VERSION, MAX_RECORD_BYTES, STATE_VERSION, YEAR_10000
from reticent.schemas.migrations import state_from_v1
from reticent.schemas.outputs import DeadLetter
from reticent.schemas.state import ChatState, shared

T = TypeVar("T")

DEAD_LETTER_BYTES = 64 * 1024  # JSON may spell a byte in six, and the letter must stay under 512 KiB
ID_FIELDS = ("chat", "id", "source", "reply_to", "reply_to_author", "thread", "album", "message", "user")
TIME_FIELDS = ("ts", "received_ts", "as_of")

_json = msgspec.json.Encoder()
encode = _json.encode
encode_lines = _json.encode_lines
_msgpack = msgspec.msgpack.Encoder()
encode_state = _msgpack.encode
_decode_state = msgspec.msgpack.Decoder(ChatState | list[Any]).decode
_decode_canonical = msgspec.json.Decoder(Event).decode


def decode(raw: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(raw, type=kind)
    except (ValueError, RecursionError) as error:
        raise BadRecord(str(error)[:300]) from None


def decode_state(raw: bytes) -> ChatState:
    """Of any format version. Raises ValueError for anything else."""
    stored = _decode_state(raw)
    state: ChatState = state_from_v1(stored) if isinstance(stored, list) else stored
    for line in state.history.recent:
        force_setattr(line, "author", shared(line.author))
        force_setattr(line, "name", shared(line.name))
    return state


def decode_event(raw: bytes) -> Event:
    if len(raw) > MAX_RECORD_BYTES:
        raise BadRecord("the record is over 1 MiB")
    try:
        event: Event = _decode_canonical(raw)
    except (ValueError, RecursionError):
        try:
            return to_event(orjson.loads(raw))
        except orjson.JSONDecodeError as error:
            hint = " (NaN and Infinity are not JSON numbers)" if b"NaN" in raw or b"Infinity" in raw else ""
            raise BadRecord(f"not valid JSON: {error.msg} at character {error.pos + 1}{hint}") from None
    return event


def to_event(fields: Any) -> Event:
    """An event from parsed JSON, in any spelling that the contract allows: integer ids, ISO 8601 times, nulls."""
    if not isinstance(fields, dict):
        raise BadRecord("an event must be a JSON object")
    fields = _canonical(fields)
    if isinstance(fields.get("v"), int) and fields["v"] > (STATE_VERSION if "state" in fields else FORMAT_VERSION):
        raise BadRecord(f"the record has format version {fields['v']}: a newer Reticent wrote it")
    if isinstance(fields.get("type"), str):
        fields["type"] = fields["type"].lower()
    if isinstance(fields.get("author"), dict):
        fields["author"] = _canonical(fields["author"])
    if isinstance(fields.get("mentions"), list):
        fields["mentions"] = [_id(user) for user in fields["mentions"]]
    fields |= {name: _seconds(name, fields[name]) for name in TIME_FIELDS if name in fields}
    try:
        if fields.get("type") == "snapshot" and isinstance(fields.get("state"), list):
            fields |= {"v": STATE_VERSION, "state": state_from_v1(fields["state"])}
        event: Event = msgspec.convert(fields, Event)
    except (ValueError, RecursionError) as error:
        if str(error).startswith("Invalid value") and str(error).endswith("`$.type`"):
            raise BadRecord(f"unknown event type {str(fields['type'])[:40]!r}") from None
        raise BadRecord(str(error)[:300]) from None
    return event


def dead_letter(raw: bytes, cause: str, *, key: str = "", topic: str = "events", where: str = "") -> DeadLetter:
    record = raw[:DEAD_LETTER_BYTES].decode(errors="backslashreplace")
    truncated = len(raw) > DEAD_LETTER_BYTES
    return DeadLetter(cause=cause[:500], record=record, truncated=truncated, key=key[:300], topic=topic, where=where)


def _canonical(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: _id(value) if name in ID_FIELDS else value for name, value in fields.items() if value is not None}


def _id(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _seconds(name: str, value: Any) -> Any:
    if isinstance(value, str):
        try:
            value = float(value) if value.replace(".", "", 1).isdecimal() else _iso_seconds(value)
        except (ValueError, OverflowError):
            raise BadRecord(f"{name} is neither Unix seconds nor ISO 8601: {value[:40]!r}") from None
    if isinstance(value, int | float) and value >= YEAR_10000:
        raise BadRecord(f"{name} is too large for Unix seconds; is it in milliseconds?")
    return value


def _iso_seconds(text: str) -> float:
    """A time with no zone is UTC, so that a log means the same on every machine."""
    moment = datetime.fromisoformat(text.strip().upper())
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
