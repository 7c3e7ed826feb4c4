"""Keeps what a reply was written from, so that the console can show it."""

from collections.abc import Sequence

from msgspec.structs import replace

from reticent.schemas.codec import encode
from reticent.schemas.outputs import Basis
from reticent.streams.reply.writer import ReplyRequest
from reticent.streams.settings.environment import hide

MAX_BYTES = 128 * 1024  # so that its response still fits a record
EXCERPT_CHARS = 500


def basis_of(request: ReplyRequest, secrets: Sequence[str]) -> Basis | None:
    """Call it once the reply is written. None if it is too large to keep."""
    material = request.prompt.material
    documents = (*material.documents, *material.passages) if material else ()
    basis = Basis(
        system=hide(request.messages[0]["content"], secrets),
        user=hide(request.prompt.user_with_manner, secrets),
        sources=tuple(replace(each, text=hide(each.text, secrets)[:EXCERPT_CHARS]) for each in documents),
        tools=tuple(
            replace(call, arguments=hide(call.arguments, secrets), result=hide(call.result, secrets))
            for call in request.tools.calls
        ),
    )
    return basis if len(encode(basis)) <= MAX_BYTES else None
