"""Builds the prompt for one task."""

from collections.abc import Sequence

from msgspec.structs import replace

from reticent.processors.context import selection, wording
from reticent.processors.context.manner import state_block
from reticent.processors.context.quoting import Speakers, quote, quote_unless_plain
from reticent.schemas.events import ActionKind
from reticent.schemas.fields import chat_key
from reticent.schemas.outputs import Material, Prompt, action_id
from reticent.schemas.settings import Settings
from reticent.schemas.state import ChatState, Line, Mood, Task

LAST_REPLIES = 3


def build_prompt(state: ChatState, task: Task, settings: Settings, now: float) -> Prompt:
    asked = (task.target,) if task.target else task.parts
    kind: ActionKind = "image" if task.wants_image else "answer"
    chain = selection.reply_chain(state.history.recent, _parent(state, task))
    may_decline = not (task.is_explicit or task.distress)
    # A bare name may point at another person's question, and a fact in that is not the caller's.
    own_turn = settings.memory.enabled and asked[0].author == task.first.author and not task.from_bot
    prompt = Prompt(
        chat=state.chat,
        source=state.source,
        id=action_id(chat_key(state.source, state.chat), task.first.id, kind),
        kind=kind,
        message=task.first.id,
        reply_to=asked[0].id,
        thread=asked[0].thread,
        private=task.private,
        ts=now,
        deadline=now + settings.pacing.deadline_seconds,
        author=task.first.author,
        system="" if task.wants_image else _system(state, settings, task.distress, may_decline),
        user="",
        images=() if task.wants_image else selection.images(state.history.recent, asked, chain),
        language=settings.bot.language,
        may_decline=may_decline,
        last_replies=tuple(line.text for line in state.history.recent if line.own and line.text)[-LAST_REPLIES:],
        own_words=_words(asked) if own_turn else "",
        bot_names=tuple(filter(None, (*settings.bot.names, settings.bot.username))),
    )
    return with_material(prompt, Material(asked) if task.wants_image else _material(state, asked, chain, settings, now))


def with_material(prompt: Prompt, material: Material) -> Prompt:
    """The prompt, with its user turn written from this material and from nothing else."""
    words = _words(material.asked)
    user = words if prompt.kind == "image" else _user(material, prompt.ts)
    return replace(prompt, material=material, user=user, own_words=prompt.own_words and words)


def _words(asked: Sequence[Line]) -> str:
    return " ".join(line.text for line in asked if line.text)


def _parent(state: ChatState, task: Task) -> Line | None:
    if task.target is None:
        return task.parent
    return next((line for line in state.history.recent if line.id == task.target.reply_to), None)


def _system(state: ChatState, settings: Settings, distress: bool, may_decline: bool) -> str:
    """What never changes comes first, so that a provider can cache it."""
    sections = (
        wording.SAFETY if distress else "",
        settings.persona.text,
        f"In this chat you are called {quote(settings.bot.names[0])}." if settings.bot.names else "",
        wording.RULES,
        wording.REMEMBER if settings.memory.enabled else "",
        state_block(state.affect.mood or Mood(*settings.affect.S0), state.affect.markers),
        wording.MAY_DECLINE if may_decline else "",
    )
    return "\n\n".join(filter(None, sections))


def _material(
    state: ChatState, asked: Sequence[Line], chain: Sequence[Line], settings: Settings, now: float
) -> Material:
    memory, context = settings.memory, settings.context
    facts = [fact for fact in state.memory.facts if memory.enabled and fact.user == asked[0].author]
    return Material(
        asked=tuple(asked),
        parent=chain[0] if chain else None,
        background=tuple(selection.background(state.history.recent, asked, chain, context, now)),
        facts=tuple(fact for fact in facts if now - fact.ts <= memory.max_age_seconds),
        referents=tuple(
            referent for referent in state.memory.referents if now - referent.ts <= context.max_age_seconds
        ),
    )


def _user(material: Material, now: float) -> str:
    asked, speakers = material.asked, Speakers(material.lines)
    referents = [
        f"- {quote(referent.mention)} meant {quote(referent.entity)}"
        if referent.mention
        else f'- the thing discussed last, so most likely the next "it": {quote(referent.entity)}'
        for referent in material.referents
    ]
    sections = {
        wording.BACKGROUND: [speakers.render(line) for line in material.background],
        wording.REFERENTS: referents,
        wording.FACTS: [f"- {quote(fact.text)} ({_age(now - fact.ts)})" for fact in material.facts],
        wording.PARENT: [speakers.render(material.parent)] if material.parent else [],
        f"{wording.TARGET} {speakers.label(asked[0])}:": [quote_unless_plain(_words(asked))],
    }
    return "\n\n".join("\n".join([heading, *lines]) for heading, lines in sections.items() if lines)


def _age(seconds: float) -> str:
    days = int(seconds // 86_400)
    return "noted today" if days < 1 else "noted yesterday" if days == 1 else f"noted {days} days ago"
