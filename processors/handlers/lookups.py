"""What the documents hold for a waiting question to the room."""

from msgspec.structs import replace

from reticent.processors.chat.step import Step
from reticent.processors.handlers import record
from reticent.processors.pacing import queue
from reticent.schemas.events import Lookup
from reticent.schemas.reasons import Reason


def on_lookup(step: Step, lookup: Lookup) -> None:
    for task in step.state.pacing.tasks:
        if not (task.is_unasked and task.first.id == lookup.id):
            continue
        if lookup.found:
            queue.swap(step.state, task, replace(task, has_source=True))
        elif step.settings.unasked.needs_source:  # it need not hold its place in the queue any longer
            record.end(step, task, Reason.NO_SOURCE)
