"""How a call to the LLM fails, whether that may pass, and how long to wait if so."""

from collections.abc import Iterator
from contextlib import contextmanager

from tenacity import RetryCallState, wait_exponential, wait_random

MAX_RETRY_AFTER_SECONDS = 30
_backoff = wait_exponential(multiplier=0.25, max=5) + wait_random(0, 0.25)


class LlmFailed(Exception):
    """`reason` is a short code. It never holds the server's words, which may quote a key or the chat."""

    def __init__(self, reason: str, *, passing: bool = False, retry_after: float = 0.0) -> None:
        super().__init__(reason)
        self.reason, self.passing, self.retry_after = reason, passing, retry_after


@contextmanager
def as_llm_failure() -> Iterator[None]:
    import openai

    try:
        yield
    except TimeoutError:
        raise LlmFailed("timeout", passing=True) from None
    except openai.APIStatusError as error:
        raise _refusal(error.status_code, error.message, error.response.headers.get("retry-after", "")) from None
    except openai.OpenAIError:
        raise LlmFailed("unreachable", passing=True) from None
    except (ValueError, RecursionError):
        raise LlmFailed("bad_response", passing=True) from None


def _refusal(status: int, message: str, retry_after: str) -> LlmFailed:
    if status == 400 and "max_completion_tokens" in message:
        return LlmFailed("token_cap")
    wait = float(retry_after) if retry_after.replace(".", "", 1).isdecimal() else 0.0
    passing = (status in (408, 409, 429) or status >= 500) and wait <= MAX_RETRY_AFTER_SECONDS
    return LlmFailed(f"http_{status}", passing=passing, retry_after=wait)


def pause(attempt: RetryCallState) -> float:
    error = attempt.outcome.exception() if attempt.outcome else None
    return max(_backoff(attempt), error.retry_after if isinstance(error, LlmFailed) else 0.0)
