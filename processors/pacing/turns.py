"""Which messages make up one turn: fragments, albums, and a bare name with the question that it points at."""

import re

from msgspec.structs import astuple, replace

from reticent.processors.chat import history
from reticent.processors.chat.step import Step, Turn
from reticent.processors.meaning import Meaning
from reticent.processors.routing.addressee import addressee, people_in
from reticent.schemas.events import Features, Message
from reticent.schemas.reasons import Reason
from reticent.schemas.state import ChatState, Line, Task

TASK_CHARS = 4096
MAX_PARTS = 10  # the most that an album holds
QUESTION = 0.6
_DISTRESS, _UNFINISHED, _IMAGE_REQUEST = 0.6, 0.7, 0.8
_POINTING_SECONDS, SUMMONS_SECONDS = 180, 60

_CALLS = (Reason.REPLY, Reason.MENTION, Reason.NAMED)
_OPEN_ENDS = (",", ":", "，", "：", "、", "...", "…", " -", "—")
_CLOSED_ENDS = ("?", "？", "!", "！")
_SIGN = re.compile(r"[^\W_]")
_POINTER = re.compile("[\\^↑⬆☝👆]")


def build(step: Step, message: Message, line: Line, words: str, meaning: Meaning, x: Features, route: Reason) -> Turn:
    now, pacing = step.state.clock, step.settings.pacing
    distress = meaning.distress >= _DISTRESS
    parent = history.find(step.state, message.reply_to) or _quoted_parent(step, message)
    bare = is_bare(message, words)
    wait = pacing.album_seconds if message.album else 0.0
    if not (bare or distress or message.album) and _is_unfinished(words.rstrip(), meaning):
        wait = pacing.fragment_seconds
    task = Task(
        parts=(history.with_text(line, message.text, TASK_CHARS),),
        route=route,
        since=now,
        ready=now + wait,
        target=_pointed_at(step.state, message, parent, words) if bare else None,
        parent=parent,
        private=message.private,
        distress=distress,
        wants_image=step.settings.images.generate
        and meaning.image_request >= _IMAGE_REQUEST
        and route not in (Reason.FOLLOW_UP, Reason.OPEN_QUESTION),
        from_bot=message.author.is_bot,
        imported=message.imported,
        assumed=message.assumed,
        low_value=meaning.low_value,
        features=astuple(x),
    )
    return Turn(message, meaning, words, task)


def is_bare(message: Message, words: str) -> bool:
    """The bot's name and nothing else. A lone "?" or "+" in reply to the bot is a turn, not a bare name."""
    return not (message.image or _SIGN.search(words)) and (words != message.text or not words.strip())


def _is_unfinished(words: str, meaning: Meaning) -> bool:
    if words.endswith(_CLOSED_ENDS):
        return False
    return meaning.unfinished >= _UNFINISHED or (words.endswith(_OPEN_ENDS) and meaning.low_value < 0.5)


def _quoted_parent(step: Step, message: Message) -> Line | None:
    if not (message.reply_to and (message.reply_to_text or message.reply_to_image)):
        return None
    author, text = message.reply_to_author or "", message.reply_to_text
    own = bool(author) and author == step.settings.bot.id
    line = Line(message.reply_to, step.state.clock, author, "", "", 0, image=message.reply_to_image, own=own)
    return replace(history.with_text(line, text), question=text.rstrip().endswith(("?", "？")))


def _pointed_at(state: ChatState, message: Message, parent: Line | None, words: str) -> Line | None:
    """The unanswered message that a bare name replies to, or its author's question just before."""
    if parent:
        return parent if not parent.own and _is_open(state, parent) and parent.text else None
    for line in reversed(state.recent):
        if line.own or line.id == message.id or (line.author, line.thread) != (message.author.id, message.thread):
            continue
        if state.clock - line.ts > _POINTING_SECONDS:
            break
        if line.question or (_POINTER.search(words) and history.reason_of(state, line.id) is not Reason.BARE_NAME):
            return line if _is_open(state, line) else None
    return None


def _is_open(state: ChatState, line: Line) -> bool:
    reason = history.reason_of(state, line.id)
    answered = any(other.own and other.reply_to == line.id for other in state.recent)
    pointed_at = any(task.target and task.target.id == line.id for task in state.tasks)
    waiting = reason is not None and reason.action == "pending" and reason is not Reason.OPEN_QUESTION
    return not (answered or pointed_at or waiting or reason is Reason.MERGED)


def follows_summons(state: ChatState, message: Message) -> bool:
    """Its author's last message, a moment ago, was the bot's bare name."""
    if not state.summons:
        return False
    author, thread, ts = state.summons
    return (author, thread) == (message.author.id, message.thread) and state.clock - ts <= SUMMONS_SECONDS


def completes_call(step: Step, message: Message) -> bool:
    """A question that comes seconds after its author's call, which looked whole but asked nothing."""
    state, patience = step.state, 2 * step.settings.pacing.fragment_seconds
    if state.spoke_ts is None or state.clock - state.spoke_ts > patience:
        return False
    answer = next((line for line in reversed(state.recent) if line.own), None)
    call = answer and history.find(state, answer.reply_to)
    if not call or call.question or (call.author, call.thread) != (message.author.id, message.thread):
        return False
    just_called = history.reason_of(state, call.id) in _CALLS and state.clock - call.ts <= patience
    return just_called and not addressee(message.text, people_in(state.recent))


def continued_task(step: Step, message: Message, follows: bool) -> Task | None:
    """The waiting turn that the message is a further part of. `follows`: it is for the bot, without a new call."""
    now = step.state.clock
    for task in reversed(step.state.tasks):
        last = task.parts[-1]
        if (last.author, last.thread) != (message.author.id, message.thread) or task.route is Reason.OPEN_QUESTION:
            continue
        if message.album or last.album:
            belongs = message.album == last.album
        else:
            unfinished = task.ready > now and not task.over_share
            belongs = unfinished or (follows and now - last.ts <= step.settings.pacing.fragment_seconds)
        has_room = len(task.parts) < MAX_PARTS and sum(len(part.text) for part in task.parts) < TASK_CHARS
        return task if belongs and (has_room or message.album) and len(task.parts) < MAX_PARTS else None
    return None


def extend(step: Step, task: Task, turn: Turn) -> Task:
    """The task with one more part. A question mark closes the turn; anything else may be followed by more."""
    pacing, new = step.settings.pacing, turn.task
    wait = 0.0 if turn.words.rstrip().endswith(("?", "？")) or new.distress else pacing.fragment_seconds
    room = max(0, TASK_CHARS - sum(len(part.text) for part in task.parts))
    return replace(
        task,
        parts=(*task.parts, replace(new.first, text=new.first.text[:room])),
        ready=step.state.clock + (pacing.album_seconds if new.first.album else wait),
        distress=task.distress or new.distress,
        over_share=task.over_share and not new.distress,
        wants_image=task.wants_image or new.wants_image,
    )
