"""How a call to the LLM fails, whether another attempt may help, and how long to wait before it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tenacity import RetryCallState, wait_exponential, wait_random

from reticent.streams.limits.responses import BodyTooLarge

MAX_RETRY_AFTER_SECONDS = 30
_backoff = wait_exponential(multiplier=0.25, max=5) + wait_random(0, 0.25)


class LlmFailed(Exception):
    """`reason` is a short code. `detail` is the server's message, which may quote the chat, and so is never logged."""

    def __init__(self, reason: str, detail: str = "", *, transient: bool = False, retry_after: float = 0.0) -> None:
        super().__init__(reason)
        self.reason, self.detail, self.transient, self.retry_after = reason, detail, transient, retry_after


@contextmanager
def as_llm_failure() -> Iterator[None]:
    import httpx2
    import openai

    try:
        yield
    except TimeoutError:
        raise LlmFailed("timeout", transient=True) from None
    except openai.APIStatusError as error:
        raise refused(error.status_code, error.body, error.response.headers.get("retry-after", "")) from None
    except (openai.OpenAIError, httpx2.HTTPError, ValueError, RecursionError) as error:
        cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
        if isinstance(cause, ValueError | RecursionError | httpx2.DecodingError):
            raise LlmFailed("bad_response", str(cause), transient=not isinstance(cause, BodyTooLarge)) from None
        raise LlmFailed("unreachable", str(cause or ""), transient=True) from None


def refused(status: int, error: Any, retry_after: str = "") -> LlmFailed:
    """A server that asks for a long wait gets no further attempt: the answer would come too late."""
    wait = float(retry_after) if retry_after.replace(".", "", 1).isdecimal() else 0.0
    transient = (status in (408, 409, 429) or status >= 500) and wait <= MAX_RETRY_AFTER_SECONDS
    return LlmFailed(f"http_{status}", message_of(error), transient=transient, retry_after=wait)


def message_of(error: Any) -> str:
    """Providers nest it differently. Google's is in a list, and OpenRouter keeps the upstream's in `metadata.raw`."""
    match error:
        case {"message": str(message), "metadata": {"raw": str(upstream)}}:
            return f"{message}: {upstream}"
        case {"message": str(message)}:
            return message
        case {"error": inner} | [{"error": inner}] | {"detail": inner}:
            return message_of(inner)
    return str(error or "")


def pause(attempt: RetryCallState) -> float:
    error = attempt.outcome.exception() if attempt.outcome else None
    return max(_backoff(attempt), error.retry_after if isinstance(error, LlmFailed) else 0.0)
