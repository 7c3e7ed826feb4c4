"""Spares the network the lines that are too far from the bot to be for it, which in a busy chat is most of them.

How far is too far is learned: the weights hold a `reach`, in lines, for each kind of position.
"""

from bisect import bisect

from reticent.processors.routing.partners import partner_key
from reticent.processors.routing.words import is_question
from reticent.schemas.events import Message
from reticent.schemas.routing import RoutingState
from reticent.schemas.state import Line

# Who the author is to the bot, and what its last line is: a reply whose words are not known, a reply, or no reply.
STRANGER, EARLIER_PARTNER, LATEST_PARTNER = range(3)
UNKNOWN_REPLY, REPLY, OPEN_LINE = range(3)
AGES = (150, 450, 1500, 7200)  # of that line, or of the author's own exchange
SHAPE = (3, 3, len(AGES) + 1)
MAX_SECONDS = 86_400

Position = tuple[int, int, int, int]  # the three of SHAPE, and the lines since the bot's last one


def position(routing: RoutingState, recent: tuple[Line, ...], message: Message, now: float) -> Position | None:
    """None if the message is too far from the bot whatever the weights say."""
    if now - routing.spoke_ts > MAX_SECONDS:
        return None
    thread, distance = message.thread, 0
    for line in reversed(recent):
        if line.thread == thread:
            if line.own:
                break
            distance += 1
    else:
        return None
    role, since = STRANGER, line.ts
    if (key := partner_key(message.author.id, thread)) in routing.keys:
        rank = routing.keys.index(key)
        partner = routing.partners[rank]
        last = max(partner.told_ts, partner.called_ts)
        if rank == 0 or line.author == message.author.id:
            role, since = LATEST_PARTNER, max(last, since)
        elif now - last < AGES[-2]:
            role = EARLIER_PARTNER
    # An assumed answer has a size and no words, and a picture has neither.
    kind = OPEN_LINE if not line.author else REPLY if line.text or not line.size else UNKNOWN_REPLY
    if kind == UNKNOWN_REPLY and role != LATEST_PARTNER and not is_question(message.text):
        return None  # without the bot's words, only a question of someone else can be seen to go on from them
    return role, kind, bisect(AGES, now - since), distance
