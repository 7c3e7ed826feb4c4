"""Which erased ids take an event's words, and what is left of it."""

from collections.abc import Callable, Container

from msgspec.structs import replace

from reticent.schemas.events import (
    Author,
    Edit,
    Event,
    FactLearned,
    Insight,
    Message,
    Opinion,
    Outcome,
    ReminderSet,
    Transcript,
)
from reticent.schemas.outputs import action_id

Derived = Outcome | FactLearned | Insight | ReminderSet

# What is kept is listed, so that a new field of a message is erased until somebody decides otherwise.
_KEPT = "chat source id ts received_ts receipt reply_to reply_to_author thread private imported assumed"


def ids_of(event: Event) -> tuple[str, ...]:
    """The ids by which an `Erasure` may name the event."""
    match event:
        case Message() | Edit() | Transcript() | Insight():
            return (event.id,)
        case Outcome():
            return (event.id, *event.sent)
        case FactLearned():
            return (action_id(event.key, event.message, "fact"),)
        case ReminderSet():
            return (action_id(event.key, event.id, "reminder"),)
    return ()


def is_derived(event: Event, bot: str) -> bool:
    """Whether the bot or a model wrote it, from what people said."""
    return isinstance(event, Derived) or (type(event) is Message and event.author.id == bot)


def drawn_from(event: Event, bot: str) -> tuple[str, ...]:
    """The messages that a derived event answers or rests on. It is erased together with any of them."""
    match event:
        case Outcome() | FactLearned() | ReminderSet():
            return (event.message,)
        case Insight():
            return tuple(message for opinion in event.opinions for message in opinion.messages)
        case Message(reply_to=str(parent)) if event.author.id == bot:
            return (parent,)
    return ()


def words_of(event: Event) -> str:
    match event:
        case Message():
            return " ".join([event.text, *event.links, *(attachment.name for attachment in event.attachments)])
        case Edit() | Transcript() | Outcome() | FactLearned() | ReminderSet():
            return event.text
        case Insight():
            return " ".join(f"{opinion.entity} {opinion.opinion}" for opinion in event.opinions)
    return ""


def redact(event: Event, erased: Container[str], bot: str) -> Event:
    """The event without the words of the erased ids. It is the same object if it has none of them."""
    if isinstance(event, Insight) and event.id not in erased:
        return without_opinions(event, lambda opinion: any(id in erased for id in opinion.messages))
    if any(id in erased for id in (*ids_of(event), *drawn_from(event, bot))):
        return without_words(event) if isinstance(event, Message) else _without_text(event)
    if isinstance(event, Message) and event.reply_to and event.reply_to in erased:
        return without_quote(event)
    return event


def without_words(message: Message) -> Message:
    kept = {name: getattr(message, name) for name in _KEPT.split()}
    return Message(**kept, author=Author(message.author.id, is_bot=message.author.is_bot), erased=True)


def without_quote(message: Message) -> Message:
    return replace(message, reply_to_text="", reply_to_image=None, reply_to_attachments=(), quote="")


def without_opinions(insight: Insight, is_erased: Callable[[Opinion], bool]) -> Insight:
    """Each opinion names its own messages, so the others of the same window stay."""
    kept = tuple(opinion for opinion in insight.opinions if not is_erased(opinion))
    return insight if kept == insight.opinions else replace(insight, opinions=kept)


def _without_text(event: Event) -> Event:
    return replace(event, opinions=()) if isinstance(event, Insight) else replace(event, text="")
