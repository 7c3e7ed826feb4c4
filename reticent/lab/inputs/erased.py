"""Finds which messages of a written log are erased. A file and a Kafka topic still hold their words."""

from collections import defaultdict
from collections.abc import Iterable

from reticent.processors.chat.configuration import Overlay, Profiles
from reticent.processors.handlers.commands import command_name
from reticent.schemas.events import Configuration, Delete, Erasure, Event, Message
from reticent.streams.settings.file import SettingsFile
from reticent.streams.settings.models import load_models


def erased_messages(events: Iterable[Event], logged: Configuration, file: SettingsFile) -> dict[str, set[str]]:
    """By chat key, the ids of what was deleted, and of what a person wrote up to their `/forget`."""
    profiles = Profiles(logged, Overlay(file.settings, file.chats, {}), load_models().addressing)
    erased: defaultdict[str, set[str]] = defaultdict(set)
    written: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for event in events:
        match event:
            case Message():
                written[event.key, event.author.id].append(event.id)
                if event.erased:
                    erased[event.key].add(event.id)
                elif _is_forget(event, profiles):
                    erased[event.key].update(written.pop((event.key, event.author.id)))
            case Delete():
                erased[event.key].add(event.id)
            case Erasure():
                erased[event.key].update(event.messages)
                if event.user and event.command in (theirs := written[event.key, event.user]):
                    erased[event.key].update(theirs[: theirs.index(event.command) + 1])
    return dict(erased)


def _is_forget(message: Message, profiles: Profiles) -> bool:
    if "/" not in message.text:
        return False
    profile = profiles.of(message.source, message.chat, {})
    return command_name(profile.settings, message, profile.router.spot(message).text) == "forget"
