"""A chat on the real engine whose events also reach an archive, and the prompts that are gathered from both."""

from reticent.schemas.events import Erasure, Message
from reticent.streams.connectors.base import Refused
from reticent.streams.reply.gathering import Gatherer
from reticent.streams.retrieval.archive import Archive
from reticent.streams.settings.models import load_models
from tests.support.chat import Chat

UNRESTRAINED = {"cooldown.seconds": 0, "share.max": 1, "chain.max_answers": 100}


class Platform:
    """The calls that gathering makes of a connector."""

    def __init__(self):
        self.files, self.roots, self.fetched = {}, {}, []

    async def fetch_file(self, ref, max_bytes):
        self.fetched.append(ref)
        if ref not in self.files:
            raise Refused("gone")
        if len(self.files[ref]) > max_bytes:
            raise Refused("too_large")
        return self.files[ref]

    async def fetch_root(self, chat, thread) -> Message | None:
        return self.roots.get(thread)

    def attach(self, content, **fields):
        self.files[ref := f"ref{len(self.files)}"] = content
        return [{"ref": ref, **fields}]


class ArchivedChat(Chat):
    """`log` is what a live run would have stored."""

    def __init__(self, settings=None, *, path=None, speech="reported", private=False, **gathering):
        self.archive, self.log, self.platform = Archive(load_models().addressing, path), [], Platform()
        self.gatherer = Gatherer(self.archive, {"": self.platform}, **gathering)
        super().__init__(UNRESTRAINED | (settings or {}), speech=speech, private=private, prompts=True)

    def fold(self, event):
        outputs = super().fold(event)
        stored = [event, *self.of(Erasure, outputs)]
        self.archive.add(enumerate(stored, len(self.log)))
        self.log += stored
        return outputs

    def chatter(self, count, after=30, **fields):
        for number in range(count):
            self.say(f"P{number % 5}", f"remark number {number} on nothing much", after, **fields)

    async def ask(self, who, text, after=5, answer="Noted.", **fields):
        """The gathered prompt. The question is then answered."""
        decision = self.say(who, text, after, **fields)
        if decision.action == "pending":
            self.wait(10)
        assert self.final(decision).action == "answer", self.final(decision)
        self.gathered = await self.gatherer.gather(self.prompts[-1])
        for event in self.gathered.events:
            self.event("transcript", id=event.id, text=event.text)
        self.report(text=answer, chat=fields.get("chat", "c"), erasures=self.prompts[-1].erasures)
        return self.gathered.prompt
