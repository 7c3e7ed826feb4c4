"""The queue of tasks that a chat has been promised a second decision on."""

from collections.abc import Iterable

from msgspec.structs import replace

from reticent.processors.chat.clock import Redate
from reticent.schemas.state import ChatState, Task


def place_for(tasks: tuple[Task, ...], task: Task) -> int:
    """Distress goes first and unasked speech last. Between them, everyone's first task precedes anyone's second."""

    def rank(task: Task, ahead: tuple[Task, ...]) -> tuple[bool, bool, int]:
        return task.is_unasked, not task.distress, asked_by(task.first.author, ahead)

    own_rank = rank(task, tasks)
    return next((place for place, other in enumerate(tasks) if rank(other, tasks[:place]) > own_rank), len(tasks))


def asked_by(person: str, tasks: Iterable[Task]) -> int:
    return sum(task.first.author == person and not task.is_unasked for task in tasks)


def add(state: ChatState, task: Task) -> None:
    tasks = state.pacing.tasks
    place = place_for(tasks, task)
    state.pacing = replace(state.pacing, tasks=(*tasks[:place], task, *tasks[place:]))


def swap(state: ChatState, old: Task, new: Task | None) -> None:
    """None removes the task."""
    tasks = tuple(filter(None, (new if task is old else task for task in state.pacing.tasks)))
    state.pacing = replace(state.pacing, tasks=tasks)


def wake_at(state: ChatState, ts: float | None) -> None:
    state.pacing = replace(state.pacing, wake=ts)


def redate(state: ChatState, redated: Redate) -> None:
    tasks = tuple(replace(task, since=redated(task.since), ready=redated(task.ready)) for task in state.pacing.tasks)
    state.pacing = replace(state.pacing, tasks=tasks, wake=None if state.pacing.wake is None else state.clock)
