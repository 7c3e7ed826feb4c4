"""The process that reads one file: its bytes on standard input, and JSON on standard output."""

import json
import logging
import sys
from contextlib import suppress
from typing import cast

from reticent.streams.retrieval.documents.formats import Format, Unreadable, extract

MAX_MEMORY_BYTES = 1024**3
MAX_CHARS = 16 * 1024**2


def _limit(seconds: int) -> None:
    """The limit on CPU time ends it even when its parent has been killed. Not every system has these limits."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


def main(format: str, max_pages: str, seconds: str) -> None:
    _limit(int(seconds))
    logging.disable()
    try:
        text, omission = extract(sys.stdin.buffer.read(), cast(Format, format), int(max_pages))
        if len(text) > MAX_CHARS:
            text, omission = text[:MAX_CHARS], f"only its first {MAX_CHARS:,} characters"
        json.dump({"text": text, "omission": omission}, sys.stdout)
    except Unreadable as error:
        json.dump({"fault": str(error)}, sys.stdout)
    except MemoryError:
        json.dump({"fault": "it takes too much memory"}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
