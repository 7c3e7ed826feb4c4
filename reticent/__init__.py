"""Reticent decides when an LLM bot should speak in a group chat.

These names, `reticent.connectors`, `reticent.faust`, `reticent.aiogram.ReticentMiddleware` and
`reticent.discord.ReticentCog` are the public API. All else may change between versions.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reticent.api import Reticent, Sign
    from reticent.processors.context import conversation
    from reticent.schemas.errors import BadRecord, BadSettings, ReticentError
    from reticent.schemas.events import Author, Delete, Edit, Features, Message, SettingsChange
    from reticent.schemas.outputs import ChatStatus, Decision, Prompt
    from reticent.schemas.reasons import Reason
    from reticent.streams.reply.writer import ReplyRequest, Writer

__all__ = [
    "Author",
    "BadRecord",
    "BadSettings",
    "ChatStatus",
    "Decision",
    "Delete",
    "Edit",
    "Features",
    "Message",
    "Prompt",
    "Reason",
    "ReplyRequest",
    "Reticent",
    "ReticentError",
    "SettingsChange",
    "Sign",
    "Writer",
    "conversation",
]
_HOMES = (
    "schemas.errors",
    "schemas.reasons",
    "schemas.events",
    "schemas.outputs",
    "processors.context",
    "api",
    "streams.reply.writer",
)

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        """Names load on first use, since every command imports this package too."""
        if name not in __all__:
            raise AttributeError(f"module 'reticent' has no attribute {name!r}")
        homes = (import_module(f"reticent.{home}") for home in _HOMES)
        return next(getattr(home, name) for home in homes if hasattr(home, name))

    def __dir__() -> list[str]:
        return __all__
