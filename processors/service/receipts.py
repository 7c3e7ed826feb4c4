"""What a caller who waits for an event is told."""

from reticent.processors.chat import history
from reticent.schemas.events import AnyChatEvent
from reticent.schemas.outputs import ChatStatus, DeadLetter, Decision, Output, Receipt
from reticent.schemas.settings import Settings
from reticent.schemas.state import ChatState


def receipt(event: AnyChatEvent, produced: list[Output], status: ChatStatus | None = None) -> Receipt:
    return Receipt(
        chat=event.chat,
        source=event.source,
        id=event.receipt,
        ts=event.ts if event.received_ts is None else event.received_ts,
        decisions=tuple(output for output in produced if isinstance(output, Decision)),
        error=next((output.cause for output in produced if isinstance(output, DeadLetter)), ""),
        status=status,
    )


def status(state: ChatState, settings: Settings) -> ChatStatus:
    return ChatStatus(
        clock=state.clock,
        messages=state.count,
        state=state.mood,
        pseudo_markers=state.markers,
        bot_share=history.bot_share(state, settings.share),
        pending=tuple(part.id for task in state.tasks for part in task.parts),
        answering=tuple(flight.message for flight in state.flights),
        next_deadline=state.wake,
        muted_until=state.muted_until,
    )
