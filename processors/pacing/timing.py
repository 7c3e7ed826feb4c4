"""When a task may be answered: the cooldown, and the other reasons to wait."""

from math import inf

from reticent.processors import speech
from reticent.processors.chat import history
from reticent.processors.chat.clock import within
from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import Finding, Turn, reaches
from reticent.processors.pacing import queue
from reticent.processors.suppress import restraint
from reticent.schemas.state import Task


def cooldown(step: Step) -> float:
    """The set cooldown, stretched as the bot takes more of the window, and by up to half again under tension."""
    settings = step.settings
    lines = history.window(step.state, settings.share)
    own = [line.size for line in lines if line.own]
    # Measured against a full window, so that two answers in a quiet chat are no pressure.
    by_count = len(own) / settings.share.window_messages
    by_size = sum(own) / max(1, sum(line.size for line in lines))
    # In a fast chat even a small share is an answer every few seconds.
    by_rate = len(within(step.state.speech.answers, step.now, settings.share.window_seconds)) / speech.RECENT_ANSWERS
    pressures = (by_count - 0.2) / 0.3, (by_size - 0.5) / 0.5 * min(1.0, by_count * 4), (by_rate - 0.2) / 0.8
    pressure = min(1.0, max(0.0, *pressures))
    strain = step.profile.dynamics.strain(step.mood)
    return settings.cooldown.seconds * (1 + (settings.cooldown.stretch - 1) * pressure) * (1 + strain / 2)


def due(step: Step, task: Task) -> float:
    """When the task's wait is over, as things stand."""
    spoke_ts = step.state.speech.spoke_ts
    if step.state.speech.in_flight:
        return inf
    return task.ready if task.private or spoke_ts is None else max(task.ready, spoke_ts + _pause(step, task))


def expiry(step: Step, task: Task) -> float:
    return (task.ready if task.is_unasked else task.since) + step.settings.pending.max_seconds


def awaits_album(step: Step, turn: Turn) -> Finding | None:
    return Finding(turn.task.ready > step.now, setting="pacing.album_seconds") if turn.task.first.album else None


def awaits_fragment(step: Step, turn: Turn) -> Finding:
    return Finding(turn.task.ready > step.now, setting="pacing.fragment_seconds")


def is_in_cooldown(step: Step, turn: Turn) -> Finding | None:
    spoke_ts = step.state.speech.spoke_ts
    if turn.task.private or spoke_ts is None:
        return None
    pause = _pause(step, turn.task)
    return Finding(step.now < spoke_ts + pause, step.now - spoke_ts, pause, "cooldown.seconds")


def is_busy(step: Step, turn: Turn) -> Finding:
    return Finding(bool(step.state.speech.in_flight))


def has_no_place(step: Step, turn: Turn) -> Finding | None:
    """The task would have to wait, and the queue is full for its author or for the chat."""
    task, tasks, limits = turn.task, step.state.pacing.tasks, step.settings.pending
    over_share = restraint.waits_for_share(step, turn)
    if not tasks or not (due(step, task) > step.now or (over_share and over_share.holds)):
        return None
    own = reaches(queue.asked_by(task.first.author, tasks), limits.per_person, "pending.per_person")
    if own.holds and not (task.private or task.distress):
        return own
    return Finding(queue.place_for(tasks, task) >= limits.per_chat, len(tasks), limits.per_chat, "pending.per_chat")


def _pause(step: Step, task: Task) -> float:
    """Distress is exempt from the bot's share, and so from the stretch that the share causes."""
    return step.settings.cooldown.seconds if task.distress else cooldown(step)
