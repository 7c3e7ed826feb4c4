"""With `voice.transcribe_all`, a voice note that does not show whom it is for waits for its transcript."""

from msgspec.structs import replace

from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import Arrival, Finding
from reticent.processors.pacing import turns
from reticent.processors.suppress import budgets, restraint
from reticent.schemas.events import Attachment, Message
from reticent.schemas.material import Material
from reticent.schemas.outputs import Prompt, action_id
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Task

_MAX_WAITING = 4


def is_untranscribed(message: Message) -> bool:
    return not message.text and bool(_notes(message))


def may_call_the_bot(step: Step, arrival: Arrival) -> Finding | None:
    message, tasks = arrival.message, step.state.pacing.tasks
    if not (step.settings.voice.transcribe_all and message.attachments and is_untranscribed(message)):
        return None
    barred = (test(step, arrival) for test in (restraint.is_stale, restraint.is_muted, budgets.is_spent))
    holds = (
        arrival.task.route is Reason.NOT_ADDRESSED
        and not (message.author.is_bot or message.imported or any(finding and finding.holds for finding in barred))
        and sum(task.route is Reason.TRANSCRIBING for task in tasks) < _MAX_WAITING
        and len(tasks) < step.settings.pending.per_chat
    )
    return Finding(holds, setting="voice.transcribe_all")


def await_transcript(step: Step, arrival: Arrival) -> Task:
    """Ask for the transcript. Returns the task, which ends as not addressed if none comes in time."""
    message, deadline = arrival.message, step.now + step.settings.pacing.deadline_seconds
    task = turns.owed(step, replace(arrival.task, route=Reason.TRANSCRIBING), message, "", arrival.meaning)
    budgets.spend(step.state, message.author.id, calls=1, tokens=0)
    if step.is_live(message.imported):
        prompt = Prompt(
            chat=message.chat,
            source=message.source,
            id=action_id(step.key, message.id, "transcript"),
            kind="transcript",
            message=message.id,
            reply_to=message.id,
            ts=step.now,
            deadline=deadline,
            author=message.author.id,
            system="",
            user="",
            material=Material(task.parts),
            voice_notes=_notes(message),
            for_caller=task.for_caller,
            erasures=step.state.erased.count,
        )
        step.outputs.append(prompt)
    return replace(task, ready=deadline, distress=False)


def _notes(message: Message) -> tuple[Attachment, ...]:
    voices = [each for each in message.attachments if each.kind == "voice" and each.ref]
    return tuple(replace(each, name="") for each in voices[:1])
