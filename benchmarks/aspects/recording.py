"""Keeps the model's answers in a file, so that a run resumes, and can be scored again with no server."""

import json
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any

from reticent.schemas.deployment import Llm
from reticent.streams.llm.bodies import ChatMessage
from reticent.streams.llm.client import LlmClient, Meter


class Recording:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self._path = path
        rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
        self.answers: dict[str, dict[str, Any]] = {row["request"]: row for row in rows}

    def add(self, request: str, text: str, meter: Meter) -> None:
        row = {"request": request, "text": text, "read": meter.input_tokens, "written": meter.output_tokens}
        self.answers[request] = row
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row, ensure_ascii=False) + "\n")


class RecordedClient(LlmClient):
    """A recorded answer costs the meter what it cost when it was given."""

    def __init__(self, settings: Llm, recording: Recording) -> None:
        super().__init__(settings)
        self._recording = recording

    async def complete(self, messages: Sequence[ChatMessage], meter: Meter, **options: Any) -> str:
        request = blake2b(json.dumps([messages, options]).encode(), digest_size=12).hexdigest()
        await meter.before_call()
        if request not in self._recording.answers:
            spent = Meter()
            self._recording.add(request, await super().complete(messages, spent, **options), spent)
        answer = self._recording.answers[request]
        meter.spent(answer["read"], answer["written"])
        return str(answer["text"])
