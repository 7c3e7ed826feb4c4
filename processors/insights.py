"""The fold's side of aspect sentiment: it offers windows of the talk, and learns from the insights that return."""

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
_SECOND_PERSON = frozenset({"you", "bot", "the bot", "this bot", "ты", "бот", "этот бот", "你", "机器人"})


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
    if insight.id == state.last_insight or memory.is_void(state, insight.as_of):
        return
    state.last_insight = insight.id
    opinions = [opinion for opinion in insight.opinions[:_OPINIONS] if opinion.speaker != step.settings.bot.id]
    for opinion in opinions:
        entity = opinion.entity[:_SPAN_CHARS]
        if opinion.mention:
            mention = opinion.mention[:_SPAN_CHARS]
            others = [referent for referent in state.referents if referent.mention.casefold() != mention.casefold()]
            state.referents = (*others[1 - _REFERENTS :], Referent(mention, entity, insight.as_of))
        if opinion.polarity != "neutral" and not _is_about_bot(step, opinion):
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
    if entity in {name.casefold() for name in (*bot.names, bot.username) if name}:
        return True
    reasons = [history.reason_of(step.state, message) for message in opinion.messages]
    was_addressed = any(reason and (reason.action != "silent" or reason.layer == "suppress") for reason in reasons)
    return entity in _SECOND_PERSON and (was_addressed or entity not in ("you", "ты", "你"))
