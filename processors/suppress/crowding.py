"""Who else is talking. Restraint is for a bot that crowds other people, so an empty room needs less of it."""

from reticent.processors.chat import history
from reticent.processors.chat.step import Step

_FEW_LINES = 2  # a greeting or a passing remark is no conversation


def is_quiet(step: Step) -> bool:
    """Whether people are lately talking to the bot, and hardly among themselves."""
    lines = history.window(step.state, step.settings.share)
    return sum(not (line.own or line.wording) for line in lines) <= _FEW_LINES


def is_alone(step: Step, person: str) -> bool:
    """Whether hardly anyone else has lately written, even to the bot."""
    lines = history.window(step.state, step.settings.share)
    return sum(not line.own and line.author != person for line in lines) <= _FEW_LINES
