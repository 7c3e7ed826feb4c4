"""When a task may be answered: the cooldown, and the other reasons to wait."""

from math import inf

from reticent.processors import speech
from reticent.processors.chat import history
from reticent.processors.chat.clock import within
from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import Finding, Turn, reaches
from reticent.processors.pacing import queue
from reticent.processors.suppress import crowding, restraint
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Task

LONG_WAIT_SECONDS = 30
_LOW_SHARE = 0.3
_AIM_SECONDS = 28  # a little less, so that a question is answered before it is owed a sign
_CHAT_FLOOD, _PERSON_FLOOD = 8, 3  # in waiting tasks
_FLOOD_SECONDS = 300  # thirty answers in this time outrun the usual cooldown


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
    return settings.cooldown.seconds * (1 + (settings.cooldown.stretch - 1) * pressure) * _tension(step)


def has_low_share(step: Step) -> bool:
    return history.bot_share(step.state, step.settings.share) < _LOW_SHARE


def is_promised_soon(step: Step, person: str) -> bool:
    """Whether a new question is owed a short wait: the share is low, and there is no flood."""
    state = step.state
    if not has_low_share(step) or len(within(state.speech.answers, step.now, _FLOOD_SECONDS)) >= speech.RECENT_ANSWERS:
        return False
    theirs = (line for line in state.history.recent if line.author == person and not line.own)
    overfills = (history.reason_of(state, line.id) is Reason.OVERFLOW for line in theirs)
    return not (queue.asked_by(person, state.pacing.tasks) and any(overfills))


def due(step: Step, task: Task) -> float:
    """When the task's wait is over, as things stand."""
    spoke_ts = step.state.speech.spoke_ts
    if step.state.speech.in_flight:
        return inf
    return task.ready if task.private or spoke_ts is None else max(task.ready, spoke_ts + _pause(step, task))


def expiry(step: Step, task: Task) -> float:
    return (task.ready if task.is_unasked else task.since) + step.settings.pending.max_seconds


def sign_due(task: Task) -> float:
    """When the task will have waited long enough for its author to get a sign."""
    return task.since + LONG_WAIT_SECONDS if task.is_explicit and not task.signed else inf


def will_wait_long(step: Step, task: Task) -> bool:
    """For a task that is about to join the queue. How long the model will take is not known, and not counted."""
    spoke_ts, ahead = step.state.speech.spoke_ts, queue.place_for(step.state.pacing.tasks, task)
    if task.private or spoke_ts is None or (task.low_share and step.settings.cooldown.hurry):
        return False
    return spoke_ts + (ahead + 1) * _pause(step, task) - step.now > LONG_WAIT_SECONDS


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
    state = step.state
    ahead = state.pacing.tasks[: queue.place_for(state.pacing.tasks, turn.task)]
    return Finding(bool(state.speech.in_flight) or any(due(step, other) <= step.now for other in ahead))


def has_no_place(step: Step, turn: Turn) -> Finding | None:
    """The task would have to wait, and the queue is full for its author or for the chat."""
    task, tasks, limits = turn.task, step.state.pacing.tasks, step.settings.pending
    over_share = restraint.waits_for_share(step, turn)
    if not tasks or not (due(step, task) > step.now or is_busy(step, turn).holds or (over_share and over_share.holds)):
        return None
    own = reaches(queue.asked_by(task.first.author, tasks), limits.per_person, "pending.per_person")
    if own.holds and not (task.private or task.distress):
        return own
    return Finding(queue.place_for(tasks, task) >= limits.per_chat, len(tasks), limits.per_chat, "pending.per_chat")


def _pause(step: Step, task: Task) -> float:
    """The cooldown before this task, which is cut short if that keeps a promise."""
    usual, spoke_ts = _usual_pause(step, task), step.state.speech.spoke_ts
    if not step.settings.cooldown.hurry or task.is_unasked or spoke_ts is None:
        return usual
    # The answers up to each promised one are spread evenly over the time that is left for it.
    waiting = enumerate((each for each in step.state.pacing.tasks if not each.is_unasked), 1)
    gaps = ((each.since + _AIM_SECONDS - spoke_ts) / place for place, each in waiting if each.low_share)
    return max(0.0, min([usual, *gaps]))


def _usual_pause(step: Step, task: Task) -> float:
    """It is stretched only to restrain a bot that talks too much, or a flood."""
    least, speech_state, tasks = step.settings.cooldown.seconds, step.state.speech, step.state.pacing.tasks
    author, others = task.first.author, [other for other in tasks if other is not task and not other.is_unasked]
    if task.distress:
        return least
    is_flood = len(others) >= _CHAT_FLOOD or queue.asked_by(author, tasks) >= _PERSON_FLOOD
    if task.is_unasked or (is_flood and not task.low_share):
        return cooldown(step)
    # One low share counts for the whole queue, so that its order is kept.
    low_share = has_low_share(step) or any(each.low_share for each in (task, *others))
    takes_turns = task.since >= (speech_state.spoke_ts or 0) and author == speech_state.chain_partner
    if not (low_share or (takes_turns and not others and crowding.is_alone(step, author))):
        return cooldown(step)
    return least if others else max(least, min(least * _tension(step), LONG_WAIT_SECONDS))


def _tension(step: Step) -> float:
    return 1 + step.profile.dynamics.strain(step.mood) / 2
