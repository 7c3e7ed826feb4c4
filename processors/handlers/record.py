"""Writes a decision out, and does what follows from it: an answer, a reaction, or a place in the queue."""

from collections.abc import Sequence

from msgspec.structs import replace

from reticent.processors import reaction, speech
from reticent.processors.chat import history
from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import Arrival
from reticent.processors.context import build_prompt
from reticent.processors.pacing import queue, timing, turns, unasked, voice_notes
from reticent.processors.routing import Route
from reticent.processors.service import notices
from reticent.processors.service.abilities import abilities_for
from reticent.processors.suppress import budgets, manners, restraint
from reticent.schemas.outputs import Check, Decision, Judgment, Trace
from reticent.schemas.reasons import FOR_THE_BOT, Reason
from reticent.schemas.state import Task

_HELD_BACK = frozenset({Reason.SHARE, Reason.CHAIN, Reason.OVERFLOW, Reason.EXPIRED, Reason.BUDGET, Reason.IMAGE_LIMIT})


def on_arrival(step: Step, arrival: Arrival, reason: Reason, checks: Sequence[Check]) -> None:
    state, task, action = step.state, arrival.task, reason.action
    if reason is Reason.NOT_ADDRESSED:
        decision(step, task, arrival.message.id, reason, checks, route=arrival.route)
        return
    joined = arrival.continues if action == "pending" else None
    sign = None if joined else _sign(step, task, reason)
    emoji = arrival.meaning.emoji if action == "reaction" else sign
    decision(step, task, arrival.message.id, reason, checks, emoji, arrival.route)
    if joined:
        queue.swap(state, joined, turns.extended(step, joined, arrival))
        return
    if task.from_bot and action != "silent":
        restraint.count_bot_turn(state)
    if sign:
        reaction.give_sign(step, task, sign)

    if action == "answer":
        _answer(step, task, reason)
    elif action == "reaction":
        reaction.react(step, arrival)
    elif reason is Reason.TRANSCRIBING:
        _enqueue(step, voice_notes.await_transcript(step, arrival))
    elif reason is Reason.OPEN_QUESTION:
        task = turns.owed(step, replace(task, route=reason), arrival.message, arrival.words, arrival.meaning)
        task = replace(task, ready=step.now + step.settings.unasked.wait_seconds, distress=False)
        _enqueue(step, task)
        unasked.ask_for_source(step, task)
    elif action == "pending":
        _enqueue(step, replace(task, over_share=reason is Reason.SHARE_WAIT, signed=bool(sign)))
    elif reason is Reason.BARE_NAME:
        turns.note_bare_call(state, task.first)
    elif reason is Reason.ASKED_QUIET and manners.is_request_for_quiet(step, arrival):
        _leave_alone(step, task.first.author)
    elif notices.will_explain(step, task, reason):
        notices.apologise(step, task.target or task.first, reason.value)


def end(step: Step, task: Task, reason: Reason, checks: Sequence[Check] = ()) -> None:
    """A waiting task leaves the queue, and each of its messages gets its last decision."""
    queue.swap(step.state, task, None)
    history.note_wait(step.state, task.first.id)
    answered, sign = reason.action == "answer", _sign(step, task, reason)
    decision(step, task, task.first.id, reason, checks, sign)
    for part in task.parts[1:]:
        decision(step, task, part.id, Reason.MERGED if answered else reason)
    if answered:
        _answer(step, task, reason)
    elif sign:
        reaction.give_sign(step, task, sign)
    elif notices.will_explain(step, task, reason):
        notices.apologise(step, task.target or task.first, reason.value)


def decision(
    step: Step,
    task: Task,
    message: str,
    reason: Reason,
    checks: Sequence[Check] = (),
    emoji: str | None = None,
    route: Route | None = None,
) -> None:
    state = step.state
    history.note_reason(state, message, reason)
    if task.by_edit and message == task.first.id:
        return
    if step.wanted.traces:
        judgment = Judgment(route.confidence, route.weighed) if route and route.weighed else None
        step.outputs.append(
            Trace(
                chat=state.chat,
                source=state.source,
                message=message,
                checks=tuple(checks),
                judgment=judgment,
                ceiling=step.settings.share.max,
            )
        )
    step.outputs.append(_decided(step, task, message, reason, emoji))


def _decided(step: Step, task: Task, message: str, reason: Reason, emoji: str | None = None) -> Decision:
    state = step.state
    return Decision(
        chat=state.chat,
        message=message,
        ts=state.clock,
        action=reason.action,
        layer=reason.layer,
        reason=reason,
        addressed=task.route in FOR_THE_BOT,
        low_value=task.low_value,
        bot_share=history.bot_share(state, step.settings.share),
        features=task.features,
        state=step.mood,
        pseudo_markers=state.affect.markers,
        source=state.source,
        target=task.target.id if task.target and reason.action != "silent" else None,
        emoji=emoji,
    )


def _sign(step: Step, task: Task, reason: Reason) -> str | None:
    """The emoji for a caller who is refused with no notice, or who will wait long."""
    if not reaction.is_owed_sign(step, task):
        return None
    if reason.action == "pending":
        return reaction.WAITING_SIGN if reason is Reason.SHARE_WAIT or timing.will_wait_long(step, task) else None
    return reaction.REFUSED_SIGN if reason in _HELD_BACK and not notices.will_explain(step, task, reason) else None


def _leave_alone(step: Step, person: str) -> None:
    manners.note_request_for_quiet(step, person)
    for task in step.state.pacing.tasks:
        if task.first.author == person and not task.distress:
            end(step, task, Reason.ASKED_QUIET)


def _enqueue(step: Step, task: Task) -> None:
    queue.add(step.state, task)
    tasks = step.state.pacing.tasks
    if len(tasks) > step.settings.pending.per_chat:
        end(step, tasks[-1], Reason.OVERFLOW)


def _answer(step: Step, task: Task, reason: Reason) -> None:
    state = step.state
    if step.is_live(task.imported) or step.wanted.prompts or task.by_edit:
        prompt = build_prompt(state, task, step.settings, step.now)
        late_call = _decided(step, task, task.first.id, reason) if task.by_edit else None
        prompt = replace(prompt, deadline=speech.deadline(step, task), late_call=late_call)
        abilities = abilities_for(step, task)
        step.outputs.append(
            replace(prompt, abilities=abilities, for_caller=task.for_caller, erasures=state.erased.count)
        )
    if step.profiles.speech != "shadow":
        budgets.spend(state, task.first.author, calls=1, tokens=0)
        if task.wants_image:
            budgets.count_image(state)
        speech.begin(step, task)
