"""One tool, as a writer is offered it."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from reticent.schemas.events import ToolStatus


class ToolResult(NamedTuple):
    status: ToolStatus
    text: str = ""  # for the model alone


class Tool(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON Schema
    run: Callable[[dict[str, Any]], Awaitable[ToolResult]]
    has_effect: bool = False  # a call is then a public action, and passes the guard
    is_ready: Callable[[], Awaitable[bool]] | None = None  # asked first, so that a dead server leaves no doubt
