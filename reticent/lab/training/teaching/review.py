"""Records a correction, and says of each whether it holds, and else what would serve it."""

import time
from collections.abc import Iterator, Sequence
from functools import partial

from reticent.lab.inputs.log import Setup
from reticent.lab.replay.messages import MessageKey, name_of
from reticent.lab.training.teaching.lessons import lesson
from reticent.lab.training.teaching.reading import Chat, read
from reticent.lab.training.teaching.replaying import Replayed, as_of_today
from reticent.lab.training.teaching.results import Remedy, Reviewed, Verdict
from reticent.lab.tuning.explain import Case, remedies
from reticent.lab.tuning.suggestions import rule_hint
from reticent.schemas.codec import to_event
from reticent.schemas.events import Correction, Want
from reticent.streams.log import Log, entry
from reticent.streams.readers.source import Events, Source

_FAR = (
    "It came far from the bot's last message, so retraining teaches only these words. "
    "If it calls the bot by a nickname, add that to bot.names."
)
_NO_SETTING = "A rule decides it, and no single setting gives what you want."


async def correct(log: Log, source: str, chat: str, message: str, want: Want | None) -> Correction:
    """A `want` of None withdraws an earlier correction."""
    fields = {"source": source, "chat": chat, "ts": time.time(), "message": message, "want": want}
    correction = to_event({"type": "correction"} | fields)  # which checks the fields
    assert isinstance(correction, Correction)
    await log.append([entry("events", correction)])
    return correction


def corrections(
    source: Source, setup: Setup, extra: Sequence[Correction] = (), only: MessageKey | None = None
) -> list[Reviewed]:
    """Newest first. `extra` are corrections that are not in the log."""
    chats, in_force = read(source, setup, extra, only)
    found: list[Reviewed] = []
    for chat in filter(has_corrections, chats):
        today = Replayed(chat, as_of_today(chat, setup, in_force.weights))
        found += reviewed(today.as_logged(setup), today)
    return newest_first(found)


def has_corrections(chat: Chat) -> bool:
    return any(correction.want for correction in chat.corrections.values())


def newest_first(found: list[Reviewed]) -> list[Reviewed]:
    return sorted(found, key=lambda each: each.ts)[::-1]


def teachable(replayed: Replayed) -> Iterator[tuple[Case, Want]]:
    """The corrections whose messages are still there to learn from."""
    for message, correction in replayed.chat.corrections.items():
        if correction.want and (case := replayed.case(message)) and not case.moment.message.erased:
            yield case, correction.want


def reviewed(logged: Replayed, today: Replayed) -> Iterator[Reviewed]:
    chat = today.chat
    for message, correction in chat.corrections.items():
        if not correction.want:
            continue
        result = partial(
            Reviewed,
            source=chat.source,
            chat=chat.id,
            message=message,
            ts=correction.ts,
            want=correction.want,
            from_chat=correction.command is not None,
        )
        if not (case := today.case(message)):
            yield result(status="gone", advice="The log does not hold this message, or no longer does.")
        elif (said := case.moment.message).erased:
            yield result(status="erased", advice="Its words are erased, so it teaches nothing.")
        else:
            was, now = Verdict.of(logged.moments[message]), Verdict.of(case.moment)
            result = partial(result, author=name_of(said.author), text=said.text, was=was, now=now)
            yield _diagnosed(result, today, case, correction.want)


def _diagnosed(result: "partial[Reviewed]", today: Replayed, case: Case, want: Want) -> Reviewed:
    if case.moment.ends_as(want):
        return result(status="holds")
    taught = lesson(today, case, want, today.setup.in_force)
    is_far = not taught.addressing and any(bound.kind == "always" for bound in taught.kinds)
    if not (taught.is_known or is_far):
        return result(status="learnable", advice="A model decided it, so retraining can teach it.")
    case = today.with_checks(case)
    changes = remedies(Events(today.surroundings(case.moment.message.id)), today.setup, case, want)
    found = tuple(Remedy(name, value, Verdict.of(moment)) for name, (value, moment) in changes.items())
    if is_far:
        return result(status="learnable", remedies=found, advice=_FAR)
    reason = case.moment.decision.reason
    cause = "" if reason.action == "answer" else reason.meaning
    advice = rule_hint(case.moment, want) or ("" if found else _NO_SETTING)
    return result(status="setting", remedies=found, advice=f"{cause} {advice}".strip())
