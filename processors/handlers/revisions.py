"""Edits. They change what waits and what is remembered, and never reopen a final decision."""

from msgspec.structs import replace

from reticent.processors.chat import history
from reticent.processors.chat.step import Step
from reticent.processors.pacing import queue
from reticent.schemas.state import Line


def on_edit(step: Step, message: str, text: str) -> None:
    def edited(line: Line, limit: int = history.LINE_CHARS) -> Line:
        changed = line.id == message and line.text != text
        return replace(history.with_text(line, text, limit), wording=0, edited=True) if changed else line

    state = step.state
    history.rewrite_all(state, edited)
    for task in state.pacing.tasks:
        room = max(0, history.TASK_CHARS - sum(len(part.text) for part in task.parts if part.id != message))
        parts = tuple(edited(part, room) for part in task.parts)
        target, parent = task.target and edited(task.target), task.parent and edited(task.parent)
        queue.swap(state, task, replace(task, parts=parts, target=target, parent=parent))
