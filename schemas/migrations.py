"""Reads a chat state of format version 1, in which every record was an array and ids were packed into strings."""

from base64 import b64decode
from typing import Any

import msgspec
import orjson

from reticent.schemas.ids import checksum
from reticent.schemas.state import ChatState

# The names that each array's items have now.
_STATE = """v source chat overrides clock leap behind wake imported mood markers mood_ts count seen highest sent recent
    voices routing tasks in_flight spoke_ts answers chain_partner chain_length bot_turns bare_call muted_until reactions
    notices apologies images spending spending_since facts referents erased_ts unread last_insight posted"""
_TASK = """parts route since ready target parent private distress wants_image from_bot imported over_share low_value
    features assumed"""
_FEATURES = "tone conflict uncertainty support risk"
_IN_FLIGHT = "id message author thread expires explicit"
# A reason was stored as its position in this list.
_REASONS = """private reply mention named follow_up not_addressed about_bot unsure forwarded other_bot own_message stale
    muted bot_loop repeat bare_name share chain budget image_limit low_value reaction_limit cooldown busy fragment album
    share_wait open_question waited unanswered merged deleted expired overflow taken_up pointed command not_served"""


def state_from_v1(stored: list[Any]) -> ChatState:
    """Raises ValueError if it is anything else."""
    try:
        if stored[0] != 1:
            raise ValueError(f"it has format version {stored[0]!r}")
        return msgspec.convert(_regrouped(_named(_STATE, stored)), ChatState)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"not a chat state: {error}") from None


def _regrouped(old: dict[str, Any]) -> dict[str, Any]:
    def kept(names: str) -> dict[str, Any]:
        return {name: old[name] for name in names.split()}

    def each(name: str, fields: str) -> list[dict[str, Any]]:
        return [_named(fields, item) for item in old[name]]

    reasons = _REASONS.split()
    seen = {_checksum(token[:-1]): reasons[ord(token[-1]) - ord("0")] for token in old["seen"].split()}
    tasks = [task | {"features": _named(_FEATURES, task["features"])} for task in each("tasks", _TASK)]
    leap = old["leap"] and {"clock": old["leap"][0], "routing": _routing(old["leap"][1])}
    return kept("source chat clock") | {
        "overrides": orjson.loads(old["overrides"] or "{}"),
        "timekeeping": kept("behind imported") | {"leap": leap, "live": old["count"] > 0 and not old["imported"]},
        "history": kept("recent count")
        | {
            "decided": b"".join(seen),
            "reasons": {id: reason for id, reason in seen.items() if reason != "not_addressed"},
            "own": b"".join(map(_checksum, old["sent"].split())),
            "receipts": b"".join(map(_checksum, old["posted"].split())),
        },
        "affect": kept("mood markers") | {"ts": old["mood_ts"]},
        "routing": _routing(old["routing"]),
        "suppress": kept("muted_until bot_turns spending_since images")
        | {"spending": each("spending", "user calls tokens")},
        "reaction": {"times": old["reactions"]},
        "pacing": {
            "tasks": tasks,
            "wake": old["wake"],
            "bare_call": old["bare_call"] and _named("author thread ts", old["bare_call"]),
        },
        "speech": kept("spoke_ts answers chain_partner chain_length") | {"in_flight": each("in_flight", _IN_FLIGHT)},
        "memory": kept("erased_ts unread last_insight")
        | {"facts": each("facts", "user text message ts"), "referents": each("referents", "mention entity ts")},
        "service": kept("notices apologies"),
        "erased": {"unlisted": old["erased_ts"] is not None},  # it did not store who had been forgotten
    }


def _routing(talk: list[Any]) -> Any:
    return talk[:3]  # the time of the last line that replied to nothing is no longer kept


def _named(names: str, values: list[Any]) -> dict[str, Any]:
    return dict(zip(names.split(), values, strict=False))


def _checksum(token: str) -> bytes:
    """A long id was stored as # and its checksum, and a short one as its length and itself."""
    return b64decode(token[1:]) if token.startswith("#") else checksum(token[1:])
