"""What an outside caller may put into the log, through Python or HTTP."""

from msgspec.structs import replace

from reticent.schemas.codec import encode
from reticent.schemas.errors import BadRecord, BadSettings
from reticent.schemas.events import (
    Correction,
    Delete,
    Edit,
    Event,
    FactLearned,
    Message,
    Outcome,
    SettingsChange,
    Tick,
    Transcript,
)
from reticent.schemas.fields import MAX_RECORD_BYTES
from reticent.schemas.overrides import behaviour, flatten, refuse_unknown

Posted = Message | Edit | Transcript | Delete | SettingsChange | Outcome | FactLearned | Correction

_STAMP_BYTES = 128  # what `stamped` adds


def postable(event: Event) -> Posted:
    """The event, or `BadRecord`. Settings are checked here, since one that names a secret must not reach the log."""
    if not isinstance(event, Posted):
        raise BadRecord(f"only Reticent itself writes an event of the type {event.__struct_config__.tag!r}")
    if isinstance(event, SettingsChange):
        try:
            changes = flatten(event.set)
            refuse_unknown(changes)
            behaviour({key: value for key, value in changes.items() if value is not None})
        except (BadSettings, RecursionError) as error:
            raise BadRecord(str(error)) from None
    if len(encode(event)) > MAX_RECORD_BYTES - _STAMP_BYTES:
        raise BadRecord("the event is over 1 MiB")
    return event


def stamped(event: Posted, receipt: str, now: float, reports: bool) -> Posted:
    """Unless the caller promises `reports`, no chat waits for one. History keeps its own time."""
    if isinstance(event, Message):
        return replace(event, receipt=receipt, received_ts=None if event.imported else now, assumed=not reports)
    if isinstance(event, Edit):
        event = replace(event, assumed=not reports)
    return replace(event, receipt=receipt, received_ts=now)


def status_question(source: str, chat: str, receipt: str) -> Tick:
    """A tick from the beginning of time moves nothing, and its receipt says where the chat stands."""
    return Tick(source=source, chat=chat, ts=0, receipt=receipt)
