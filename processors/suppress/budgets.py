"""What a chat and each person in it may spend: LLM calls and tokens an hour, and pictures a day."""

from msgspec.structs import replace

from reticent.processors.chat.clock import DAY, HOUR, Redate, within
from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import Finding, Turn, is_below, reaches
from reticent.schemas.state import ChatState, Spending

_PEOPLE = 32  # beyond them, the lightest users count towards the chat alone


def is_spent(step: Step, turn: Turn) -> Finding:
    budget, spending = step.settings.budget, _this_hour(step.state)
    own = next((entry for entry in spending if entry.user == turn.task.first.author), Spending(""))
    findings = (
        reaches(own.calls, budget.person_calls, "budget.person_calls"),
        reaches(own.tokens, budget.person_tokens, "budget.person_tokens"),
        reaches(sum(entry.calls for entry in spending), budget.chat_calls, "budget.chat_calls"),
        reaches(sum(entry.tokens for entry in spending), budget.chat_tokens, "budget.chat_tokens"),
    )
    return next((finding for finding in findings if finding.holds), findings[0])


def is_over_image_limit(step: Step, turn: Turn) -> Finding | None:
    if not turn.task.wants_image:
        return None
    limits, today = step.settings.images, within(step.state.suppress.images, step.now, DAY)
    daily = reaches(len(today), limits.per_day, "images.per_day")
    if daily.holds or not today:
        return daily
    return is_below(step.now - today[-1], limits.cooldown_seconds, "images.cooldown_seconds")


def spend(state: ChatState, user: str, calls: int, tokens: int) -> None:
    totals = {entry.user: entry for entry in _this_hour(state)}
    since = state.suppress.spending_since if totals else state.clock
    if user not in totals and len(totals) > _PEOPLE:
        lightest = min((entry for entry in totals.values() if entry.user), key=lambda entry: entry.calls)
        del totals[lightest.user]
        _add(totals, "", lightest.calls, lightest.tokens)
    _add(totals, user, calls, tokens)
    state.suppress = replace(state.suppress, spending=tuple(totals.values()), spending_since=since)


def add_cost(state: ChatState, cost: float) -> None:
    if cost:
        state.suppress = replace(state.suppress, cost=state.suppress.cost + cost)


def count_image(state: ChatState) -> None:
    state.suppress = replace(state.suppress, images=(*within(state.suppress.images, state.clock, DAY), state.clock))


def redate(state: ChatState, redated: Redate) -> None:
    old = state.suppress
    state.suppress = replace(old, spending_since=redated(old.spending_since), images=tuple(map(redated, old.images)))


def _add(totals: dict[str, Spending], user: str, calls: int, tokens: int) -> None:
    before = totals.get(user, Spending(user))
    totals[user] = Spending(user, before.calls + calls, before.tokens + tokens)


def _this_hour(state: ChatState) -> tuple[Spending, ...]:
    return state.suppress.spending if state.clock - state.suppress.spending_since < HOUR else ()
