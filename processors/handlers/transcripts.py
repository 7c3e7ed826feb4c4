"""A voice note's words arrive. If the note waited for them, it is now decided as if they had been typed."""

from reticent.processors.chat import history
from reticent.processors.chat.step import Step
from reticent.processors.handlers import record
from reticent.processors.handlers.message import on_message
from reticent.processors.pacing import queue
from reticent.processors.reading import ReadMessage, ReadTranscript
from reticent.schemas.events import Attachment, Author, Message
from reticent.schemas.outputs import Decision, Trace
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Task


def on_transcript(step: Step, read: ReadTranscript) -> None:
    state, transcript = step.state, read.transcript
    waiting = (task for task in state.pacing.tasks if task.route is Reason.TRANSCRIBING)
    task, line = (
        next((task for task in waiting if task.first.id == transcript.id), None),
        history.find(state, transcript.id),
    )
    if task and transcript.text and "/" not in read.call.text[:2]:  # a command must be typed
        if line:
            history.rewrite(state, line, None)
        _decide_again(step, task, read)
    elif task:
        record.end(step, task, Reason.NOT_ADDRESSED)
    elif line and line.attachment and not line.text:  # an erased line has no attachment
        history.rewrite(state, line, history.with_text(line, transcript.text))


def _decide_again(step: Step, task: Task, read: ReadTranscript) -> None:
    note, start = task.first, len(step.outputs)
    spoken = Message(
        chat=step.state.chat,
        source=step.state.source,
        id=note.id,
        ts=step.now,
        author=Author(note.author, note.name),
        text=read.transcript.text,
        reply_to=note.reply_to,
        thread=note.thread,
        attachments=(Attachment("voice"),),
        assumed=task.assumed,
        receipt=note.id if task.for_caller else "",  # only its presence counts
    )
    queue.swap(step.state, task, None)
    on_message(step, ReadMessage(spoken, read.call, read.meaning))
    if any(part.id == note.id for waiting in step.state.pacing.tasks for part in waiting.parts):
        # It has had its one `pending` already.
        step.outputs[start:] = [
            output
            for output in step.outputs[start:]
            if not (isinstance(output, Decision | Trace) and output.message == note.id)
        ]
