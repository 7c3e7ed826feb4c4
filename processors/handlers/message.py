"""One message's way, once it has been read: it is routed, heard, decided by the rules, and recorded."""

from msgspec.structs import replace

from reticent.processors import affect, rules, speech
from reticent.processors.chat import clock, history
from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import Arrival
from reticent.processors.handlers import commands, record
from reticent.processors.memory import insights
from reticent.processors.pacing import turns, unasked, voice_notes
from reticent.processors.reading import ReadMessage
from reticent.processors.routing import Route, partners
from reticent.processors.suppress import restraint
from reticent.schemas.events import Message
from reticent.schemas.reasons import FOR_THE_BOT, Reason
from reticent.schemas.state import Line, Task

# These are no part of the conversation, so they move no state and leave no line.
_UNHEARD = frozenset({Reason.NOT_SERVED, Reason.STALE, Reason.OWN_MESSAGE, Reason.COMMAND})


def on_message(step: Step, read: ReadMessage) -> None:
    message, meaning, words = read.message, read.meaning, read.call.text
    verdict, continues = _route(step, read)
    route = verdict.reason
    line = _line(step, read, route)
    now = step.now
    task = Task(parts=(line,), route=route, since=now, ready=now, low_value=meaning.low_value, features=read.features)

    if route not in _UNHEARD:
        _hear(step, read, task)
    elif route is Reason.OWN_MESSAGE:
        speech.on_own_message(step, message)
    if route in FOR_THE_BOT:
        task = turns.owed(step, task, message, words, meaning)

    arrival = Arrival(task, message, meaning, words, verdict, continues)
    rule, checks = rules.decide(step, arrival)
    record.on_arrival(step, arrival, rule.reason, checks)

    if route is Reason.COMMAND:
        commands.serve(step, arrival)
    elif step.settings.insights.enabled and route not in _UNHEARD:
        insights.offer_window(step, message)


def _route(step: Step, read: ReadMessage) -> tuple[Route, Task | None]:
    """Whom the message is for, how surely, and the waiting task that it continues."""
    state, profile, message, call = step.state, step.profile, read.message, read.call
    if profile.served and message.chat not in profile.served:
        return Route(Reason.NOT_SERVED, 0.0), None
    if clock.is_history(state, message):
        return Route(Reason.STALE, 0.0), None
    if profile.is_bot(message.author):
        return Route(Reason.OWN_MESSAGE, 0.0), None
    if commands.command_name(step.settings, message, call.text):
        return Route(Reason.COMMAND, 1.0), None

    router, recent, to_bot = profile.router, state.history.recent, _replies_to_bot(step, message)
    route = router.route(state.routing, recent, message, call, step.now, to_bot)
    if step.wanted.traces:
        route = replace(route, weighed=router.weighed(state.routing, recent, message, call, step.now, to_bot))
    if route.reason is Reason.FOLLOW_UP and voice_notes.is_untranscribed(message):  # no words to infer that from
        route = replace(route, reason=Reason.NOT_ADDRESSED)
    if route.explicit:
        partners.note_call(state, message, step.now)

    # Its author may be in the middle of a call: after a fragment, a bare name, or a call that asked nothing.
    completes = read.meaning.question >= turns.QUESTION and turns.completes_call(step, message)
    if not (completes or state.pacing.tasks or state.pacing.bare_call):
        return route, None
    unmarked = route.reason in (Reason.NOT_ADDRESSED, Reason.FOLLOW_UP) and not router.is_for_another(
        recent, message, or_the_room=True
    )
    if not (unmarked or route.reason in FOR_THE_BOT):
        return route, None
    continues = turns.continued_task(step, message, follows=message.private or route.reason is Reason.FOLLOW_UP)
    after_bare_call = turns.take_bare_call(state, message)
    if unmarked and (continues or after_bare_call or completes):
        return replace(route, reason=Reason.FOLLOW_UP, confidence=1.0), continues
    return route, continues


def _replies_to_bot(step: Step, message: Message) -> bool:
    if message.reply_to_author:
        return message.reply_to_author == step.settings.bot.id
    return message.reply_to is not None and history.is_own(step.state, message.reply_to)


def _line(step: Step, read: ReadMessage, route: Reason) -> Line:
    message, text = read.message, read.message.text
    question = read.meaning.question >= turns.QUESTION or text.endswith(("?", "？"))
    return history.line_of(
        message,
        # A late message keeps the time at which it was sent, which puts it outside the windows.
        ts=message.ts if step.now - message.ts > step.settings.stale.seconds else step.now,
        question=question,
        features=affect.if_strong(read.features, question) if route in FOR_THE_BOT else None,
        wording=restraint.wording(read.call.text) if route in FOR_THE_BOT else 0,
    )


def _hear(step: Step, read: ReadMessage, task: Task) -> None:
    """What a message changes whatever is decided on it."""
    state, addressed = step.state, task.route in FOR_THE_BOT
    weight = 1.0 if addressed else step.settings.affect.background_weight
    affect.hear(state, step.profile.dynamics, task.features, weight)
    restraint.hear(state, read.message.author)
    history.remember(state, task.first)
    for waiting in state.pacing.tasks:
        if unasked.takes_up(waiting, read.message, read.meaning, addressed):
            record.end(step, waiting, Reason.TAKEN_UP)
