"""Builds the prompt for one task."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from reticent.processors.chat.clock import HOUR
from reticent.processors.context import selection, wording
from reticent.processors.context.budget import Candidates, fit
from reticent.processors.context.manner import askers_state, request, state_block
from reticent.processors.context.quoting import quote
from reticent.processors.context.user_turn import user_turn, words_of
from reticent.schemas.events import ActionKind
from reticent.schemas.fields import chat_key
from reticent.schemas.material import Document, Material, Scope
from reticent.schemas.outputs import Prompt, action_id
from reticent.schemas.settings import Context, Settings
from reticent.schemas.state import ChatState, Line, Task

LAST_REPLIES = 3
REFERENT_SECONDS = HOUR


def build_prompt(state: ChatState, task: Task, settings: Settings, now: float) -> Prompt:
    asked = (task.target,) if task.target else task.parts
    kind: ActionKind = "image" if task.wants_image else "answer"
    chain = selection.reply_chain(state.history.recent, _parent(state, task))
    may_decline = not (task.is_explicit or task.distress)
    # A bare name may point at another person's question, and a fact in that is not the caller's.
    own_turn = settings.memory.enabled and asked[0].author == task.first.author and not task.from_bot
    own = askers_state(state, task, settings.affect)
    block = state_block(state, task, own, settings.affect)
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
        system="" if task.wants_image else _system(task, block, settings, may_decline),
        user="",
        manner="" if task.wants_image else request(task, own, settings),
        images=() if task.wants_image else selection.images(state.history.recent, asked, chain),
        language=settings.bot.language,
        timezone=settings.bot.timezone,
        scope=scope_of(settings),
        may_decline=may_decline,
        last_replies=tuple(line.text for line in state.history.recent if line.own and line.text)[-LAST_REPLIES:],
        own_words=words_of(asked) if own_turn else "",
        bot_names=tuple(filter(None, (*settings.bot.names, settings.bot.username))),
    )
    if task.wants_image:
        return with_material(prompt, Material(asked))
    return with_material(prompt, fit(_candidates(state, asked, chain, settings, now), prompt, settings.context.tokens))


def with_material(prompt: Prompt, material: Material) -> Prompt:
    """The prompt, with its user turn written from this material and from nothing else."""
    words = words_of(material.asked)
    user = user_turn(material, prompt.ts, prompt.timezone) if prompt.kind == "answer" else words
    return replace(prompt, material=material, user=user, own_words=prompt.own_words and words)


def scope_of(settings: Settings) -> Scope:
    """With memory off, the bot sees no further back than its state does: the last lines, by default for an hour."""
    context, remembers = settings.context, settings.memory.enabled
    is_default = context.max_age_seconds == Context().max_age_seconds
    max_age_seconds = HOUR if is_default and not remembers else context.max_age_seconds
    return Scope(context.tokens, max_age_seconds, searches=remembers, opens_links=settings.links.enabled)


def _parent(state: ChatState, task: Task) -> Line | None:
    if task.target is None:
        return task.parent
    return next((line for line in state.history.recent if line.id == task.target.reply_to), None)


def _system(task: Task, block: str, settings: Settings, may_decline: bool) -> str:
    """What never changes comes first, so that a provider can cache it."""
    sections = (
        wording.SAFETY if task.distress else "",
        settings.persona.text,
        f"In this chat you are called {quote(settings.bot.names[0])}." if settings.bot.names else "",
        f"{wording.RULES} {wording.NO_PROMISES}",
        wording.REMEMBER if settings.memory.enabled else "",
        block,
        wording.USE_BACKGROUND,
        wording.MAY_DECLINE if may_decline else "",
    )
    return "\n\n".join(filter(None, sections))


def _candidates(
    state: ChatState, asked: Sequence[Line], chain: Sequence[Line], settings: Settings, now: float
) -> Candidates:
    """What the chat's state can give. Gathering later starts from what is chosen here."""
    recent, memory, since = state.history.recent, settings.memory, now - scope_of(settings).max_age_seconds
    facts = [fact for fact in state.memory.facts if memory.enabled and fact.user == asked[0].author]
    carriers = [line for line in (*asked, *chain[:1]) if line.attachment]
    material = Material(
        asked=tuple(asked),
        parent=chain[0] if chain else None,
        facts=tuple(fact for fact in facts if now - fact.ts <= memory.max_age_seconds),
        referents=tuple(each for each in state.memory.referents if each.ts >= max(since, now - REFERENT_SECONDS)),
        documents=tuple(Document("attachment", line.attachment, note=wording.NOT_AT_HAND) for line in carriers),
    )
    of_thread = selection.newest(recent, asked, since=0)
    return Candidates(
        material,
        chain=[line for line in chain[1:] if line.own or selection.says_something(line)],
        newest=[line for line in of_thread if line.ts >= since],
        previous={line.id: earlier.id for line, earlier in pairwise(of_thread)},
        order={line.id: place for place, line in enumerate(recent)},
    )
