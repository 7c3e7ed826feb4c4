"""What routing remembers of who spoke to whom, beyond the chat's recent lines. It holds no text, name or id."""

from msgspec import Struct

MAX_PARTNERS = 10
NEVER = -1e9  # long before any timestamp


class Partner(Struct, frozen=True, array_like=True, gc=False):
    """One person's exchange with the bot, in one thread."""

    told_ts: float = NEVER  # when the bot last spoke to them
    told: int = 0  # how often, up to a cap
    called_ts: float = NEVER  # when they last called the bot
    called: int = 0


class RoutingState(Struct, frozen=True, array_like=True, gc=False):
    keys: tuple[int, ...] = ()  # a checksum of each partner's id and thread, the latest first
    partners: tuple[Partner, ...] = ()
    spoke_ts: float = NEVER  # when the bot last spoke to anyone
