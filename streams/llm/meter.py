"""What one job spends on the LLM."""

from dataclasses import dataclass, field

from reticent.schemas.events import ToolUse


class OverBudget(Exception):
    """This hour's calls or tokens are spent."""


@dataclass
class Meter:
    """Counts what one job spends, failed calls too. A subclass can hold calls back or charge them to a budget."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0  # in the currency of `llm.prices`
    tools: list[ToolUse] = field(default_factory=list)

    async def before_call(self) -> None:
        """Runs just before each request. Whatever it raises, other than `LlmFailed`, ends the job."""
        self.calls += 1

    def spent(self, input_tokens: int, output_tokens: int) -> None:
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens
