"""What a deletion or `/forget` takes away. The fold decides it, and says so in an `Erasure`.

Whatever holds words follows those records: `events` has the rules for logged events, `work` for prompts, responses and
windows, and `state` for the chat's own memory of what is erased.
"""

from reticent.processors.erasure.events import drawn_from, ids_of, is_derived, redact, without_quote, words_of
from reticent.processors.erasure.words import distinctive_words, words_in
from reticent.processors.erasure.work import current, shown_in

__all__ = [
    "current",
    "distinctive_words",
    "drawn_from",
    "ids_of",
    "is_derived",
    "redact",
    "shown_in",
    "without_quote",
    "words_in",
    "words_of",
]
