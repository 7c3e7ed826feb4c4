"""The queue of tasks that a chat has been promised, and when each is due."""

from collections.abc import Iterator
from math import inf

from msgspec.structs import replace

from reticent.processors.chat import history, speech
from reticent.processors.chat.clock import within
from reticent.processors.chat.step import Step
from reticent.processors.pacing import unasked
from reticent.processors.service import notices
from reticent.processors.suppress import budgets, restraint
from reticent.schemas.outputs import Check
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Task

_SHARE_RECHECK_SECONDS = 10


def cooldown(step: Step) -> float:
    """The set cooldown, stretched as the bot takes more of the window, and by up to half again under tension."""
    settings = step.settings
    lines = history.window(step.state, settings.share)
    own = [line.size for line in lines if line.own]
    # Measured against a full window, so that two answers in a quiet chat are no pressure.
    by_count = len(own) / settings.share.window_messages
    by_size = sum(own) / max(1, sum(line.size for line in lines))
    # In a fast chat even a small share is an answer every few seconds.
    by_rate = len(within(step.state.answers, step.state.clock, settings.share.window_seconds)) / speech.RECENT_ANSWERS
    pressures = (by_count - 0.2) / 0.3, (by_size - 0.5) / 0.5 * min(1.0, by_count * 4), (by_rate - 0.2) / 0.8
    pressure = min(1.0, max(0.0, *pressures))
    strain = step.rules.dynamics.strain(step.mood)
    return settings.cooldown.seconds * (1 + (settings.cooldown.stretch - 1) * pressure) * (1 + strain / 2)


def _pause(step: Step, task: Task) -> float:
    """Distress is exempt from the bot's share, and so from the stretch that the share causes."""
    return step.settings.cooldown.seconds if task.distress else cooldown(step)


def checks(step: Step, task: Task) -> Iterator[Check]:
    """Why a new task cannot be answered on arrival."""
    state, now = step.state, step.state.clock
    if task.over_share:
        yield Check(Reason.SHARE_WAIT, True, setting="share.action")
    if task.first.album:
        yield Check(Reason.ALBUM, task.ready > now, setting="pacing.album_seconds")
    yield Check(Reason.FRAGMENT, task.ready > now, setting="pacing.fragment_seconds")
    if not task.private and state.spoke_ts is not None:
        pause = _pause(step, task)
        yield Check(Reason.COOLDOWN, now < state.spoke_ts + pause, now - state.spoke_ts, pause, "cooldown.seconds")
    yield Check(Reason.BUSY, bool(state.flights))


def overflow(step: Step, task: Task) -> Check:
    limits, tasks = step.settings.pending, step.state.tasks
    own = sum(other.first.author == task.first.author and _was_asked(other) for other in tasks)
    if own >= limits.per_person and not (task.private or task.distress):
        return Check(Reason.OVERFLOW, True, own, limits.per_person, "pending.per_person")
    return Check(
        Reason.OVERFLOW, _place(tasks, task) >= limits.per_chat, len(tasks), limits.per_chat, "pending.per_chat"
    )


def enqueue(step: Step, task: Task) -> None:
    state = step.state
    place = _place(state.tasks, task)
    state.tasks = (*state.tasks[:place], task, *state.tasks[place:])
    if len(state.tasks) > step.settings.pending.per_chat:
        end(step, state.tasks[-1], Reason.OVERFLOW)


def _place(tasks: tuple[Task, ...], task: Task) -> int:
    """Distress goes first and unasked speech last. Between them, everyone's first task precedes anyone's second."""

    def rank(task: Task, ahead: tuple[Task, ...]) -> tuple[bool, bool, int]:
        own_ahead = sum(other.first.author == task.first.author and _was_asked(other) for other in ahead)
        return not _was_asked(task), not task.distress, own_ahead

    own_rank = rank(task, tasks)
    return next((place for place, other in enumerate(tasks) if rank(other, tasks[:place]) > own_rank), len(tasks))


def _was_asked(task: Task) -> bool:
    return task.route is not Reason.OPEN_QUESTION


def swap(step: Step, old: Task, new: Task | None) -> None:
    step.state.tasks = tuple(kept for task in step.state.tasks if (kept := new if task is old else task))


def end(step: Step, task: Task, reason: Reason) -> None:
    """Keep the promise: every message of the task gets its last decision."""
    swap(step, task, None)
    step.conclude(task, task.first, reason)
    for part in task.parts[1:]:
        step.conclude(task, part, Reason.MERGED if reason.action == "answer" else reason)


def settle(step: Step) -> None:
    """Do all that is due now, and derive the next wake-up."""
    state = step.state
    speech.expire_flights(state)
    while task := next((task for task in state.tasks if _due(step, task) <= state.clock), None):
        _serve(step, task)
    for task in state.tasks:
        if _expiry(step, task) <= state.clock:
            end(step, task, Reason.EXPIRED)
    deadlines = [min(_due(step, task), _expiry(step, task)) for task in state.tasks]
    state.wake = min([*deadlines, *(flight.expires for flight in state.flights)], default=None)


def _due(step: Step, task: Task) -> float:
    state = step.state
    if state.flights:
        return inf
    if task.private or state.spoke_ts is None:
        return task.ready
    return max(task.ready, state.spoke_ts + _pause(step, task))


def _expiry(step: Step, task: Task) -> float:
    return (task.since if _was_asked(task) else task.ready) + step.settings.pending.max_seconds


def _serve(step: Step, task: Task) -> None:
    if task.over_share and restraint.share(step, task.route).holds:
        swap(step, task, replace(task, ready=step.state.clock + _SHARE_RECHECK_SECONDS))
        return
    last_checks = [restraint.muted(step), *budgets.checks(step, task)]
    if not _was_asked(task):
        last_checks += unasked.last_checks(step)
    if refusal := step.first_that_holds(last_checks):
        end(step, task, refusal)
        notices.explain_refusal(step, task, refusal)
    else:
        end(step, task, Reason.WAITED if _was_asked(task) else Reason.UNANSWERED)
        speech.answer(step, task)
