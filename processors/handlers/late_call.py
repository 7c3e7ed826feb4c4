"""A question that gets the bot's name by a quick edit.

It is put to the rules again, but its decision is final, so no second one is written. An answer shows only as a prompt.
"""

from reticent.processors import rules
from reticent.processors.chat import history
from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import Arrival
from reticent.processors.handlers import record
from reticent.processors.meaning import Meaning
from reticent.processors.pacing import turns
from reticent.processors.routing import Route, partners
from reticent.schemas.events import Author, Edit, Message
from reticent.schemas.reasons import Reason
from reticent.schemas.state import Task

_QUICK_SECONDS = 120
_PASSED_OVER = (Reason.NOT_ADDRESSED, Reason.ABOUT_BOT, Reason.UNSURE, Reason.OTHER_BOT)


def on_edit(step: Step, edit: Edit) -> None:
    state, now = step.state, step.now
    line = history.find(state, edit.id)
    if not line or now - line.ts > _QUICK_SECONDS or history.reason_of(state, line.id) not in _PASSED_OVER:
        return
    edited = Message(
        chat=edit.chat,
        source=edit.source,
        id=line.id,
        ts=now,
        author=Author(line.author, line.name, is_bot=line.from_bot),
        text=edit.text,
        reply_to=line.reply_to,
        thread=line.thread,
        imported=state.timekeeping.imported,
        assumed=edit.assumed,
        receipt=edit.receipt,
    )
    call = step.profile.router.spot(edited)
    asks = line.question or "?" in edit.text or "？" in edit.text
    if not asks or call.reason not in (Reason.NAMED, Reason.MENTION):
        return
    partners.note_call(state, edited, now)
    task = Task(parts=(line,), route=call.reason, since=now, ready=now, by_edit=True)
    task = turns.owed(step, task, edited, call.text, Meaning())
    arrival = Arrival(task, edited, Meaning(), call.text, Route(call.reason, 1.0, explicit=True), None)
    rule, checks = rules.decide(step, arrival)
    record.on_arrival(step, arrival, rule.reason, checks)
