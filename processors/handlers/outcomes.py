"""How an answer ended: what it cost, and a notice to its asker if the model failed."""

from reticent.processors import speech
from reticent.processors.chat.step import Step
from reticent.processors.service import notices
from reticent.processors.suppress import budgets
from reticent.schemas.events import Outcome
from reticent.schemas.state import Line


def on_outcome(step: Step, outcome: Outcome) -> None:
    budgets.add_cost(step.state, outcome.cost)
    if not (answer := speech.on_outcome(step, outcome)):
        return
    # The first call was charged when the answer was decided.
    budgets.spend(step.state, answer.author, max(0, outcome.calls - 1), outcome.input_tokens + outcome.output_tokens)
    if outcome.status == "failed" and outcome.stage == "llm" and answer.explicit:
        asked = Line(answer.message, step.now, answer.author, thread=answer.thread)
        notices.apologise(step, asked, "failed")
