"""Given events, expect decisions: one chat on the real engine, with the clock in the test's hands."""

from reticent.processors.engine import Engine
from reticent.schemas.codec import decode_event, encode, to_event
from reticent.schemas.events import Configuration
from reticent.schemas.outputs import DeadLetter, Decision, Prompt, Response
from reticent.streams.settings.models import load_models

START = 1_767_225_600.0
BOT = {"bot.id": "bot", "bot.username": "johnny_bot", "bot.names": ["Johnny", "Джонни"]}


class Chat:
    def __init__(self, settings=None, *, speech="assumed", private=False, **engine_options):
        self.engine = Engine(load_models(), **engine_options)
        self.private = private
        self.now = START
        self.events, self.outputs = [], []
        self.fold(Configuration(speech=speech, settings=BOT | (settings or {})))

    def fold(self, event):
        """Records pass through their codec, as they do in every driver."""
        self.events.append(event)
        outputs = self.engine.fold([decode_event(encode(event))])
        self.outputs += outputs
        return outputs

    def event(self, kind, /, after=0, **fields):
        self.now += after
        outputs = self.fold(to_event({"type": kind, "chat": "c", "ts": self.now} | fields))
        assert not [output for output in outputs if isinstance(output, DeadLetter)]
        return outputs

    def say(self, who, text, after=1, **fields):
        """Returns the message's decision on arrival."""
        author = {"id": who.lower(), "name": who} | fields.pop("author", {})
        fields = {"id": f"m{len(self.events)}", "author": author, "text": text, "private": self.private} | fields
        outputs = self.event("message", after, **fields)
        return next(output for output in outputs if isinstance(output, Decision) and output.message == fields["id"])

    def bot_says(self, text, after=1, **fields):
        return self.say("Bot", text, after, **fields)

    def wait(self, seconds):
        """Returns the decisions that fell due."""
        return self.of(Decision, self.event("tick", seconds))

    def report(self, status="delivered", text="Here is how.", after=1, prompt=None, **fields):
        """The outcome of the latest prompt."""
        prompt = prompt or self.prompts[-1]
        sent = [f"r{len(self.events)}"] if status == "delivered" else []
        known = {"id": prompt.id, "message": prompt.message, "kind": prompt.kind, "sent": sent}
        return self.event("outcome", after, **known | {"status": status, "text": text} | fields)

    def finish(self):
        self.outputs += self.engine.finish()
        return self.decisions

    def final(self, decision):
        """The last decision on the same message."""
        return next(other for other in reversed(self.decisions) if other.message == decision.message)

    def of(self, kind, outputs=None):
        return [output for output in (self.outputs if outputs is None else outputs) if isinstance(output, kind)]

    @property
    def decisions(self):
        return self.of(Decision)

    @property
    def answers(self):
        return [decision for decision in self.decisions if decision.action == "answer"]

    @property
    def prompts(self):
        return self.of(Prompt)

    @property
    def notices(self):
        return [response.text for response in self.of(Response) if response.kind == "notice"]

    @property
    def state(self):
        return self.engine.chats["c"]
