"""The closed list of reasons. Each belongs to one action and one layer."""

from enum import StrEnum
from typing import Literal, Self

Action = Literal["answer", "reaction", "pending", "silent"]
Layer = Literal["routing", "suppress", "reaction", "pacing", "context", "service"]


class Reason(StrEnum):
    action: Action
    layer: Layer
    meaning: str

    def __new__(cls, value: str, action: Action = "silent", layer: Layer = "routing", meaning: str = "") -> Self:
        reason = str.__new__(cls, value)
        reason._value_ = value
        reason.action, reason.layer, reason.meaning = action, layer, meaning
        return reason

    PRIVATE = "private", "answer", "routing", "It was written in a private chat with the bot."
    REPLY = "reply", "answer", "routing", "It replies to the bot."
    MENTION = "mention", "answer", "routing", "It mentions the bot."
    NAMED = "named", "answer", "routing", "It calls the bot by name."
    FOLLOW_UP = "follow_up", "answer", "routing", "It continues an exchange with the bot."
    NOT_ADDRESSED = "not_addressed", "silent", "routing", "It is not for the bot."
    ABOUT_BOT = "about_bot", "silent", "routing", "It speaks of the bot, not to it."
    UNSURE = "unsure", "silent", "routing", "It is probably for the bot, but not surely enough to speak."
    FORWARDED = "forwarded", "silent", "routing", "It is a forward or an automatic post."
    OTHER_BOT = "other_bot", "silent", "routing", "It is a command for another bot."
    OWN_MESSAGE = "own_message", "silent", "routing", "The bot wrote it."

    STALE = "stale", "silent", "suppress", "It arrived too long after it was sent."
    MUTED = "muted", "silent", "suppress", "An admin has muted the bot."
    BOT_LOOP = "bot_loop", "silent", "suppress", "Other bots have had their turns, and no human has written since."
    REPEAT = "repeat", "silent", "suppress", "Its author has just asked the same."
    ASKED_QUIET = "asked_quiet", "silent", "suppress", "Its author asks the bot to be quiet, or has just done so."
    JAB = "jab", "silent", "suppress", "It is a jab at the bot, with no request in it."
    NUDGE = "nudge", "silent", "suppress", "It asks after an answer that is on its way."
    BARE_NAME = "bare_name", "silent", "suppress", "It holds no task: only the bot's name, or no words."
    SHARE = "share", "silent", "suppress", "The bot has written too much of the recent talk."
    CHAIN = "chain", "silent", "suppress", "The exchange with this one person has gone on long enough."
    BUDGET = "budget", "silent", "suppress", "The LLM budget of this person or chat is spent."
    IMAGE_LIMIT = "image_limit", "silent", "suppress", "The chat's image cooldown or budget forbids another image."

    LOW_VALUE = "low_value", "reaction", "reaction", "It is an acknowledgement, so an emoji is enough."
    REACTION_LIMIT = "reaction_limit", "silent", "reaction", "It is an acknowledgement, and the bot has reacted enough."

    COOLDOWN = "cooldown", "pending", "pacing", "The bot spoke a moment ago."
    BUSY = "busy", "pending", "pacing", "Another answer is under way or waits ahead of it."
    FRAGMENT = "fragment", "pending", "pacing", "It is part of a turn that may not be finished."
    ALBUM = "album", "pending", "pacing", "The rest of its album may still come."
    SHARE_WAIT = "share_wait", "pending", "suppress", "It waits for the bot's share of the talk to fall."
    OPEN_QUESTION = "open_question", "pending", "pacing", "It asks the room, and people get the first chance."
    TRANSCRIBING = "transcribing", "pending", "routing", "It is a voice note, whose words will show whom it is for."
    WAITED = "waited", "answer", "pacing", "Its turn has come."
    UNANSWERED = "unanswered", "answer", "pacing", "Nobody in the room answered it."
    MERGED = "merged", "silent", "pacing", "It is answered together with the first message of its turn."
    DELETED = "deleted", "silent", "pacing", "It was deleted or erased while it waited."
    EXPIRED = "expired", "silent", "pacing", "It waited too long."
    OVERFLOW = "overflow", "silent", "pacing", "Too many tasks of this person or chat are waiting."
    TAKEN_UP = "taken_up", "silent", "pacing", "Somebody took the question up while it waited."

    NO_SOURCE = "no_source", "silent", "context", "It asks the room, and no document clearly covers it."
    POINTED = "pointed", "answer", "context", "It is the bot's name, pointing at an earlier question."
    COMMAND = "command", "silent", "service", "It is a command, which is served without the LLM."
    NOT_SERVED = "not_served", "silent", "service", "The owner has not listed this chat."


# Routing's verdicts that make a message `addressed`.
FOR_THE_BOT = frozenset({Reason.PRIVATE, Reason.REPLY, Reason.MENTION, Reason.NAMED, Reason.FOLLOW_UP, Reason.COMMAND})
