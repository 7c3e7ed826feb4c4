"""What routing remembers of who spoke to whom."""

from msgspec import Struct


class Talk(Struct, frozen=True, array_like=True, gc=False):
    partner: str = ""  # whom the bot last spoke to
    spoke_ts: float = 0.0
