"""Guesses which values of which settings would change a decision. A replay then proves or drops each."""

from collections.abc import Iterator
from contextlib import suppress
from math import floor

from reticent.lab.replay.messages import Moment
from reticent.schemas.errors import BadSettings
from reticent.schemas.outputs import Check
from reticent.schemas.overrides import behaviour, items
from reticent.schemas.reasons import Action, Reason
from reticent.schemas.settings import Settings

_HINTS = {
    Reason.NOT_ADDRESSED: (
        "The model is not asked about a message that is far from the bot's last one, or that is aimed at someone else. "
        "If it calls the bot by a nickname, add that to bot.names."
    ),
    Reason.MUTED: "An admin ends the mute with /unmute.",
    Reason.NOT_SERVED: "Add the chat to access.chats.",
    Reason.OWN_MESSAGE: "Its author is the bot, by bot.id or --bot.",
}
_SWITCHES: dict[Reason, tuple[str, object]] = {
    Reason.NOT_ADDRESSED: ("unasked.enabled", True),
    Reason.OPEN_QUESTION: ("unasked.enabled", False),
    Reason.LOW_VALUE: ("reaction.per_minute", 0),
    Reason.SHARE: ("share.action", "pending"),
    Reason.SHARE_WAIT: ("share.max", 1),
    Reason.EXPIRED: ("pending.max_seconds", 86_400),
    Reason.OVERFLOW: ("pending.per_person", 10),
}
_READ = (Reason.LOW_VALUE, Reason.JAB, Reason.NUDGE, Reason.ASKED_QUIET)  # a model reads these from the words
_TOO_BLUNT = (Reason.BUDGET, Reason.STALE)  # tightened enough to stop one message, they would stop all
_NEAREST_RULES = 3
_CALLED = "It calls the bot outright. If it does so by a word that has other uses here, take that out of bot.names."
_TEACH = "A model decided it, and can be taught: correct the decision, then run `reticent retrain`."


def hint(moment: Moment, want: Action | None) -> str:
    """What else would change the decision, beside a setting's value."""
    reason = moment.arrival.reason
    is_guess = moment.judgment is not None and (want == "silent" or reason.layer == "routing")
    is_read = (reason in _READ and want != "silent") or (want == "reaction" and moment.ends_as("answer"))
    return _TEACH if is_guess or is_read else rule_hint(moment, want)


def rule_hint(moment: Moment, want: Action | None) -> str:
    """The same where no model has a say."""
    is_called = moment.arrival.addressed and moment.judgment is None and moment.arrival.reason is not Reason.FOLLOW_UP
    return _CALLED if want == "silent" and is_called else _HINTS.get(moment.arrival.reason, "")


def candidates(moment: Moment, settings: Settings, *, widely: bool = False) -> Iterator[tuple[str, object]]:
    """Move the limit of the rule that decided, or else of the nearest ones, to the other side of its value.

    To reach one given action, it looks `widely`: at every rule that measured something.
    """
    current = dict(items(settings))
    deciding = [check for check in moment.checks if check.holds and check.setting]
    measured = (check for check in moment.checks if check.value and check.limit and check.reason not in _TOO_BLUNT)
    nearest = sorted(measured, key=_distance)
    guesses: list[tuple[str, object]] = [
        (check.setting, value)
        for check in ([*deciding, *nearest] if widely else deciding or nearest[:_NEAREST_RULES])
        if type(current.get(check.setting)) in (int, float)
        for value in _across(check, current[check.setting])
        if value or check.holds  # a new limit of zero would stop every message
    ]
    guesses += [_SWITCHES[d.reason] for d in (moment.arrival, moment.decision) if d.reason in _SWITCHES]
    for name, value in dict.fromkeys(guesses):
        with suppress(BadSettings):
            behaviour({name: value})
            if value != current[name]:
                yield name, value


def _distance(check: Check) -> float:
    value, limit = check.value or 0, check.limit or 0
    return abs(value - limit) / max(value, limit)


def _across(check: Check, current: float) -> list[float]:
    """Nearest first. The further ones are there because a setting changes the chat's whole history too."""
    if check.value is None:
        return [0]
    # The state may have stretched the limit away from its setting.
    edge = check.value * current / check.limit if check.limit else check.value
    is_fraction = check.setting.startswith("share.") or check.setting.endswith("confidence")
    steps = edge * 100 if is_fraction else edge
    at_limit = check.value == check.limit
    if check.holds if at_limit else check.value > (check.limit or 0):
        values = [floor(steps + 1e-6) + 1, floor(steps * 1.25) + 1, floor(steps * 2) + 1, floor(steps * 10) + 1]
    else:
        values = [floor(steps + 1e-6), floor(steps + 1e-6) - 1, floor(steps / 2), 0]
    return [min(1, value / 100) for value in values] if is_fraction else [*values]
