"""A question that gets the bot's name by a quick edit.

Its decision is final, and stays so. The edit counts as a message of its own: a bare name that points at the question.
"""

from msgspec.structs import replace

from reticent.processors.chat import history
from reticent.processors.chat.step import Step
from reticent.processors.handlers.message import on_message
from reticent.processors.meaning import Meaning
from reticent.processors.reading import ReadMessage
from reticent.processors.routing import Call
from reticent.schemas.events import Author, Edit, Message
from reticent.schemas.fields import EDIT_SUFFIX
from reticent.schemas.reasons import Reason

_QUICK_SECONDS = 120
_PASSED_OVER = (Reason.NOT_ADDRESSED, Reason.ABOUT_BOT, Reason.UNSURE, Reason.OTHER_BOT)


def on_edit(step: Step, edit: Edit) -> None:
    state = step.state
    line = history.find(state, edit.id)
    if not line or step.now - line.ts > _QUICK_SECONDS or history.reason_of(state, line.id) not in _PASSED_OVER:
        return
    edited = Message(
        chat=edit.chat,
        source=edit.source,
        id=edit.id[:120] + EDIT_SUFFIX,
        ts=step.now,
        author=Author(line.author, line.name, is_bot=line.from_bot),
        text=edit.text,
        reply_to=line.id,
        thread=line.thread,
        imported=state.timekeeping.imported,
        assumed=edit.assumed,
    )
    reason = step.profile.router.spot(edited).reason
    asks = line.question or "?" in edit.text or "？" in edit.text
    if asks and reason in (Reason.NAMED, Reason.MENTION) and history.admit(state, edited):
        on_message(step, ReadMessage(replace(edited, text=""), Call("", reason), Meaning()))
