"""The field types and limits that all records share."""

from functools import partial
from typing import Annotated, Any

import msgspec
from msgspec import Meta

FORMAT_VERSION = 1
STATE_VERSION = 2  # of a chat's state, and of the snapshot event that holds one
MAX_RECORD_BYTES = 1024 * 1024
YEAR_10000 = 253_402_300_800

Id = Annotated[str, Meta(min_length=1, max_length=128)]
OptionalId = Annotated[str, Meta(max_length=128)]
ImageRef = Annotated[str, Meta(min_length=1, max_length=256, description="Opaque: its connector fetches the image.")]
FileRef = Annotated[str, Meta(min_length=1, max_length=1024, description="Opaque: its connector fetches the file.")]
Timestamp = Annotated[float, Meta(ge=0, lt=YEAR_10000, description="Unix seconds.")]
Unit = Annotated[float, Meta(ge=0, le=1)]
Version = Annotated[int, Meta(ge=1, le=FORMAT_VERSION, description="The record format's version.")]

# Settings by their dotted keys, such as {"cooldown.seconds": 5}.
Overrides = dict[str, Any]

# A factory, because a plain default would be left out of the stored record.
current_version = partial(int, FORMAT_VERSION)


class Features(msgspec.Struct, frozen=True, gc=False):
    """X of the state equations."""

    tone: Annotated[float, Meta(ge=-1, le=1)] = 0.0
    conflict: Unit = 0.0
    uncertainty: Unit = 0.0
    support: Unit = 0.0
    risk: Unit = 0.0


class Record(msgspec.Struct, tag_field="type", kw_only=True, omit_defaults=True, frozen=True, gc=False):
    """Anything that is written to a topic."""

    v: Version = msgspec.field(default_factory=current_version)


class ChatRecord(Record, kw_only=True, frozen=True):
    """A record about one chat. `source` names the platform and the bot, as in `telegram:123456`."""

    chat: Id
    source: OptionalId = ""

    @property
    def key(self) -> str:
        return chat_key(self.source, self.chat)


def chat_key(source: str, chat: str) -> str:
    """The key of a chat in every topic and table."""
    both = source + chat
    if "\t" in both or "\n" in both:  # these separate the parts of keys and action ids, so they are escaped
        return "\t" + msgspec.json.encode([source, chat]).decode()
    return f"{source}\t{chat}" if source else chat


def source_of(key: str) -> str:
    return msgspec.json.decode(key, type=list[str])[0] if key.startswith('\t["') else key.rpartition("\t")[0]
