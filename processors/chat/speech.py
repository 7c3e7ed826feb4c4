"""The bot's own speech: starting an answer, and counting each reply exactly once however it is heard of."""

from msgspec.structs import replace

from reticent.processors.chat import history
from reticent.processors.chat.clock import DAY, within
from reticent.processors.chat.step import Step
from reticent.processors.context import build_prompt
from reticent.processors.service import notices
from reticent.processors.suppress import budgets
from reticent.schemas.events import Message, Outcome
from reticent.schemas.outputs import action_id
from reticent.schemas.reasons import Reason
from reticent.schemas.state import ChatState, Flight, Line, Task

OUTCOME_GRACE_SECONDS = 30  # a send that starts just before the deadline still needs time to report
RECENT_ANSWERS = 30
_INFERRED = (Reason.FOLLOW_UP, Reason.OPEN_QUESTION)


def answer(step: Step, task: Task) -> None:
    state, first = step.state, task.first
    live = step.is_live(task.imported)
    if live or step.wanted.prompts:
        step.outputs.append(build_prompt(state, task, step.settings, state.clock))
    if step.policy.speech == "shadow":
        return
    action = action_id(step.key, first.id, "image" if task.wants_image else "answer")
    budgets.spend(state, first.author, calls=1, tokens=0)
    if task.wants_image:
        state.images = (*within(state.images, state.clock, DAY), state.clock)
    if live and not task.assumed:
        expires = state.clock + step.settings.pacing.deadline_seconds + OUTCOME_GRACE_SECONDS
        state.flights += (Flight(action, first.id, first.author, first.thread, expires, task.route not in _INFERRED),)
    target = task.target or first
    if not _answer_to(state, target.id):
        # Until its text is known, an answer is taken to be as long as its question.
        line = Line(action, state.clock, first.author, "", "", target.size, target.id, first.thread, own=True)
        _count(step, line)


def recorded(step: Step, message: Message) -> None:
    """A message of the bot itself, from an export or echoed by the platform."""
    state = step.state
    reported = history.is_own(state, message.id)
    history.mark_own(state, message.id)
    if reported or step.policy.speech == "what_if":
        return
    if line := _answer_to(state, message.reply_to):
        _fill(step, line, message.id, message.text)
    elif not state.flights:  # otherwise it is a part of the answer under way, and the outcome will tell
        _count_recorded(step, message.id, message.text, message.reply_to, message.thread, message.reply_to_author)


def on_outcome(step: Step, outcome: Outcome) -> None:
    state = step.state
    if outcome.text and state.erased_ts is not None and _begun(step, outcome) <= state.erased_ts:
        outcome, step.erased = replace(outcome, text=""), True  # it was written from words that have been erased since
    flight = next((flight for flight in state.flights if flight.id == outcome.id), None)
    echoed = any(history.is_own(state, message) for message in outcome.sent)
    for message in outcome.sent:
        history.mark_own(state, message)
    if outcome.kind not in ("answer", "image") or (step.policy.speech == "what_if" and not flight):
        return
    spoken = bool(outcome.sent) or outcome.status in ("delivered", "unknown", "dry_run")
    posted = outcome.sent[0] if outcome.sent else outcome.id
    tokens = outcome.input_tokens + outcome.output_tokens
    if flight:
        budgets.spend(state, flight.author, max(0, outcome.calls - 1), tokens)
        _land(state, flight, spoken)
        if outcome.status == "failed" and outcome.stage == "llm" and flight.direct:
            notices.apologise(step, flight.message, flight.thread, "failed")
    if not spoken:
        return
    if line := history.find(state, outcome.id) or history.find(state, posted) or _answer_to(state, outcome.message):
        _fill(step, line, posted, outcome.text)
        state.spoke_ts = state.clock if flight else state.spoke_ts
    elif not echoed:  # it was given up on, or the talk has moved past its line
        _count_recorded(step, posted, outcome.text, outcome.message, None, None)


def _begun(step: Step, outcome: Outcome) -> float:
    """When the answer's prompt was made or, if nothing tells, the earliest that it can have been."""
    line = history.find(step.state, outcome.id) or _answer_to(step.state, outcome.message)
    earliest = step.state.clock - step.settings.pacing.deadline_seconds - OUTCOME_GRACE_SECONDS
    return outcome.as_of or (line.ts if line else earliest)


def expire_flights(state: ChatState) -> None:
    for flight in state.flights:
        if flight.expires <= state.clock:
            _land(state, flight, spoken=False)


def _land(state: ChatState, flight: Flight, spoken: bool) -> None:
    state.flights = tuple(other for other in state.flights if other is not flight)
    if not spoken and (line := history.find(state, flight.id)):
        history.rewrite(state, line, None)
        state.chain_length = max(0, state.chain_length - 1)


def _answer_to(state: ChatState, message: str | None) -> Line | None:
    return next((line for line in state.recent if line.own and line.reply_to == message), None) if message else None


def _count_recorded(
    step: Step, message: str, text: str, reply_to: str | None, thread: str | None, to: str | None
) -> None:
    parent = history.find(step.state, reply_to)
    to = parent.author if parent else to or ""
    line = Line(message, step.state.clock, to, "", "", 0, reply_to, thread, question=_asks(text), own=True)
    _count(step, history.with_text(line, text))


def _count(step: Step, line: Line) -> None:
    state = step.state
    goes_on = line.author == state.chain_partner and chain_is_alive(step)
    state.chain_partner, state.chain_length = line.author, state.chain_length + 1 if goes_on else 1
    state.spoke_ts = state.clock
    state.answers = (*state.answers[1 - RECENT_ANSWERS :], state.clock)
    state.talk = step.rules.router.spoke(state.talk, state.recent, line)
    history.remember(state, line)


def _fill(step: Step, line: Line, message: str, text: str) -> None:
    """Give an answer that is already counted its real id and words."""
    if text and step.state.erased_ts is not None and line.ts <= step.state.erased_ts:
        text, step.erased = "", True  # the echo of an answer that was under way during an erasure
    if line.text:  # a further part of a split reply
        filled = replace(line, question=line.question or _asks(text))
    else:
        filled = replace(history.with_text(line, text) if text else line, id=message, question=_asks(text))
    history.rewrite(step.state, line, filled)


def chain_is_alive(step: Step) -> bool:
    spoke = step.state.spoke_ts
    return spoke is not None and step.state.clock - spoke < step.settings.chain.reset_seconds


def _asks(text: str) -> bool:
    return "?" in text[-200:] or "？" in text[-200:]
