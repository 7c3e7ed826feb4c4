"""What the bot says without a model. The words are in `languages/`."""

from msgspec.structs import replace

from reticent.processors.chat.clock import Redate, within
from reticent.processors.chat.step import Step
from reticent.processors.languages import notice
from reticent.schemas.reasons import Reason
from reticent.schemas.state import ChatState, Line, Task

_APOLOGY_SECONDS = 600
_REPLIES_PER_MINUTE = 10


def text(step: Step, name: str, **values: object) -> str:
    return notice(step.settings.bot.language, name, **values)


def reply(step: Step, command: Line, words: str, private: bool) -> None:
    state = step.state
    recent = within(state.service.notices, step.now, 60)
    if len(recent) < _REPLIES_PER_MINUTE:
        state.service = replace(state.service, notices=(*recent, step.now))
        step.respond("notice", command, words, private=private)


def apologise(step: Step, question: Line, name: str) -> None:
    """One brief notice that a direct question will get no answer."""
    if _may_apologise(step):
        step.state.service = replace(step.state.service, apologies=(step.now,))
        step.respond("notice", question, text(step, name))


def will_explain(step: Step, task: Task, reason: Reason) -> bool:
    """Whether this refusal gets a notice."""
    is_limit = reason in (Reason.BUDGET, Reason.IMAGE_LIMIT)
    return is_limit and task.is_explicit and not task.from_bot and _may_apologise(step)


def _may_apologise(step: Step) -> bool:
    state = step.state
    return not within(state.service.apologies, step.now, _APOLOGY_SECONDS) and step.now >= state.suppress.muted_until


def redate(state: ChatState, redated: Redate) -> None:
    notices, apologies = (tuple(map(redated, times)) for times in (state.service.notices, state.service.apologies))
    state.service = replace(state.service, notices=notices, apologies=apologies)
