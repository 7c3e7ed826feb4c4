"""What can be known of a message from itself alone. Reading many at once is much the cheaper way."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from reticent.processors.meaning import Meaning, MeaningModel
from reticent.processors.meaning.courtesy import is_only_polite
from reticent.processors.routing import Call, Router
from reticent.schemas.events import Author, Features, Message, Transcript

_LONG_CHARS, _VERY_LONG_CHARS = 40, 200
_SENTENCES = re.compile(r"[^.!?;\n。！？；]{4,}").findall
_FEW_SENTENCES, _MAX_SENTENCES = 5, 256
_CLEAR = 0.6  # each sentence is another chance of a false alarm, so it must be clearer than a whole text
_POLITE_TONE, _QUESTION = 0.5, 0.6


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
    long = {
        place: sentences
        for place, (message, call) in enumerate(zip(messages, calls, strict=True))
        if (call.reason or message.private or len(call.text) > _LONG_CHARS)
        and len(sentences := _sentences(message, call)) > 1
    }
    by_sentence = iter(model.read([sentence for sentences in long.values() for sentence in sentences]))
    for place, sentences in long.items():
        meanings[place] = _gravest(meanings[place], list(islice(by_sentence, len(sentences))))
    for place, call in enumerate(calls):
        if meanings[place].tone > _POLITE_TONE and _is_polite_question(call.text, meanings[place]):
            meanings[place] = replace(meanings[place], tone=_POLITE_TONE)
    return map(ReadMessage, messages, calls, meanings)


def _is_polite_question(text: str, meaning: Meaning) -> bool:
    return (meaning.question >= _QUESTION or text.endswith(("?", "？"))) and is_only_polite(text)


def _sentences(message: Message, call: Call) -> list[str]:
    """Those to read singly. That takes time, so a message with no sign of being for the bot must be longer for it."""
    if call.reason or message.private or message.reply_to or len(call.text) > _VERY_LONG_CHARS:
        return _SENTENCES(call.text)[-_MAX_SENTENCES:]
    return []


def _gravest(whole: Meaning, sentences: list[Meaning]) -> Meaning:
    """Many ordinary sentences would drown one cry for help, one insult or one dangerous request."""
    distress, risk = max(each.distress for each in sentences), max(each.risk for each in sentences)
    if (
        len(sentences) > _FEW_SENTENCES
    ):  # a few may be grave only together, but in many it is harmless words that add up
        whole = replace(whole, distress=distress, risk=min(risk, whole.risk))
    return replace(
        whole,
        distress=max(distress, whole.distress),
        risk=_clearest(whole.risk, risk),
        support=_clearest(whole.support, max((each.support for each in sentences if each.tone < 0), default=0.0)),
        conflict=_clearest(whole.conflict, max(each.conflict for each in sentences)),
    )


def _clearest(of_whole: float, of_sentence: float) -> float:
    return max(of_sentence, of_whole) if of_sentence >= _CLEAR else of_whole
