"""Messages for the bot that a polite member would not answer, and leaving alone whoever has asked for quiet."""

import re

from msgspec.structs import replace

from reticent.processors.chat import history
from reticent.processors.chat.clock import Redate
from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import Arrival, Finding, reaches
from reticent.schemas.state import ChatState, Task

_LIKELY = 0.5
_POSSIBLE = 0.3  # enough for a message that asks nothing: these kinds are rare, so the model scores them low
_SHORT_CHARS = 200
_PEOPLE = 32  # whose request for quiet is remembered
_WRITING_SECONDS = 25  # where no outcome tells, an answer is taken to be on its way for this long
_QUESTION_MARKS = re.compile(r"\W*[?？]\W*").fullmatch


def asks_for_quiet(step: Step, arrival: Arrival) -> Finding | None:
    answers = arrival.meaning.assent >= _LIKELY and history.has_asked(step.state, arrival.message.author.id)
    if answers or not _may_hold_no_task(arrival):  # "no, not yet" may answer the bot's question
        return None
    return reaches(arrival.route.quiet, _LIKELY if _asks(arrival) else _POSSIBLE, "")


def is_request_for_quiet(step: Step, arrival: Arrival) -> bool:
    finding = asks_for_quiet(step, arrival)
    return bool(finding and finding.holds)


def is_jab(step: Step, arrival: Arrival) -> Finding | None:
    if _asks(arrival) or not _may_hold_no_task(arrival):  # a rude question is still a question
        return None
    return reaches(arrival.route.jab, _POSSIBLE, "")


def _may_hold_no_task(arrival: Arrival) -> bool:
    message = arrival.message
    return len(arrival.words) <= _SHORT_CHARS and not (arrival.task.distress or message.image or message.attachments)


def _asks(arrival: Arrival) -> bool:
    return arrival.meaning.question >= _LIKELY or "?" in arrival.words or "？" in arrival.words


def is_needless_nudge(step: Step, arrival: Arrival) -> Finding | None:
    """A "??" or a "hello?" while its author's answer is on its way."""
    task = arrival.task
    is_nudge = arrival.route.nudge >= _LIKELY or _QUESTION_MARKS(arrival.words)
    if not is_nudge or task.distress or task.target or task.first.image:
        return None
    return Finding(_awaits_answer(step, task))


def is_unwelcome_guess(step: Step, arrival: Arrival) -> Finding | None:
    if arrival.task.is_explicit or arrival.route.confidence >= 1 or arrival.task.distress:
        return None
    return Finding(wants_quiet(step, arrival.task.first.author), setting="routing.quiet_seconds")


def wants_quiet(step: Step, person: str) -> bool:
    asked = step.state.suppress.asked_for_quiet.get(person)
    return asked is not None and step.now - asked < step.settings.routing.quiet_seconds


def note_request_for_quiet(step: Step, person: str) -> None:
    old = step.state.suppress
    others = [(other, ts) for other, ts in old.asked_for_quiet.items() if other != person and wants_quiet(step, other)]
    step.state.suppress = replace(old, asked_for_quiet=dict([*others[1 - _PEOPLE :], (person, step.now)]))


def redate(state: ChatState, redated: Redate) -> None:
    asked = {person: redated(ts) for person, ts in state.suppress.asked_for_quiet.items()}
    state.suppress = replace(state.suppress, asked_for_quiet=asked)


def _awaits_answer(step: Step, nudge: Task) -> bool:
    state, person = step.state, nudge.first.author
    is_reported = step.profiles.speech == "reported" and not (nudge.assumed or nudge.imported)
    queued = any(task.first.author == person and not task.is_unasked for task in state.pacing.tasks)
    if queued or is_reported:
        return queued or any(answer.author == person for answer in state.speech.in_flight)
    unwritten = (line for line in state.history.recent if line.own and line.author == person and not line.text)
    return any(step.now - line.ts < _WRITING_SECONDS for line in unwritten)
