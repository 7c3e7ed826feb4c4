"""Which messages make up one task: fragments, albums, and a bare name with the question that it points at."""

import re

from msgspec.structs import replace

from reticent.processors import reaction
from reticent.processors.chat import history
from reticent.processors.chat.history import TASK_CHARS
from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import HOLDS, Arrival, Finding, Turn
from reticent.processors.meaning import Meaning
from reticent.processors.pacing import timing
from reticent.schemas.events import Message
from reticent.schemas.reasons import Reason
from reticent.schemas.state import UNKNOWN_TIME, BareCall, ChatState, Line, Task

MAX_PARTS = 10  # the most that an album holds
QUESTION = 0.6
_DISTRESS, _UNFINISHED, _IMAGE_REQUEST = 0.6, 0.7, 0.8
_POINTING_SECONDS, _BARE_CALL_SECONDS = 180, 60
_CALLS = (Reason.REPLY, Reason.MENTION, Reason.NAMED)
_OPEN_ENDS = (",", ":", "，", "：", "、", "...", "…", " -", "—")
_CLOSED_ENDS = ("?", "？", "!", "！")
_WORD_CHARACTER = re.compile(r"[^\W_]")
_POINTER = re.compile("[\\^↑⬆☝👆]")


def owed(step: Step, task: Task, message: Message, words: str, meaning: Meaning) -> Task:
    """The task of a message that the bot may answer, with all that an answer needs."""
    pacing, distress = step.settings.pacing, meaning.distress >= _DISTRESS
    parent = history.find(step.state, message.reply_to) or _quoted_parent(step, message)
    bare = _is_bare(message, words)
    wait = pacing.album_seconds if message.album else 0.0
    if not (bare or distress or message.album) and _is_unfinished(step, task.first, words.rstrip(), meaning):
        wait = pacing.fragment_seconds
    return replace(
        task,
        parts=(history.with_text(task.first, message.text, TASK_CHARS),),
        ready=step.now + wait,
        target=_pointed_at(step.state, message, parent, words) if bare else None,
        parent=parent,
        private=message.private,
        distress=distress,
        wants_image=step.settings.images.generate and meaning.image_request >= _IMAGE_REQUEST and task.is_explicit,
        low_share=timing.is_promised_soon(step, message.author.id),
        from_bot=message.author.is_bot,
        from_admin=message.author.is_admin and not message.private,
        imported=message.imported,
        assumed=message.assumed,
        for_caller=bool(message.receipt),
    )


def is_bare_name(step: Step, arrival: Arrival) -> Finding:
    bare = _is_bare(arrival.message, arrival.words)
    return Finding(bare and not (arrival.task.target or reaction.is_enough(step, arrival)))


def points_at_question(step: Step, turn: Turn) -> Finding | None:
    return HOLDS if turn.task.target else None


def continues_task(step: Step, arrival: Arrival) -> Finding | None:
    return HOLDS if arrival.continues and not reaction.is_enough(step, arrival) else None


def continues_album(step: Step, arrival: Arrival) -> Finding | None:
    return continues_task(step, arrival) if arrival.message.album else None


def note_bare_call(state: ChatState, line: Line) -> None:
    state.pacing = replace(state.pacing, bare_call=BareCall(line.author, line.thread, state.clock))


def take_bare_call(state: ChatState, message: Message) -> bool:
    """Whether the author's last message, a moment ago, was the bot's bare name. It counts for one message."""
    if not (call := state.pacing.bare_call):
        return False
    expired = state.clock - call.ts > _BARE_CALL_SECONDS
    follows = not expired and (call.author, call.thread) == (message.author.id, message.thread)
    if follows or expired:
        state.pacing = replace(state.pacing, bare_call=None)
    return follows


def completes_call(step: Step, message: Message) -> bool:
    """For a question: it comes seconds after its author's call, which looked whole but asked nothing."""
    state, spoke_ts, patience = step.state, step.state.speech.spoke_ts, 2 * step.settings.pacing.fragment_seconds
    if spoke_ts is None or step.now - spoke_ts > patience:
        return False
    answer = next((line for line in reversed(state.history.recent) if line.own), None)
    call = answer and history.find(state, answer.reply_to)
    if not call or call.question or (call.author, call.thread) != (message.author.id, message.thread):
        return False
    return history.reason_of(state, call.id) in _CALLS and step.now - call.ts <= patience


def continued_task(step: Step, message: Message, follows: bool) -> Task | None:
    """The waiting task that the message is a further part of. `follows`: it is for the bot, without a new call."""
    for task in reversed(step.state.pacing.tasks):
        last = task.parts[-1]
        if (last.author, last.thread) != (message.author.id, message.thread) or task.is_unasked:
            continue
        if message.album or last.album:
            belongs = message.album == last.album
        else:
            unfinished = task.ready > step.now and not task.over_share
            belongs = unfinished or (follows and step.now - last.ts <= step.settings.pacing.fragment_seconds)
        has_room = len(task.parts) < MAX_PARTS and (message.album or _room(task) > 0)
        return task if belongs and has_room else None
    return None


def extended(step: Step, task: Task, arrival: Arrival) -> Task:
    """The task with one more part. A question mark closes it; anything else may be followed by more."""
    pacing, new = step.settings.pacing, arrival.task
    wait = 0.0 if arrival.words.rstrip().endswith(("?", "？")) or new.distress else pacing.fragment_seconds
    return replace(
        task,
        parts=(*task.parts, replace(new.first, text=new.first.text[: _room(task)])),
        ready=step.now + (pacing.album_seconds if new.first.album else wait),
        distress=task.distress or new.distress,
        over_share=task.over_share and not new.distress,
        wants_image=task.wants_image or new.wants_image,
    )


def _room(task: Task) -> int:
    return max(0, TASK_CHARS - sum(len(part.text) for part in task.parts))


def _is_bare(message: Message, words: str) -> bool:
    """The bot's name and nothing else. A lone "?" or "+" in reply to the bot is a task, not a bare name."""
    # In a group, a clip with no words is a gesture, like a sticker.
    if any(each.kind != "video" or message.private or message.text for each in message.attachments):
        return False
    return not (message.image or _WORD_CHARACTER.search(words)) and (words != message.text or not words.strip())


def _is_unfinished(step: Step, line: Line, words: str, meaning: Meaning) -> bool:
    if words.endswith(_CLOSED_ENDS):
        return False
    looks_open = words.endswith(_OPEN_ENDS) or (not line.question and _types_in_pieces(step, line))
    return meaning.unfinished >= _UNFINISHED or (looks_open and meaning.low_value < 0.5)


def _types_in_pieces(step: Step, line: Line) -> bool:
    """Its author sent the bot's name as a message of its own, seconds ago."""
    start = step.now - step.settings.pacing.fragment_seconds
    just_said = (other for other in step.state.history.recent if other.author == line.author and other.ts >= start)
    return any(history.reason_of(step.state, other.id) is Reason.BARE_NAME for other in just_said)


def _quoted_parent(step: Step, message: Message) -> Line | None:
    """The parent as the platform quotes it, for one that the chat no longer holds."""
    if not (message.reply_to and (message.reply_to_text or message.reply_to_image or message.reply_to_attachments)):
        return None
    author, text = message.reply_to_author or "", message.reply_to_text
    own = bool(author) and author == step.settings.bot.id
    attachment = history.described(message.reply_to_attachments)
    line = Line(message.reply_to, UNKNOWN_TIME, author, image=message.reply_to_image, own=own, attachment=attachment)
    return replace(history.with_text(line, text), question=text.rstrip().endswith(("?", "？")))


def _pointed_at(state: ChatState, message: Message, parent: Line | None, words: str) -> Line | None:
    """The unanswered message that a bare name replies to, or its author's question just before."""
    if parent:
        return parent if not parent.own and _is_open(state, parent) and (parent.text or parent.attachment) else None
    for line in reversed(state.history.recent):
        if line.own or line.id == message.id or (line.author, line.thread) != (message.author.id, message.thread):
            continue
        if state.clock - line.ts > _POINTING_SECONDS:
            break
        if line.question or (_POINTER.search(words) and history.reason_of(state, line.id) is not Reason.BARE_NAME):
            return line if _is_open(state, line) else None
    return None


def _is_open(state: ChatState, line: Line) -> bool:
    reason = history.reason_of(state, line.id)
    answered = any(other.own and other.reply_to == line.id for other in state.history.recent)
    pointed_at = any(task.target and task.target.id == line.id for task in state.pacing.tasks)
    waiting = reason is not None and reason.action == "pending" and reason is not Reason.OPEN_QUESTION
    return not (answered or pointed_at or waiting or reason is Reason.MERGED)
