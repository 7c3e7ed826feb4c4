"""How a route is declared: a function of the console and of what was asked, which returns plain data."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar, get_type_hints

from msgspec import Struct

from reticent.console.console import Console

Work = Callable[[Console, Any], Awaitable[object]]
W = TypeVar("W", bound=Work)


class Route(NamedTuple):
    method: str
    path: str
    work: Work
    asked: type  # read from the query or the body
    is_long: bool  # it replays or trains, and has no time limit


ROUTES: list[Route] = []


def route(method: str, path: str, *, is_long: bool = False) -> Callable[[W], W]:
    def register(work: W) -> W:
        ROUTES.append(Route(method, f"/api/{path}", work, get_type_hints(work)["asked"], is_long))
        return work

    return register


class Asked(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class ForMessage(Asked, frozen=True, kw_only=True):
    key: str
    id: str


class ForSettings(Asked, frozen=True, kw_only=True):
    key: str | None = None  # None means all chats
