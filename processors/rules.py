"""The rules, in their order. The first that holds gives the decision its layer, reason and action.

A message is put to the table when it arrives. If that makes it `pending`, its task is put to the table again when its
wait is over. The fourth column says on which of the two occasions a rule is tested.

A test only reads the state. What follows from a decision is in `handlers/record.py`.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from reticent.processors import reaction
from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import HOLDS, Arrival, Finding, Turn
from reticent.processors.pacing import timing, turns, unasked, voice_notes
from reticent.processors.suppress import budgets, manners, restraint
from reticent.schemas.outputs import Check
from reticent.schemas.reasons import Action, Layer, Reason

Test = Callable[[Step, Any], Finding | None]  # only a rule that is tested on arrival alone may expect an Arrival


class Rule(NamedTuple):
    layer: Layer
    reason: Reason
    action: Action
    when: Literal["arrival", "waited", "both"]
    test: Test


def routed(reason: Reason) -> Test:
    """Holds if that is routing's verdict."""
    return lambda step, turn: HOLDS if turn.task.route is reason else None


def otherwise(step: Step, turn: Turn) -> Finding:
    return HOLDS


# fmt: off
RULES = (
    # 1. It is not for the bot.
    Rule("routing",  Reason.TRANSCRIBING,   "pending",  "arrival", voice_notes.may_call_the_bot),
    Rule("routing",  Reason.NOT_ADDRESSED,  "silent",   "waited",  routed(Reason.TRANSCRIBING)),
    Rule("pacing",   Reason.OPEN_QUESTION,  "pending",  "arrival", unasked.asks_the_room),
    Rule("routing",  Reason.NOT_ADDRESSED,  "silent",   "arrival", routed(Reason.NOT_ADDRESSED)),
    Rule("routing",  Reason.ABOUT_BOT,      "silent",   "arrival", routed(Reason.ABOUT_BOT)),
    Rule("routing",  Reason.FORWARDED,      "silent",   "arrival", routed(Reason.FORWARDED)),
    Rule("routing",  Reason.OTHER_BOT,      "silent",   "arrival", routed(Reason.OTHER_BOT)),
    Rule("routing",  Reason.OWN_MESSAGE,    "silent",   "arrival", routed(Reason.OWN_MESSAGE)),
    Rule("suppress", Reason.STALE,          "silent",   "arrival", routed(Reason.STALE)),  # imported into a live chat
    Rule("service",  Reason.NOT_SERVED,     "silent",   "arrival", routed(Reason.NOT_SERVED)),
    Rule("service",  Reason.COMMAND,        "silent",   "arrival", routed(Reason.COMMAND)),
    # 2. It is for the bot, which must not reply at all.
    Rule("suppress", Reason.STALE,          "silent",   "arrival", restraint.is_stale),
    Rule("suppress", Reason.MUTED,          "silent",   "both",    restraint.is_muted),
    Rule("suppress", Reason.BOT_LOOP,       "silent",   "arrival", restraint.is_bot_loop),
    Rule("suppress", Reason.REPEAT,         "silent",   "arrival", restraint.is_repeat),
    Rule("suppress", Reason.ASKED_QUIET,    "silent",   "arrival", manners.asks_for_quiet),
    Rule("suppress", Reason.NUDGE,          "silent",   "arrival", manners.is_needless_nudge),
    # 3. It joins a task that waits.
    Rule("pacing",   Reason.ALBUM,          "pending",  "arrival", turns.continues_album),
    Rule("pacing",   Reason.FRAGMENT,       "pending",  "arrival", turns.continues_task),
    # 4. It may hold no task for the bot.
    Rule("suppress", Reason.JAB,            "silent",   "arrival", manners.is_jab),
    Rule("suppress", Reason.ASKED_QUIET,    "silent",   "arrival", manners.is_unwelcome_guess),
    Rule("routing",  Reason.UNSURE,         "silent",   "arrival", restraint.is_unsure),
    Rule("suppress", Reason.BARE_NAME,      "silent",   "arrival", turns.is_bare_name),
    # 5. The bot has talked enough.
    Rule("suppress", Reason.SHARE,          "silent",   "arrival", restraint.is_refused_for_share),
    Rule("suppress", Reason.SHARE_WAIT,     "pending",  "waited",  restraint.is_still_over_share),
    Rule("suppress", Reason.CHAIN,          "silent",   "arrival", restraint.is_long_chain),
    # 6. An emoji is enough.
    Rule("reaction", Reason.REACTION_LIMIT, "silent",   "arrival", reaction.is_over_rate),
    Rule("reaction", Reason.LOW_VALUE,      "reaction", "arrival", reaction.is_low_value),
    # 7. An answer would cost too much.
    Rule("suppress", Reason.BUDGET,         "silent",   "both",    budgets.is_spent),
    Rule("suppress", Reason.IMAGE_LIMIT,    "silent",   "both",    budgets.is_over_image_limit),
    # 8. Nobody in the room has answered a question.
    Rule("pacing",   Reason.EXPIRED,        "silent",   "waited",  unasked.is_turned_off),
    Rule("context",  Reason.NO_SOURCE,      "silent",   "waited",  unasked.lacks_source),
    Rule("suppress", Reason.SHARE,          "silent",   "waited",  unasked.is_over_share),
    Rule("routing",  Reason.UNSURE,         "silent",   "waited",  unasked.lacks_initiative),
    Rule("pacing",   Reason.UNANSWERED,     "answer",   "waited",  routed(Reason.OPEN_QUESTION)),
    # 9. It must wait.
    Rule("pacing",   Reason.OVERFLOW,       "silent",   "arrival", timing.has_no_place),
    Rule("suppress", Reason.SHARE_WAIT,     "pending",  "arrival", restraint.waits_for_share),
    Rule("pacing",   Reason.ALBUM,          "pending",  "arrival", timing.awaits_album),
    Rule("pacing",   Reason.FRAGMENT,       "pending",  "arrival", timing.awaits_fragment),
    Rule("pacing",   Reason.COOLDOWN,       "pending",  "arrival", timing.is_in_cooldown),
    Rule("pacing",   Reason.BUSY,           "pending",  "arrival", timing.is_busy),
    # 10. Otherwise it is answered.
    Rule("pacing",   Reason.WAITED,         "answer",   "waited",  otherwise),
    Rule("context",  Reason.POINTED,        "answer",   "arrival", turns.points_at_question),
    Rule("routing",  Reason.PRIVATE,        "answer",   "arrival", routed(Reason.PRIVATE)),
    Rule("routing",  Reason.REPLY,          "answer",   "arrival", routed(Reason.REPLY)),
    Rule("routing",  Reason.MENTION,        "answer",   "arrival", routed(Reason.MENTION)),
    Rule("routing",  Reason.NAMED,          "answer",   "arrival", routed(Reason.NAMED)),
    Rule("routing",  Reason.FOLLOW_UP,      "answer",   "arrival", otherwise),
)
# fmt: on

_ON_ARRIVAL = [rule for rule in RULES if rule.when != "waited"]
_AFTER_WAITING = [rule for rule in RULES if rule.when != "arrival"]


def decide(step: Step, turn: Turn) -> tuple[Rule, list[Check]]:
    """The first rule that holds and, if traces are wanted, what each rule up to it found."""
    checks = []
    for rule in _ON_ARRIVAL if isinstance(turn, Arrival) else _AFTER_WAITING:
        if finding := rule.test(step, turn):
            if step.wanted.traces:
                checks.append(Check(rule.reason, *finding))
            if finding.holds:
                break
    return rule, checks
