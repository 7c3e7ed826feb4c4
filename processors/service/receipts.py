"""What a caller who waits for an event is told, and a program that follows a chat's status."""

from reticent.processors.chat import clock, history
from reticent.schemas.events import AnyChatEvent
from reticent.schemas.outputs import ChatStatus, DeadLetter, Decision, Output, Receipt, StatusUpdate, WindowLine
from reticent.schemas.settings import Settings
from reticent.schemas.state import ChatState, Mood


def receipt(event: AnyChatEvent, produced: list[Output], status: ChatStatus | None = None) -> Receipt:
    return Receipt(
        chat=event.chat,
        source=event.source,
        id=event.receipt,
        ts=clock.stamp(event),
        decisions=tuple(output for output in produced if isinstance(output, Decision)),
        error=next((output.cause for output in produced if isinstance(output, DeadLetter)), ""),
        status=status,
    )


def status(state: ChatState, settings: Settings) -> ChatStatus:
    return ChatStatus(
        clock=state.clock,
        messages=state.history.count,
        state=state.affect.mood,
        pseudo_markers=state.affect.markers,
        bot_share=history.bot_share(state, settings.share),
        pending=tuple(part.id for task in state.pacing.tasks for part in task.parts),
        answering=tuple(answer.message for answer in state.speech.in_flight),
        next_deadline=state.pacing.wake,
        muted_until=state.suppress.muted_until,
    )


def status_update(state: ChatState, settings: Settings, number: int) -> StatusUpdate:
    share = settings.share
    return StatusUpdate(
        chat=state.chat,
        source=state.source,
        number=number,
        ts=state.clock,
        state=state.affect.mood or Mood(*settings.affect.S0),
        pseudo_markers=state.affect.markers,
        bot_share=history.bot_share(state, share),
        window=tuple(WindowLine(line.ts, line.own) for line in history.window(state, share)),
        window_seconds=share.window_seconds,
        window_messages=share.window_messages,
    )
