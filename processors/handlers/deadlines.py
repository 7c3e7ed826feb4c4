"""What happens as a chat's time passes: waits end, reminders fall due, and tasks and answers expire."""

from msgspec.structs import replace

from reticent.processors import affect, reaction, rules, speech
from reticent.processors.chat import clock, history
from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import Turn
from reticent.processors.handlers import record
from reticent.processors.memory import facts
from reticent.processors.pacing import queue, timing
from reticent.processors.routing import partners
from reticent.processors.service import notices, reminders
from reticent.processors.suppress import budgets, manners
from reticent.schemas.events import ChatEvent
from reticent.schemas.reasons import Reason

_RECHECK_SECONDS = 10  # for a task that the rules keep waiting
_DATED_LAYERS = (history, affect, budgets, manners, reaction, queue, speech, facts, notices)


def advance_to(step: Step, event: ChatEvent) -> None:
    state = step.state
    if clock.is_history(state, event):
        return
    if rewind := clock.observe(state, event):
        state.clock = rewind.now
        partners.reset(state, rewind.last_good.routing)
        for layer in _DATED_LAYERS:
            layer.redate(state, rewind.redate)
    advance(step, clock.stamp(event))


def advance(step: Step, now: float) -> None:
    """Fire the deadlines up to `now`, each at its own time. The clock does not go back for a late event."""
    state = step.state
    now = max(now, state.clock)
    while (wake := state.pacing.wake) is not None and wake <= now:
        state.clock = max(state.clock, wake)
        settle(step)
    state.clock = now


def settle(step: Step) -> None:
    """Do all that is due now, and derive the next wake-up."""
    state = step.state
    if not (state.pacing.tasks or state.speech.in_flight or state.service.reminders) and state.pacing.wake is None:
        return
    speech.expire(state)
    reminders.send_due(step)
    while task := next((task for task in state.pacing.tasks if timing.due(step, task) <= step.now), None):
        rule, checks = rules.decide(step, Turn(task))
        if rule.action == "pending":
            queue.swap(state, task, replace(task, ready=step.now + _RECHECK_SECONDS))
        else:
            record.end(step, task, rule.reason, checks)
    for task in state.pacing.tasks:
        if timing.expiry(step, task) <= step.now:
            record.end(step, task, Reason.EXPIRED)
        elif timing.sign_due(task) <= step.now:
            if reaction.is_owed_sign(step, task):
                reaction.give_sign(step, task, reaction.WAITING_SIGN)
            queue.swap(state, task, replace(task, signed=True))
    tasks = state.pacing.tasks
    deadlines = [min(timing.due(step, task), timing.expiry(step, task), timing.sign_due(task)) for task in tasks]
    deadlines += [reminder.due for reminder in state.service.reminders[:1]]
    queue.wake_at(state, min([*deadlines, *(answer.expires for answer in state.speech.in_flight)], default=None))
