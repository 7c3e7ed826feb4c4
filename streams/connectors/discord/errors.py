"""discord.py's errors, as the three failures that delivery knows."""

from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
import discord

from reticent.streams.connectors.base import MaybeSent, NotSent, Refused

_REASONS = {10003: "no_chat", 10008: "target_deleted", 10014: "emoji_not_allowed"}


@contextmanager
def mapped_errors() -> Iterator[None]:
    """discord.py retries a 5xx by itself, with the same nonce, so even a refused connection leaves a doubt."""
    try:
        yield
    except discord.LoginFailure:
        raise Refused("unauthorized") from None
    except discord.RateLimited as error:
        raise NotSent("rate_limited", error.retry_after) from None
    except discord.HTTPException as error:
        if error.status == 429:
            raise NotSent("rate_limited") from None
        if error.status >= 500:
            raise MaybeSent("server_error") from None
        reason = {401: "unauthorized", 403: "forbidden"}.get(error.status) or _REASONS.get(error.code)
        raise Refused(
            reason or ("target_deleted" if "message_reference" in error.text else f"http_{error.status}")
        ) from None
    except (aiohttp.ClientError, OSError):
        raise MaybeSent("disconnected") from None
