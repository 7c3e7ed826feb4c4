"""How a call to the LLM fails, whether another attempt may help, and how long to wait before it."""

import json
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
    import aiohttp
    from aiohttp.http_exceptions import ContentEncodingError

    try:
        yield
    except TimeoutError:
        raise LlmFailed("timeout", transient=True) from None
    except aiohttp.TooManyRedirects:
        raise LlmFailed("bad_response", "the server redirects without end") from None
    except (aiohttp.ClientError, OSError) as error:
        if isinstance(error.__cause__, ContentEncodingError):
            raise LlmFailed("bad_response", error.__cause__.message, transient=True) from None
        # The words of some errors hold the address, or the proxy's with its password.
        said = error.message if isinstance(error, aiohttp.ClientResponseError) else str(error)
        raise LlmFailed("unreachable", "" if isinstance(error, aiohttp.InvalidURL) else said, transient=True) from None
    except (ValueError, RecursionError) as error:
        raise LlmFailed("bad_response", str(error), transient=not isinstance(error, BodyTooLarge)) from None


def error_in(body: bytes) -> Any:
    """What the body of a refusal says, be it JSON or not."""
    try:
        said = json.loads(body)
    except (ValueError, RecursionError):
        return body.decode(errors="replace").strip()
    return said.get("error", said) if isinstance(said, dict) else said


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
