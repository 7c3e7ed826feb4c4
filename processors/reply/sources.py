"""Names the document that a reply rests on, since a small model seldom does."""

import re

from reticent.processors.languages import notice
from reticent.processors.service.markup import as_text
from reticent.schemas.outputs import Prompt

_DRAWN = 0.5  # the share of a reply's own words that its source must have
_PIECES = re.compile(r"[\u3400-\u9fff]{2}|\b\w{4,5}").findall  # the start of a word survives inflection


def with_source(reply: str, prompt: Prompt) -> str:
    """The source is the passage whose words the reply uses or, failing that, one that clearly covers the question."""
    if not (prompt.material and (passages := prompt.material.passages)):
        return reply
    asked = " ".join(line.text for line in prompt.material.asked)
    own = _pieces(reply) - _pieces(asked)
    shared, closest = max(((len(own & _pieces(each.text)), each) for each in passages), key=lambda pair: pair[0])
    source = closest if shared >= max(2, _DRAWN * len(own)) else next((each for each in passages if each.covers), None)
    if not source or source.name.partition(", ")[0] in reply:
        return reply
    return f"{reply}\n\n{notice(prompt.language, 'source', document=as_text(source.name))}"


def _pieces(text: str) -> set[str]:
    return set(_PIECES(text.casefold()))
