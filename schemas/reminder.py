"""A reminder, as the chat's state keeps it and a prompt carries it."""

from msgspec import Struct

MAX_REMINDER_CHARS = 300


class Reminder(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    id: str  # of the action that will deliver it
    number: int = 0  # by which its owner cancels it
    user: str
    message: str  # the request, to which it is sent as a reply
    thread: str | None = None
    private: bool = False
    due: float
    text: str = ""
