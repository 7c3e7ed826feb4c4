"""Edits and deletions. They change what waits and what is remembered, and never reopen a final decision."""

from msgspec.structs import replace

from reticent.processors.chat import history
from reticent.processors.chat.step import Step
from reticent.processors.pacing import queue
from reticent.processors.pacing.turns import TASK_CHARS
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Line


def on_edit(step: Step, message: str, text: str) -> None:
    def edited(line: Line, limit: int) -> Line:
        changed = line.id == message and line.text != text
        return replace(history.with_text(line, text, limit), gist=0) if changed else line

    if line := history.find(step.state, message):
        history.rewrite(step.state, line, edited(line, history.LINE_CHARS))
    for task in step.state.tasks:
        room = max(0, TASK_CHARS - sum(len(part.text) for part in task.parts if part.id != message))
        parts = tuple(edited(part, room) for part in task.parts)
        target = task.target and edited(task.target, history.LINE_CHARS)
        parent = task.parent and edited(task.parent, history.LINE_CHARS)
        queue.swap(step, task, replace(task, parts=parts, target=target, parent=parent))


def on_delete(step: Step, message: str) -> None:
    state = step.state
    if line := history.find(state, message):
        # A deleted reply of the bot was still spoken, so it stays in its share.
        history.rewrite(state, line, replace(line, text="", image=None) if line.own else None)
    state.facts = tuple(fact for fact in state.facts if fact.message != message)
    for task in state.tasks:
        kept = tuple(part for part in task.parts if part.id != message)
        if not kept or (task.target and task.target.id == message):
            queue.end(step, task, Reason.DELETED)
            continue
        for part in task.parts:
            if part.id == message:
                step.conclude(task, part, Reason.DELETED)
        parent = None if task.parent and task.parent.id == message else task.parent
        queue.swap(step, task, replace(task, parts=kept, parent=parent))
