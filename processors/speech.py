"""The bot's own speech. Each reply is counted once, whether it is decided, reported by an outcome, or seen in the chat.

An answer is counted as soon as it is decided, with an empty line. The outcome, or the platform's copy of the message,
later gives that line its id and text.

In a what-if, an answer that the live run gave at the same moment takes as long as it did then, and has the same words.
The live run's other answers were never given.
"""

from math import inf

from msgspec.structs import replace

from reticent.processors.chat import history
from reticent.processors.chat.clock import Redate
from reticent.processors.chat.step import Step
from reticent.processors.routing import partners
from reticent.schemas.events import Message, Outcome
from reticent.schemas.outputs import action_id
from reticent.schemas.state import ChatState, InFlight, Line, Task

OUTCOME_GRACE_SECONDS = 30  # a send that starts just before the deadline still needs time to report
RECENT_ANSWERS = 30


def deadline(step: Step, task: Task) -> float:
    return step.now + (step.settings.images if task.wants_image else step.settings.pacing).deadline_seconds


def begin(step: Step, task: Task) -> None:
    state, first = step.state, task.first
    action = action_id(step.key, first.id, "image" if task.wants_image else "answer")
    target = task.target or first
    as_it_was = not task.imported and step.profiles.live_answers.get((step.key, target.id)) == step.now
    if (step.is_live(task.imported) or as_it_was) and not task.assumed:
        expires = deadline(step, task) + OUTCOME_GRACE_SECONDS
        answer = InFlight(action, first.id, first.author, first.thread, expires=expires, explicit=task.is_explicit)
        state.speech = replace(state.speech, in_flight=(*state.speech.in_flight, answer))
    if not _answer_to(state, target.id):
        # Until its text is known, an answer is taken to be as long as its question.
        _count(step, Line(action, step.now, first.author, size=target.size, reply_to=target.id, thread=first.thread))


def on_own_message(step: Step, message: Message) -> None:
    """A message of the bot itself, from an export or echoed by the platform."""
    state = step.state
    reported = history.is_own(state, message.id)
    history.note_own(state, message.id)
    if reported or _was_never_given(step, message.reply_to):
        return
    if line := _answer_to(state, message.reply_to):
        _fill(step, line, message.id, message.text)
    elif not state.speech.in_flight:  # otherwise it is a part of the answer in flight, and the outcome will tell
        line = Line(message.id, step.now, message.reply_to_author or "", reply_to=message.reply_to)
        _count_unexpected(step, replace(line, thread=message.thread), message.text)


def on_outcome(step: Step, outcome: Outcome) -> InFlight | None:
    """Returns the answer in flight that it ends."""
    state = step.state
    answer = next((answer for answer in state.speech.in_flight if answer.id == outcome.id), None)
    echoed = any(history.is_own(state, message) for message in outcome.sent)
    for message in outcome.sent:
        history.note_own(state, message)
    if outcome.kind not in ("answer", "image") or (not answer and _was_never_given(step, outcome.message)):
        return None
    spoken = bool(outcome.sent) or outcome.status in ("delivered", "unknown", "dry_run", "handed_over")
    if answer:
        _end(state, answer, spoken=spoken)
    if not spoken:
        return answer
    posted = outcome.sent[0] if outcome.sent else outcome.id
    if line := history.find(state, outcome.id) or history.find(state, posted) or _answer_to(state, outcome.message):
        _fill(step, line, posted, outcome.text)
        if answer:
            state.speech = replace(state.speech, spoke_ts=step.now)
    elif not echoed:  # the fold had given the answer up, or its line has left the recent ones
        _count_unexpected(step, Line(posted, step.now, author="", reply_to=outcome.message), outcome.text)
    return answer


def expire(state: ChatState) -> None:
    """Give up the answers whose outcome has not come in time."""
    for answer in state.speech.in_flight:
        if answer.expires <= state.clock:
            _end(state, answer, spoken=False)


def chain_length(step: Step, person: str) -> int:
    """How many answers in a row this person has had, with no long pause since."""
    speech = step.state.speech
    goes_on = speech.spoke_ts is not None and step.now - speech.spoke_ts < step.settings.chain.reset_seconds
    return speech.chain_length if goes_on and person == speech.chain_partner else 0


def redate(state: ChatState, redated: Redate) -> None:
    old = state.speech
    state.speech = replace(
        old,
        in_flight=tuple(replace(answer, expires=redated(answer.expires)) for answer in old.in_flight),
        spoke_ts=old.spoke_ts and redated(old.spoke_ts),
        answers=tuple(map(redated, old.answers)),
    )


def begun(step: Step, outcome: Outcome) -> float:
    """When the answer's prompt was made or, if nothing tells, the earliest that it can have been."""
    line = history.find(step.state, outcome.id) or _answer_to(step.state, outcome.message)
    earliest = step.now - step.settings.pacing.deadline_seconds - OUTCOME_GRACE_SECONDS
    return outcome.as_of or (line.ts if line else earliest)


def echo_begun(step: Step, message: Message) -> float:
    """The same for a message of the bot: the start of the earliest answer that it may be a part of."""
    state, lasts = step.state, step.settings.pacing.deadline_seconds + OUTCOME_GRACE_SECONDS
    if history.is_own(state, message.id):  # its outcome has come first
        return inf
    if line := _answer_to(state, message.reply_to):
        return line.ts
    unsent = [line.ts for line in state.history.recent if line.own and not history.is_own(state, line.id)]
    in_flight = [answer.expires - lasts for answer in state.speech.in_flight]
    return min((ts for ts in (*unsent, *in_flight) if ts > step.now - lasts), default=inf)


def _was_never_given(step: Step, message: str | None) -> bool:
    """Whether the live run answered this message and the what-if has not."""
    if step.profiles.speech != "what_if" or not message or _answer_to(step.state, message):
        return False
    reason = history.reason_of(step.state, message)
    return (step.key, message) in step.profiles.live_answers and not (reason and reason.action == "answer")


def _end(state: ChatState, answer: InFlight, *, spoken: bool) -> None:
    others = tuple(other for other in state.speech.in_flight if other is not answer)
    state.speech = replace(state.speech, in_flight=others)
    if not spoken and (line := history.find(state, answer.id)):
        history.rewrite(state, line, None)
        state.speech = replace(state.speech, chain_length=max(0, state.speech.chain_length - 1))


def _answer_to(state: ChatState, message: str | None) -> Line | None:
    answers = (line for line in state.history.recent if line.own and line.reply_to == message)
    return next(answers, None) if message else None


def _count_unexpected(step: Step, line: Line, text: str) -> None:
    """A message of the bot for which no line was waiting."""
    parent = history.find(step.state, line.reply_to)
    line = replace(line, author=parent.author if parent else line.author, question=_asks(text))
    _count(step, history.with_text(line, text))


def _count(step: Step, line: Line) -> None:
    state, line = step.state, replace(line, own=True)
    state.speech = replace(
        state.speech,
        spoke_ts=step.now,
        answers=(*state.speech.answers[1 - RECENT_ANSWERS :], step.now),
        chain_partner=line.author,
        chain_length=chain_length(step, line.author) + 1,
    )
    partners.note_speech(state, state.history.recent, line)
    history.remember(state, line)


def _fill(step: Step, line: Line, message: str, text: str) -> None:
    """Give an answer that is already counted its real id and words."""
    if line.text:  # a further part of a split reply
        filled = replace(line, question=line.question or _asks(text))
    else:
        filled = replace(history.with_text(line, text) if text else line, id=message, question=_asks(text))
    history.rewrite(step.state, line, filled)


def _asks(text: str) -> bool:
    return "?" in text[-200:] or "？" in text[-200:]
