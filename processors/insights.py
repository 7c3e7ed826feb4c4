"""The fold's side of aspect sentiment: it offers windows of the talk, and learns from the insights that return."""

import re

from msgspec.structs import replace

from reticent.processors import memory
from reticent.processors.affect import CEILING
from reticent.processors.chat import history
from reticent.processors.chat.step import Step
from reticent.schemas.events import Insight, Message, Opinion
from reticent.schemas.outputs import Window, action_id
from reticent.schemas.state import Referent

_OPINIONS = 32
_REFERENTS = 4
_SPAN_CHARS = 64
_NUDGE = 1.0  # how far one insight may move tension or empathy
_ATTITUDES = {"positive": "likes", "negative": "dislikes", "neutral": "remarked on"}
_THE_BOT = frozenset({"bot", "the bot", "this bot", "бот", "этот бот", "机器人", "这个机器人"})
_SECOND_PERSON = re.compile(r"(u|you|your|ты|тебя|тво[йяеёи]|вы|ваш[аеи]?)\b|[你您]")


def offer_window(step: Step, message: Message) -> None:
    state, size = step.state, step.settings.insights.window_messages
    state.unread += 1
    if state.unread < size:
        return
    first = [place for place, line in enumerate(state.recent) if not line.own][-size:][0]
    lines = tuple(line for line in state.recent[first:] if line.text)
    state.unread = 0
    if lines and step.is_live(message.imported):
        window = action_id(step.key, message.id, "window")
        step.outputs.append(Window(chat=state.chat, source=state.source, id=window, ts=state.clock, lines=lines))


def on_insight(step: Step, insight: Insight) -> None:
    state = step.state
    if insight.id == state.last_insight:
        return
    state.last_insight = insight.id
    opinions = [opinion for opinion in insight.opinions[:_OPINIONS] if opinion.speaker != step.settings.bot.id]
    for opinion in opinions:
        entity = opinion.entity[:_SPAN_CHARS]
        if _is_about_bot(step, opinion) or _SECOND_PERSON.match(entity.casefold()):
            continue
        # The empty mention stands for the thing judged last, which is what the next "it" most likely means.
        for mention in dict.fromkeys([(opinion.mention or "")[:_SPAN_CHARS], ""]):
            others = [referent for referent in state.referents if referent.mention.casefold() != mention.casefold()]
            state.referents = (*others[1 - _REFERENTS :], Referent(mention, entity, insight.as_of))
        if opinion.polarity != "neutral":
            _learn_attitude(step, opinion, entity, opinion.messages[0] if opinion.messages else insight.id)
    at_bot = [_is_about_bot(step, opinion) for opinion in opinions if opinion.polarity == "negative"]
    mood = step.mood
    state.mood = replace(
        mood,
        tension=min(CEILING, mood.tension + _NUDGE * any(at_bot)),
        empathy=min(CEILING, mood.empathy + _NUDGE * (not all(at_bot))),
    )


def _learn_attitude(step: Step, opinion: Opinion, entity: str, message: str) -> None:
    """A new attitude to a thing replaces the old one."""
    outdated = tuple(f"{attitude} {entity} (".casefold() for attitude in _ATTITUDES.values())
    step.state.facts = tuple(
        fact
        for fact in step.state.facts
        if fact.user != opinion.speaker or not fact.text.casefold().startswith(outdated)
    )
    text = f'{_ATTITUDES[opinion.polarity]} {entity} ("{opinion.opinion[:_SPAN_CHARS]}")'
    memory.learn(step, opinion.speaker, text, message)


def _is_about_bot(step: Step, opinion: Opinion) -> bool:
    bot, entity = step.settings.bot, opinion.entity.strip().casefold().removeprefix("@")
    if entity in _THE_BOT or entity in {name.casefold() for name in (*bot.names, bot.username) if name}:
        return True
    reason = history.reason_of(step.state, opinion.messages[0]) if opinion.messages else None
    was_addressed = reason is not None and (reason.action != "silent" or reason.layer == "suppress")
    return was_addressed and any(_SECOND_PERSON.match(span) for span in (entity, (opinion.mention or "").casefold()))
