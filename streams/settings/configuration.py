"""Puts behaviour settings into the log, and remembers the latest ones so that they can be rolled back."""

import logging
import time
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from reticent.schemas import overrides
from reticent.schemas.codec import decode, encode
from reticent.schemas.errors import BadSettings, ReticentError
from reticent.schemas.events import Configuration
from reticent.schemas.fields import FORMAT_VERSION, Overrides, Version
from reticent.streams.log import Log
from reticent.streams.settings.file import SettingsFile

HISTORY = 20
MAX_BYTES = 500 * 1024
BARRED_NOTE = "barred"  # why nothing may run here: a move leaves one deployment to run, never two
_FILE = "settings:file"  # the behaviour settings of the file that was last given
_WANTED, _LOGGED, _SLOT = "settings:wanted", "settings:logged", "settings:slot:"

logger = logging.getLogger(__name__)


class Revision(Struct, frozen=True):
    number: int
    configuration: Configuration
    previous: int = 0  # where a rollback leads
    v: Version = FORMAT_VERSION


async def current(log: Log) -> Revision | None:
    raw = await log.recall(_WANTED)
    return decode(raw, Revision) if raw else None


async def history(log: Log) -> list[Revision]:
    """The revisions that are still remembered, oldest first."""
    slots = await log.notes(_SLOT)
    return sorted((decode(raw, Revision) for raw in slots.values()), key=lambda revision: revision.number)


async def start_with(log: Log, file: SettingsFile, engine: str, sources: Mapping[str, Overrides] | None) -> bool:
    """Log what a starting process must, and say whether it did. Only intake, which knows `sources`, has the say."""
    await refuse_if_barred(log)
    last = await current(log)
    if last and await log.recall(_WANTED) != await log.recall(_LOGGED):
        await _write_to_partitions(log)  # its writer was cut off
    wanted = replace(last.configuration if last else Configuration(), engine=engine, speech="reported", archived=True)
    if last and sources is None:
        return await publish(log, wanted)
    wanted = replace(wanted, sources={**wanted.sources, **(sources or {})})
    given = await log.recall(_FILE)
    return await _publish_file(log, wanted, file, decode(given, Configuration) if given and last else wanted)


async def _publish_file(log: Log, logged: Configuration, file: SettingsFile, before: Configuration) -> bool:
    """Only what differs from `before` is taken, so an unchanged file undoes no change that was made since."""
    given = decode(encode(Configuration(settings=file.settings, chats=file.chats)), Configuration)
    wanted = _with(logged, None, difference(before.settings, given.settings))
    for chat in before.chats | given.chats:
        wanted = _with(wanted, chat, difference(before.chats.get(chat, {}), given.chats.get(chat, {})))
    is_new = await publish(log, wanted)
    if await log.recall(_FILE) != encode(given):
        await log.note(_FILE, encode(given))
    chats = [f"chats.{chat}" for chat in difference(given.chats, wanted.chats)]
    if kept := [*difference(given.settings, wanted.settings), *chats]:
        logger.info("These differ from the settings file until `reticent settings apply`: %s", ", ".join(kept))
    return is_new


def difference(old: Overrides, new: Overrides) -> Overrides:
    """The changes that lead from one to the other. None removes a key."""
    return {key: new.get(key) for key in old | new if old.get(key) != new.get(key)}


def changed(logged: Configuration, chat: str | None, changes: Overrides) -> Configuration:
    """With these changes for one chat, or for all. It raises `BadSettings` for any that a file could not hold."""
    changes = overrides.flatten(changes)
    overrides.refuse_unknown(changes)
    wanted = _with(logged, chat, changes)
    overrides.behaviour(wanted.settings, wanted.chats.get(chat or "", {}))
    return wanted


def _with(logged: Configuration, chat: str | None, changes: Overrides) -> Configuration:
    table = logged.settings if chat is None else logged.chats.get(chat, {})
    table = {key: value for key, value in (table | changes).items() if value is not None}
    if chat is None:
        return replace(logged, settings=table)
    return replace(logged, chats={id: own for id, own in (logged.chats | {chat: table}).items() if own})


async def settings_changed_since(log: Log, number: int) -> bool:
    """A restart or a retraining makes a revision too, and does not count."""
    now = (await require_current(log)).configuration
    then = [revision.configuration for revision in await history(log) if revision.number == number]
    return not then or (then[0].settings, then[0].chats) != (now.settings, now.chats)


async def add_sources(log: Log, sources: Mapping[str, Overrides]) -> None:
    """Log who the bot is on these platforms, and leave the settings as they are."""
    last = (await require_current(log)).configuration
    await publish(log, replace(last, sources={**last.sources, **sources}))


async def refuse_if_barred(log: Log) -> None:
    if reason := await log.recall(BARRED_NOTE):
        raise ReticentError(reason.decode())


async def apply(log: Log, file: SettingsFile) -> bool:
    """Make the settings exactly those of the file."""
    logged = (await require_current(log)).configuration
    return await _publish_file(log, logged, file, before=logged)


async def roll_back(log: Log, number: int | None = None) -> Revision:
    """Bring an earlier revision's settings back as a new one. Repeated, it goes further back."""
    last = await require_current(log)
    known = {revision.number: revision for revision in await history(log)}
    if (target := known.get(last.previous if number is None else number)) is None:
        wanted = "earlier revision" if number is None else f"revision {number}"
        raise ReticentError(f"there is no {wanted}; `reticent settings show --history` lists them")
    old = target.configuration
    await publish(log, replace(last.configuration, settings=old.settings, chats=old.chats), target.previous)
    return target


async def require_current(log: Log) -> Revision:
    if (last := await current(log)) is None:
        raise ReticentError("no settings are logged yet; `reticent run` logs those of its file")
    return last


async def publish(log: Log, configuration: Configuration, previous: int | None = None) -> bool:
    """Make it the current configuration, unless it is that already."""
    if len(encode(configuration)) > MAX_BYTES:
        raise BadSettings("the settings are over 500 KiB; give single chats their overrides through settings events")
    configuration = decode(encode(configuration), Configuration)  # as it reads back, for the comparison
    last = await current(log)
    if last and replace(configuration, ts=last.configuration.ts) == last.configuration:
        return False
    if previous is None and last:
        old = last.configuration
        unchanged = (old.settings, old.chats) == (configuration.settings, configuration.chats)
        previous = last.previous if unchanged else last.number
    revision = Revision(last.number + 1 if last else 1, replace(configuration, ts=time.time()), previous or 0)
    await log.note(f"{_SLOT}{revision.number % HISTORY}", encode(revision))
    await log.note(_WANTED, encode(revision))
    await _write_to_partitions(log)
    return True


async def _write_to_partitions(log: Log) -> None:
    """Two processes may publish at once. Each looks again after writing, so all partitions end on the same one."""
    written = None
    while (wanted := await log.recall(_WANTED)) and wanted != written:
        await log.configure(decode(wanted, Revision).configuration)
        await log.note(_LOGGED, wanted)
        written = wanted
