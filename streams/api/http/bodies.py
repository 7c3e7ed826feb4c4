"""What is posted and what is answered."""

import orjson
from msgspec import Raw, Struct

from reticent.schemas.codec import to_event
from reticent.schemas.errors import BadRecord
from reticent.schemas.outputs import Decision, Prompt
from reticent.streams.api.callers import Posted, postable

MAX_BODY_BYTES = 4 * 1024 * 1024
MAX_EVENTS = 1000


class Decided(Struct):
    decisions: list[Decision]


class Draft(Struct):
    prompt: Prompt  # as the stream gave it
    output: str  # of the caller's model


class Vetted(Struct):
    """The text to post or, when that is empty, the fault."""

    text: str
    fault: str


class Page(Struct):
    decisions: list[Raw]
    prompts: list[Raw]
    responses: list[Raw]
    cursor: str


class Problem(Struct, omit_defaults=True):
    error: str
    decisions: list[Decision] = []  # of the other events in a list, when the fold refused one


def posted_events(body: bytes) -> list[Posted]:
    """One event or a list. A single bad one refuses them all, so that the caller can mend it and post them again."""
    try:
        parsed = orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise BadRecord(f"the body is not valid JSON in UTF-8: {error.msg} at character {error.pos + 1}") from None
    if not isinstance(parsed, list):
        return [postable(to_event(parsed))]
    if len(parsed) > MAX_EVENTS:
        raise BadRecord(f"a list may hold {MAX_EVENTS} events at most")
    events = []
    for number, fields in enumerate(parsed, 1):
        try:
            events.append(postable(to_event(fields)))
        except BadRecord as error:
            raise BadRecord(f"event {number}: {error}") from None
    return events
