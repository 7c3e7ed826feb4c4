"""Weights that were learned from corrections, as the log records them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from reticent.schemas.fields import Timestamp

Number = Annotated[int, Meta(ge=0, le=10**9)]


class Array(Struct, frozen=True, gc=False):
    name: str
    type: Literal["|u1", "|i1", "<i2", "<u4", "<i4", "<i8", "<f8"]  # as numpy spells it
    shape: Annotated[tuple[Number, ...], Meta(max_length=3)]
    data: bytes


class Weights(Struct, frozen=True, omit_defaults=True, gc=False):
    """What is laid over the weights that a bot starts with. Those alone are version 0, which is `Weights()`."""

    number: Number = 0
    previous: Number = 0  # the version that was in force when these were trained, and where a rollback leads
    ts: Timestamp = 0.0
    corrections: Number = 0  # how many they were trained on
    learned: bytes = b""  # a checksum of the chat and id of each of those messages
    features: tuple[str, ...] = ()  # the inputs of the addressing network
    addressing: tuple[Array, ...] = ()  # that whole network, which is small
    meaning: tuple[Array, ...] = ()  # only the changes to its table, which would not fit in a record
