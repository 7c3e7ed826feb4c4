"""One message's way through the layers, to its decision on arrival."""

from itertools import chain

from msgspec.structs import replace

from reticent.processors import insights, reaction
from reticent.processors.affect import lowered_bar
from reticent.processors.chat import history, speech
from reticent.processors.chat.step import Step, Turn
from reticent.processors.meaning import Meaning
from reticent.processors.pacing import queue, turns, unasked
from reticent.processors.routing import Call, Route
from reticent.processors.service import commands, notices
from reticent.processors.suppress import budgets, restraint
from reticent.schemas.events import Features, Message
from reticent.schemas.outputs import Check
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Line, Task, shared

_ADDRESSED = frozenset(reason for reason in Reason if reason.layer == "routing" and reason.action == "answer")
_OPEN_TO_CONTINUATION = (Reason.NOT_ADDRESSED, Reason.FOLLOW_UP)


def on_message(step: Step, message: Message, token: str, call: Call, meaning: Meaning) -> None:
    state, rules, settings = step.state, step.rules, step.settings
    x = message.features or Features(meaning.tone, meaning.conflict, meaning.uncertainty, meaning.support, meaning.risk)
    if reason := _outside_the_talk(step, message, call):
        history.mark(state, token, reason)
        share = history.bot_share(state, settings.share)
        step.decide(message.id, reason, reason is Reason.COMMAND, x, meaning.low_value, share)
        if reason is Reason.COMMAND:
            commands.serve(step, message, call.text)
        return

    to_bot = bool(message.reply_to or message.reply_to_author) and _replies_to_bot(step, message)
    route = rules.router.route(state.talk, state.recent, message, call, state.clock, to_bot)
    reason, confidence = route.reason, route.confidence
    continued = None
    completes = meaning.question >= turns.QUESTION and turns.completes_call(step, message)
    if state.tasks or state.summons or completes:
        reason, confidence, continued = _in_context(step, message, route, completes)
    addressed = reason in _ADDRESSED
    if route.explicit:
        state.talk = rules.router.heard(state.talk, message, route, state.clock)
    line = _hear(step, message, call, meaning, x, addressed)
    for task in state.tasks:
        if unasked.takes_up(task, message, meaning, addressed):
            queue.end(step, task, Reason.TAKEN_UP)

    if addressed:
        turn = turns.build(step, message, line, call.text, meaning, x, reason)
        _for_the_bot(step, turn, token, x, confidence, continued)
    else:
        if settings.unasked.enabled and _asks_the_room(step, message, route, meaning):
            reason = Reason.OPEN_QUESTION
            task = turns.build(step, message, line, call.text, meaning, x, reason).task
            queue.enqueue(step, replace(task, ready=state.clock + settings.unasked.wait_seconds, distress=False))
        history.mark(state, token, reason)
        step.decide(message.id, reason, False, x, meaning.low_value, history.bot_share(state, settings.share))
    if settings.insights.enabled:
        insights.offer_window(step, message)


def _outside_the_talk(step: Step, message: Message, call: Call) -> Reason | None:
    rules = step.rules
    if rules.served and message.chat not in rules.served:
        return Reason.NOT_SERVED
    if rules.is_bot(message.author):
        speech.recorded(step, message)
        return Reason.OWN_MESSAGE
    return Reason.COMMAND if "/" in call.text and commands.is_command(message, call.text) else None


def _replies_to_bot(step: Step, message: Message) -> bool:
    if message.reply_to_author:
        return message.reply_to_author == step.settings.bot.id
    return message.reply_to is not None and history.is_own(step.state, message.reply_to)


def _in_context(step: Step, message: Message, route: Route, completes: bool) -> tuple[Reason, float, Task | None]:
    """Routing's verdict, given that the author may be in the middle of a turn."""
    state = step.state
    implicit = route.reason in _OPEN_TO_CONTINUATION and not step.rules.router.is_for_another(state.recent, message)
    if not implicit and route.reason not in _ADDRESSED:
        return route.reason, route.confidence, None
    continued = turns.continued_task(step, message, follows=message.private or route.reason is Reason.FOLLOW_UP)
    summoned = turns.follows_summons(state, message)
    if state.summons and (summoned or state.clock - state.summons[2] > turns.SUMMONS_SECONDS):
        state.summons = None
    if implicit and (continued or summoned or completes):
        return Reason.FOLLOW_UP, 1.0, continued
    return route.reason, route.confidence, continued


def _asks_the_room(step: Step, message: Message, route: Route, meaning: Meaning) -> bool:
    to_nobody = route.reason is Reason.NOT_ADDRESSED and not (message.reply_to or message.mentions)
    asks = to_nobody and unasked.is_candidate(step, message, meaning)
    return asks and not step.rules.router.is_for_another(step.state.recent, message)


def _hear(step: Step, message: Message, call: Call, meaning: Meaning, x: Features, addressed: bool) -> Line:
    """Let the message move the state, and join the recent lines."""
    state, author, text, now = step.state, message.author, message.text, step.state.clock
    dynamics = step.rules.dynamics
    weight = 1.0 if addressed else step.settings.affect.background_weight
    mood = state.mood or dynamics.baseline
    state.mood, state.markers = dynamics.step(mood, state.markers, x, now - state.mood_ts, weight)
    state.mood_ts = now
    if state.bot_turns and not author.is_bot:
        state.bot_turns = sum(task.from_bot for task in state.tasks)
    # A late message keeps the time at which it was sent, which puts it outside the windows.
    sent = message.ts if now - message.ts > step.settings.stale.seconds else now
    line = Line(
        message.id,
        sent,
        shared(author.id),
        shared(author.name[: history.NAME_CHARS]),
        text[: history.LINE_CHARS],
        len(text),
        message.reply_to,
        message.thread,
        message.image,
        message.album,
        meaning.question >= turns.QUESTION or text.endswith(("?", "？")),
        False,
        restraint.gist(call.text) if addressed else 0,
    )
    history.remember(state, line)
    return line


def _for_the_bot(step: Step, turn: Turn, token: str, x: Features, confidence: float, continued: Task | None) -> None:
    state, message = step.state, turn.message
    reason = step.first_that_holds(restraint.checks(step, turn))
    task: Task | None = None
    if not reason and continued and not reaction.is_enough(step, turn):
        reason = Reason.ALBUM if message.album else Reason.FRAGMENT
        queue.swap(step, continued, turns.extend(step, continued, turn))
    elif not reason:
        reason, task = _new_turn(step, turn, confidence)
    history.mark(state, token, reason)
    share = history.bot_share(state, step.settings.share)
    target = turn.task.target.id if turn.task.target and reason.action != "silent" else None
    emoji = turn.meaning.emoji if reason.action == "reaction" else None
    step.decide(message.id, reason, True, x, turn.meaning.low_value, share, target, emoji)

    if message.author.is_bot and task and reason.action != "silent":
        state.bot_turns += 1
    if reason is Reason.BARE_NAME:
        state.summons = (message.author.id, message.thread, state.clock)
    elif reason is Reason.LOW_VALUE:
        reaction.react(step, turn)
    elif task and reason.action == "answer":
        speech.answer(step, task)
    elif task and reason.action == "pending":
        queue.enqueue(step, task)
    elif task:
        notices.explain_refusal(step, task, reason)


def _new_turn(step: Step, turn: Turn, confidence: float) -> tuple[Reason, Task]:
    task, settings = turn.task, step.settings
    bar = lowered_bar(settings.routing.confidence, step.mood)
    bare = turns.is_bare(turn.message, turn.words) and not (task.target or reaction.is_enough(step, turn))
    doubts = [Check(Reason.BARE_NAME, bare)]
    if task.route is Reason.FOLLOW_UP and not task.distress:
        doubts.insert(0, Check(Reason.UNSURE, confidence < bar, confidence, bar, "routing.confidence"))
    restraints = list(restraint.restraints(step, task))
    if restraints and restraints[0].holds and settings.share.action == "pending" and not reaction.is_enough(step, turn):
        task, restraints = replace(task, over_share=True), restraints[1:]
    layers = chain(
        doubts, restraints, reaction.checks(step, turn), budgets.checks(step, task), queue.checks(step, task)
    )
    reason = step.first_that_holds(layers) or (Reason.POINTED if task.target else task.route)
    if reason.action == "pending":
        reason = step.first_that_holds([queue.overflow(step, task)]) or reason
    return reason, task
