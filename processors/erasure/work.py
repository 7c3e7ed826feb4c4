"""Brings a prompt or a response up to date with the erasures that came after the fold had made it."""

from collections.abc import Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from reticent.processors.context import with_material
from reticent.schemas.events import Erasure
from reticent.schemas.material import Material
from reticent.schemas.outputs import Prompt, Request, Response, Shown
from reticent.schemas.state import Line

Work = TypeVar("Work", Prompt, Response)

_KEPT = (*Request.__struct_fields__, "author", "calls", "input_tokens", "output_tokens", "cost", "tools")


def current(work: Work, erasures: Sequence[Erasure]) -> Work:
    """It is marked `erased` if nothing of it may go on. `erasures` are its chat's, and may include older ones."""
    later = [erasure for erasure in erasures if erasure.number > work.erasures]
    if not later or work.erased or work.kind == "reaction":
        return work
    messages = {message for erasure in later for message in erasure.messages}
    users = {erasure.user for erasure in later if erasure.user}
    if not messages.isdisjoint((work.id, work.message, work.reply_to)):
        return without_words(work)
    if isinstance(work, Response):
        is_clean = messages.isdisjoint(work.shown.messages) and users.isdisjoint(work.shown.authors)
        return replace(work, basis=None) if is_clean else without_words(work)
    return _rewritten(replace(work, erasures=max(erasure.number for erasure in later)), messages, users)


def shown_in(prompt: Prompt) -> Shown:
    """What a response to it may repeat."""
    material = prompt.material or Material(())
    lines = [*material.lines, *(line for remark in material.remarks for line in (remark.line, remark.naming))]
    messages = [*(line.id for line in lines), *(fact.message for fact in material.facts)]
    return Shown(tuple(messages), tuple(dict.fromkeys([prompt.author, *(line.author for line in lines)])))


def _rewritten(prompt: Prompt, messages: set[str], users: set[str]) -> Prompt:
    """Only what people wrote themselves stays. The bot's lines, facts and referents might repeat what is erased."""

    def stays(line: Line) -> bool:
        is_unknown = bool(users) and not line.author  # a quote that did not name its author
        return not (line.own or line.id in messages or line.author in users or is_unknown)

    old = prompt.material
    if old is None or prompt.author in users or not stays(old.asked[0]):
        return without_words(prompt)
    new = Material(
        asked=tuple(filter(stays, old.asked)),
        parent=old.parent if old.parent and stays(old.parent) else None,
        background=tuple(filter(stays, old.background)),
    )
    images = tuple(image for image in prompt.images if image in {line.image for line in new.lines})
    abilities = replace(prompt.abilities, reminders=())
    return with_material(replace(prompt, images=images, last_replies=(), abilities=abilities), new)


def without_words(work: Work) -> Work:
    """Only its ids, its times and what it has cost stay."""
    fields: dict[str, Any] = {"system": "", "user": ""} if isinstance(work, Prompt) else {}
    fields |= {name: getattr(work, name) for name in _KEPT if hasattr(work, name)}
    fields["erased"] = True
    return type(work)(**fields)
