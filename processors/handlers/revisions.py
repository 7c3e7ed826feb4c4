"""Edits, deletions and `/forget`. They change what waits and what is remembered, and never reopen a final decision."""

from msgspec.structs import replace

from reticent.processors.chat import clock, history
from reticent.processors.chat.step import Step
from reticent.processors.handlers import record
from reticent.processors.memory import facts
from reticent.processors.pacing import queue
from reticent.processors.pacing.turns import TASK_CHARS
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Line
from reticent.schemas.talk import Talk


def on_edit(step: Step, message: str, text: str) -> None:
    def edited(line: Line, limit: int = history.LINE_CHARS) -> Line:
        changed = line.id == message and line.text != text
        return replace(history.with_text(line, text, limit), wording=0) if changed else line

    state = step.state
    history.rewrite_all(state, edited)
    for task in state.pacing.tasks:
        room = max(0, TASK_CHARS - sum(len(part.text) for part in task.parts if part.id != message))
        parts = tuple(edited(part, room) for part in task.parts)
        target, parent = task.target and edited(task.target), task.parent and edited(task.parent)
        queue.swap(state, task, replace(task, parts=parts, target=target, parent=parent))


def on_delete(step: Step, message: str) -> None:
    state = step.state
    if line := history.find(state, message):
        # A deleted reply of the bot was still spoken, so it stays in its share.
        history.rewrite(state, line, replace(line, text="", image=None) if line.own else None)
    facts.drop_from(state, message)
    for task in state.pacing.tasks:
        kept = tuple(part for part in task.parts if part.id != message)
        if not kept or (task.target and task.target.id == message):
            record.end(step, task, Reason.DELETED)
            continue
        if len(kept) < len(task.parts):
            record.decision(step, task, message, Reason.DELETED)
        parent = None if task.parent and task.parent.id == message else task.parent
        queue.swap(state, task, replace(task, parts=kept, parent=parent))


def forget(step: Step, user: str) -> None:
    """Drop a person's facts and words, and the bot's words to them, which may repeat those."""
    state = step.state
    for task in state.pacing.tasks:
        if user in (task.first.author, task.target and task.target.author):
            record.end(step, task, Reason.DELETED)
        elif task.parent and task.parent.author == user:
            queue.swap(state, task, replace(task, parent=None))
    history.rewrite_all(
        state, lambda line: replace(line, name="", text="", image=None, question=False) if line.author == user else line
    )
    facts.erase(state, user)
    clock.forget_leap(state)
    state.routing = Talk()
    step.erased = True
