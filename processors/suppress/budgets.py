"""What a chat and each person in it may spend: LLM calls and tokens an hour, and pictures a day."""

from collections.abc import Iterator

from reticent.processors.chat.clock import DAY, HOUR, within
from reticent.processors.chat.step import Step
from reticent.schemas.outputs import Check
from reticent.schemas.reasons import Reason
from reticent.schemas.state import ChatState, Spending, Task

_PEOPLE = 32  # beyond them, the lightest users count towards the chat alone


def checks(step: Step, task: Task) -> Iterator[Check]:
    state, budget, images = step.state, step.settings.budget, step.settings.images
    spending = _this_hour(state)
    own = next((entry for entry in spending if entry.user == task.first.author), Spending("", 0, 0))
    for used, limit, setting in (
        (own.calls, budget.person_calls, "budget.person_calls"),
        (own.tokens, budget.person_tokens, "budget.person_tokens"),
        (sum(entry.calls for entry in spending), budget.chat_calls, "budget.chat_calls"),
        (sum(entry.tokens for entry in spending), budget.chat_tokens, "budget.chat_tokens"),
    ):
        yield Check(Reason.BUDGET, used >= limit, used, limit, setting)
    if task.wants_image:
        today = within(state.images, state.clock, DAY)
        yield Check(Reason.IMAGE_LIMIT, len(today) >= images.per_day, len(today), images.per_day, "images.per_day")
        if today:
            since, pause = state.clock - today[-1], images.cooldown_seconds
            yield Check(Reason.IMAGE_LIMIT, since < pause, since, pause, "images.cooldown_seconds")


def spend(state: ChatState, user: str, calls: int, tokens: int) -> None:
    totals = {entry.user: entry for entry in _this_hour(state)}
    if not totals:
        state.spending_since = state.clock
    if user not in totals and len(totals) > _PEOPLE:
        lightest = min((entry for entry in totals.values() if entry.user), key=lambda entry: entry.calls)
        del totals[lightest.user]
        _add(totals, "", lightest.calls, lightest.tokens)
    _add(totals, user, calls, tokens)
    state.spending = tuple(totals.values())


def _add(totals: dict[str, Spending], user: str, calls: int, tokens: int) -> None:
    before = totals.get(user, Spending(user, 0, 0))
    totals[user] = Spending(user, before.calls + calls, before.tokens + tokens)


def _this_hour(state: ChatState) -> tuple[Spending, ...]:
    return state.spending if state.clock - state.spending_since < HOUR else ()
