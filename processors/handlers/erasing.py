"""Deletions and `/forget`. Everything in a chat's state that holds words is cleared here."""

from collections.abc import Sequence

from msgspec.structs import replace

from reticent.processors.chat import clock, history
from reticent.processors.chat.step import Step
from reticent.processors.erasure import distinctive_words, words_in
from reticent.processors.erasure import state as erased
from reticent.processors.handlers import record
from reticent.processors.memory import facts
from reticent.processors.pacing import queue
from reticent.processors.routing import partners
from reticent.processors.service import reminders
from reticent.schemas.events import Erasure, Message, Snapshot
from reticent.schemas.reasons import Reason
from reticent.schemas.state import RECENT_LINES, ChatState, Line


def on_delete(step: Step, message: str) -> None:
    state = step.state
    if erased.is_erased(state, message) and not history.find(state, message):
        return
    line = history.find(state, message)
    _erase(step, [message], knows_all_words=line is not None and _is_whole(line))
    if (line := history.find(state, message)) and not line.own:  # a reply of the bot stays in its share
        history.rewrite(state, line, None)


def forget(step: Step, command: Message) -> None:
    state, user = step.state, command.author.id
    lines = [line for line in state.history.recent if line.author == user]
    messages = [
        *(line.id for line in lines),
        *(part.id for task in state.pacing.tasks for part in task.parts if part.author == user),
        *(reminder.message for reminder in reminders.of_person(state, user)),
        *(answer.message for answer in state.speech.in_flight if answer.author == user),
    ]
    # A message and its answer take two lines, so in a younger chat no line can have left the recent ones.
    is_young = state.history.count <= RECENT_LINES // 2
    _erase(step, messages, is_young and all(line.own or _is_whole(line) for line in lines), command)
    erased.note_user(state, user, min(command.ts, step.now))
    clock.forget_leap(state)
    partners.reset(state)


def announce(step: Step, messages: Sequence[str], command: Message | None = None) -> None:
    """Remember that these are erased, and tell everything else that may hold their words."""
    state = step.state
    erased.note_messages(state, dict.fromkeys(messages))
    if step.profiles.speech == "reported":
        erasure = Erasure(
            chat=state.chat,
            source=state.source,
            ts=step.now,
            number=state.erased.count,
            messages=tuple(dict.fromkeys(messages)),
            user=command.author.id if command else None,
            command=command.id if command else None,
            bot=step.settings.bot.id,
        )
        step.outputs.append(erasure)


def snapshot(state: ChatState) -> Snapshot:
    return Snapshot(chat=state.chat, source=state.source, ts=state.clock, state=replace(state))


def _erase(step: Step, messages: list[str], knows_all_words: bool, command: Message | None = None) -> None:
    """A chat that does not know all the words cannot tell which of the bot's lines repeat them, and clears all."""
    state, user = step.state, command.author.id if command else None
    replies, words = _repeats(state.history.recent, messages)
    messages = [*messages, *replies]

    def is_cleared(line: Line) -> bool:
        in_doubt = not knows_all_words if line.own else bool(user) and not line.author
        return line.id in messages or line.author == user or in_doubt

    erased.note_erasure(state, replies_in_doubt=bool(user) or not knows_all_words)
    announce(step, messages, command)
    history.rewrite_all(state, lambda line: _blank(line) if is_cleared(line) else line)
    facts.erase(state, lambda fact: fact.user == user or fact.message in messages or bool(words & words_in(fact.text)))
    reminders.drop(state, lambda reminder: reminder.user == user or reminder.message in messages)
    for task in state.pacing.tasks:
        kept = tuple(part for part in task.parts if not is_cleared(part))
        if not kept or (task.target and is_cleared(task.target)):
            record.end(step, task, Reason.DELETED)
            continue
        for part in task.parts:
            if part not in kept:
                record.decision(step, task, part.id, Reason.DELETED)
        parent = None if task.parent and is_cleared(task.parent) else task.parent
        queue.swap(state, task, replace(task, parts=kept, parent=parent))
    step.erased = True


def _repeats(lines: Sequence[Line], messages: list[str]) -> tuple[list[str], set[str]]:
    """The bot's lines that answer or repeat these messages, and the words that no other person's line has."""
    others = {word for line in lines if not line.own and line.id not in messages for word in words_in(line.text)}
    replies, words = [], set[str]()
    for line in lines:
        if line.own and (line.reply_to in messages or words & words_in(line.text)):
            replies.append(line.id)
        elif line.id in messages and not line.own:
            words |= distinctive_words(line.text) - others
    return replies, words


def _is_whole(line: Line) -> bool:
    return len(line.text) == line.size and not line.edited


def _blank(line: Line) -> Line:
    kept = {name: getattr(line, name) for name in ("id", "ts", "author", "size", "reply_to", "thread", "own")}
    return Line(**kept, question=line.own and line.question)
