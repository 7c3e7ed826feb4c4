"""The fold's side of aspect sentiment: it offers windows of the talk, and learns from the insights that return."""

import re

from msgspec.structs import replace

from reticent.processors import affect
from reticent.processors.chat import history
from reticent.processors.chat.step import Step
from reticent.processors.languages import all_words, any_pattern
from reticent.processors.memory import facts
from reticent.schemas import ids
from reticent.schemas.events import Insight, Message, Opinion
from reticent.schemas.outputs import Window, action_id
from reticent.schemas.settings import Settings
from reticent.schemas.state import RECENT_LINES, ChatState, Referent

_OPINIONS = 32
_REFERENTS = 4
_SPAN_CHARS = 64
_NUDGE = 1.0  # how far one insight may move tension or empathy
_ATTITUDES = {"positive": "likes", "negative": "dislikes", "neutral": "remarked on"}
_THE_BOT = all_words(lambda language: language.opinions.the_bot)
_SECOND_PERSON = re.compile(any_pattern(lambda language: language.opinions.second_person))


def offer_window(step: Step, message: Message) -> None:
    """Each message is new in one window alone, whatever was deleted since, so that no opinion counts twice."""
    state, settings = step.state, step.settings.insights
    unread = ids.appended(state.memory.unread_ids, ids.checksum(message.id), RECENT_LINES)
    if state.memory.unread + 1 < settings.window_messages:
        state.memory = replace(state.memory, unread=state.memory.unread + 1, unread_ids=unread)
        return
    state.memory = replace(state.memory, unread=0, unread_ids=b"")
    said = [line for line in state.history.recent if line.text]
    first = next((place for place, line in enumerate(said) if not line.own and ids.checksum(line.id) in unread), None)
    if first is None or not step.is_live(message.imported):
        return
    new = [line for line in said[first:] if line.own or ids.checksum(line.id) in unread]
    earlier = said[max(0, first - settings.overlap_messages) : first]
    window = action_id(step.key, message.id, "window")
    step.outputs.append(
        Window(
            chat=state.chat, source=state.source, id=window, ts=step.now, lines=(*earlier, *new), overlap=len(earlier)
        )
    )


def trusted_opinions(insight: Insight, settings: Settings) -> list[Opinion]:
    """None of an insight with a low reward, and none of the bot's own."""
    if insight.reward < settings.insights.min_reward:
        return []
    return [opinion for opinion in insight.opinions[:_OPINIONS] if opinion.speaker != settings.bot.id]


def on_insight(step: Step, insight: Insight) -> None:
    state = step.state
    if insight.id == state.memory.last_insight:
        return
    state.memory = replace(state.memory, last_insight=insight.id)
    if not (opinions := trusted_opinions(insight, step.settings)):
        return
    for opinion in opinions:
        entity = opinion.entity[:_SPAN_CHARS]
        if _is_about_bot(step, opinion) or _SECOND_PERSON.match(entity.casefold()):
            continue
        # The empty mention stands for the thing judged last, which is what the next "it" most likely means.
        for mention in dict.fromkeys([(opinion.mention or "")[:_SPAN_CHARS], ""]):
            _learn_referent(state, Referent(mention, entity, insight.as_of))
        if opinion.polarity != "neutral":
            _learn_attitude(step, opinion, entity, opinion.messages[0] if opinion.messages else insight.id)

    at_bot = [_is_about_bot(step, opinion) for opinion in opinions if opinion.polarity == "negative"]
    affect.raise_by(state, step.mood, tension=_NUDGE * any(at_bot), empathy=_NUDGE * (not all(at_bot)))


def _learn_referent(state: ChatState, new: Referent) -> None:
    others = [old for old in state.memory.referents if old.mention.casefold() != new.mention.casefold()]
    state.memory = replace(state.memory, referents=(*others[1 - _REFERENTS :], new))


def _learn_attitude(step: Step, opinion: Opinion, entity: str, message: str) -> None:
    """A new attitude to a thing replaces the old one."""
    outdated = tuple(f"{attitude} {entity} (".casefold() for attitude in _ATTITUDES.values())
    facts.drop(step.state, lambda fact: fact.user == opinion.speaker and fact.text.casefold().startswith(outdated))
    text = f'{_ATTITUDES[opinion.polarity]} {entity} ("{opinion.opinion[:_SPAN_CHARS]}")'
    facts.learn(step, opinion.speaker, text, message)


def _is_about_bot(step: Step, opinion: Opinion) -> bool:
    bot, entity = step.settings.bot, opinion.entity.strip().casefold().removeprefix("@")
    if entity in _THE_BOT or entity in {name.casefold() for name in (*bot.names, bot.username) if name}:
        return True
    reason = history.reason_of(step.state, opinion.messages[0]) if opinion.messages else None
    was_addressed = reason is not None and (reason.action != "silent" or reason.layer == "suppress")
    return was_addressed and any(_SECOND_PERSON.match(span) for span in (entity, (opinion.mention or "").casefold()))
