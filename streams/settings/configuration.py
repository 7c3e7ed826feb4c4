"""Puts behaviour settings into the log, and remembers the latest ones so that they can be rolled back."""

import time
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from reticent.schemas.codec import decode, encode
from reticent.schemas.errors import BadSettings, ReticentError
from reticent.schemas.events import Configuration
from reticent.schemas.fields import FORMAT_VERSION, Overrides, Version
from reticent.streams.log import Log
from reticent.streams.settings.file import SettingsFile

HISTORY = 20
MAX_BYTES = 500 * 1024
BARRED_NOTE = "barred"  # why nothing may run here: a move leaves one deployment to run, never two
_WANTED, _LOGGED, _SLOT = "settings:wanted", "settings:logged", "settings:slot:"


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
    if last is None or sources is not None:
        wanted = replace(
            wanted, settings=file.settings, chats=file.chats, sources={**wanted.sources, **(sources or {})}
        )
    return await publish(log, wanted)


async def add_sources(log: Log, sources: Mapping[str, Overrides]) -> None:
    """Log who the bot is on these platforms, and leave the settings as they are."""
    last = (await require_current(log)).configuration
    await publish(log, replace(last, sources={**last.sources, **sources}))


async def refuse_if_barred(log: Log) -> None:
    if reason := await log.recall(BARRED_NOTE):
        raise ReticentError(reason.decode())


async def apply(log: Log, file: SettingsFile) -> bool:
    last = await require_current(log)
    return await publish(log, replace(last.configuration, settings=file.settings, chats=file.chats))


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
