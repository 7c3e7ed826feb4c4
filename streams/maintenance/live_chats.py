"""Gives the chats of a platform's export the keys and ids that the deployment's own bot has for them."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from reticent.schemas.errors import ReticentError
from reticent.schemas.events import AnyChatEvent, Edit, Message
from reticent.schemas.fields import Overrides
from reticent.streams.connectors.intake import SOURCE_NOTES
from reticent.streams.connectors.telegram.updates import message_id

_PLATFORM_OF = {"telegram_desktop": "telegram", "bot_api": "telegram", "discord": "discord"}
_SUPERGROUPS_BELOW = -(10**12)


class LiveChats:
    def __init__(
        self,
        logged: Mapping[str, Overrides],
        notes: Mapping[str, bytes],
        chosen: str | None,
        say: Callable[[str], None],
    ) -> None:
        """`logged` has the bot's identity on each source. `chosen` is the source that the user named, if any."""
        self.identities = dict(logged) | _identity_in_token(logged)
        if chosen and chosen not in self.identities:
            known = ", ".join(self.identities) or "none until the bot has run once"
            raise ReticentError(f"--source {chosen} is none of this deployment's, which are: {known}")
        self._notes, self._chosen, self._say = notes, chosen, say
        self._sources: dict[str, str] = {}  # by format

    def join(self, event: AnyChatEvent, format: str) -> AnyChatEvent:
        """The event as its live chat would have it, or unchanged if it belongs to none."""
        if format not in self._sources:
            self._sources[format] = self._source_for(format)
        if not (source := self._sources[format]) or not isinstance(event, Message | Edit):
            return event
        if not source.startswith("telegram:"):
            return replace(event, source=source)
        is_desktop = format == "telegram_desktop"
        if is_desktop and isinstance(event, Message) and event.private:  # the exporting person's, and not the bot's
            return event
        chat = self._notes.get(f"{SOURCE_NOTES}{source}:alias:{event.chat}", b"").decode() or event.chat
        # In a basic group every member has numbers of their own for the messages, which must not meet the bot's.
        is_foreign = is_desktop and int(event.chat) > _SUPERGROUPS_BELOW

        def ours(id: str) -> str:
            if is_foreign:
                return f"export-{id}"
            return message_id(chat, event.chat, int(id)) if id.isdecimal() else id

        ids: dict[str, Any] = {
            name: ours(id) for name in ("id", "reply_to", "thread") if (id := getattr(event, name, None))
        }
        return replace(event, source=source, chat=chat, **ids)

    def _source_for(self, format: str) -> str:
        if format == "telegram_html" and self._candidates("telegram"):
            self._say("an HTML export has no ids, so its chats stay apart from the bot's own; export them as JSON")
        if format not in _PLATFORM_OF or self._chosen == "":
            return ""
        platform = _PLATFORM_OF[format]
        candidates = self._candidates(platform)
        if self._chosen in candidates:
            candidates = [self._chosen]
        if len(candidates) > 1:
            raise ReticentError(f"name the bot whose chats these are: --source {' or --source '.join(candidates)}")
        if not candidates:
            self._say(
                f"these chats join no live ones, since no {platform} bot is known here; run it first if they should"
            )
            return ""
        self._say(f"these chats join the live ones of {candidates[0]}; --source '' would keep them apart")
        return candidates[0]

    def _candidates(self, platform: str) -> list[str]:
        return [source for source in self.identities if source.startswith(f"{platform}:")]


def _identity_in_token(logged: Mapping[str, Overrides]) -> dict[str, Overrides]:
    """A Telegram token starts with its bot's id, so an import may come before the first run."""
    bot = os.environ.get("RETICENT_TELEGRAM_TOKEN", "").strip().partition(":")[0]
    return {f"telegram:{bot}": {"bot.id": bot}} if bot.isdecimal() and f"telegram:{bot}" not in logged else {}
