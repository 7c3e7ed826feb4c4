"""What can be known of a message from itself alone. Reading many at once is much the cheaper way."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from reticent.processors.meaning import Meaning, MeaningModel
from reticent.processors.routing import Call, Router
from reticent.schemas.events import Author, Features, Message, Transcript

_LONG_CHARS = 60
_SENTENCES = re.compile(r"[^.!?\n。！？]{4,}").findall
_MAX_SENTENCES = 64


class ReadMessage(Struct, frozen=True, gc=False):
    message: Message
    call: Call
    meaning: Meaning

    @property
    def features(self) -> Features:
        """The caller's own, if it gave any."""
        read = self.meaning
        return self.message.features or Features(read.tone, read.conflict, read.uncertainty, read.support, read.risk)


class ReadTranscript(Struct, frozen=True, gc=False):
    transcript: Transcript
    call: Call
    meaning: Meaning


def read_transcript(model: MeaningModel, router: Router, transcript: Transcript) -> ReadTranscript:
    spoken = Message(chat=transcript.chat, ts=transcript.ts, id=transcript.id, author=Author(""), text=transcript.text)
    [as_message] = read(model, [spoken], [router.spot(spoken)])
    return ReadTranscript(transcript, as_message.call, as_message.meaning)


def read(model: MeaningModel, messages: Sequence[Message], calls: Sequence[Call]) -> Iterator[ReadMessage]:
    meanings = model.read([call.text for call in calls])
    for place, (message, call) in enumerate(zip(messages, calls, strict=True)):
        if (call.reason or message.private or message.reply_to) and len(call.text) > _LONG_CHARS:
            meanings[place] = _by_gravest_sentence(model, call.text, meanings[place])
    return map(ReadMessage, messages, calls, meanings)


def _by_gravest_sentence(model: MeaningModel, text: str, whole: Meaning) -> Meaning:
    """Many ordinary sentences would drown one cry for help."""
    sentences = _SENTENCES(text)[-_MAX_SENTENCES:]
    if len(sentences) < 3:
        return whole
    return replace(whole, distress=max(meaning.distress for meaning in (whole, *model.read(sentences))))
