"""Checks what a deployment needs, and says how to fix what is wrong. It posts nothing and takes no update."""

import os
import shutil
import socket
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Literal, NamedTuple

from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import ReticentError
from reticent.streams.api.console_access import Access
from reticent.streams.connectors.diagnosis import check_platforms
from reticent.streams.connectors.intake import copy_notes
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.drivers.embedded.driver import is_running
from reticent.streams.drivers.embedded.store import FILE_NAME, explained, refuse_if_lost
from reticent.streams.drivers.memory import MemoryLog
from reticent.streams.llm.diagnosis import check_audio, check_models
from reticent.streams.llm.transcription import open_transcriber
from reticent.streams.log import Log
from reticent.streams.maintenance.dead_letters import open_letters
from reticent.streams.reply.writer import load_writer
from reticent.streams.settings import configuration
from reticent.streams.settings.file import SettingsFile
from reticent.streams.settings.models import load_models
from reticent.streams.stages.pause import PAUSED_NOTE

LOW_DISK_BYTES = 200 * 1024 * 1024


class Finding(NamedTuple):
    verdict: Literal["ok", "warning", "failed"]
    subject: str
    text: str


async def examine(file: SettingsFile) -> AsyncIterator[Finding]:
    deployment = file.deployment
    notes = MemoryLog()  # the check of the store copies the connectors' sessions here, for that of the platforms
    checks = {
        "weights": _weights(deployment),
        "kafka" if deployment.kafka.brokers else "store": (_kafka if deployment.kafka.brokers else _store)(file, notes),
        "platform": _platforms(deployment, notes),
        "llm": _llm(deployment),
        "audio": _audio(file),
        "knowledge": _knowledge(deployment),
        "mcp": _mcp(deployment),
        "console": _console(deployment),
        "metrics": _port("metrics", deployment.metrics.host, deployment.metrics.port),
    }
    for subject, findings in checks.items():
        try:
            async for finding in findings:
                yield finding
        except (ReticentError, OSError) as error:
            yield Finding("failed", subject, str(error))


async def _weights(deployment: Deployment) -> AsyncIterator[Finding]:
    models = load_models(deployment.models.path)
    yield Finding("ok", "weights", f"engine {models.version}")
    if models.addressing.is_outdated:
        advice = "its weights are from version 0.1, and misjudge more; retrain them with `reticent train`"
        yield Finding("warning", "addressing", advice)


async def _platforms(deployment: Deployment, notes: Log) -> AsyncIterator[Finding]:
    async for verdict, text in check_platforms(deployment, notes):
        yield Finding(verdict, "platform", text)


async def _llm(deployment: Deployment) -> AsyncIterator[Finding]:
    settings = deployment.llm
    if settings.writer:
        await load_writer(settings.writer).close()
        yield Finding("ok", "llm", f"the writer {settings.writer} loads")
    elif not settings.base_url:
        yield Finding("failed", "llm", "none is set, so no answer can be written: set llm.base_url and llm.model")
    if settings.base_url:
        async for verdict, text in check_models(settings):
            yield Finding(verdict, "llm", text)


async def _audio(file: SettingsFile) -> AsyncIterator[Finding]:
    if transcriber := open_transcriber(file.deployment):
        verdict, text = await check_audio(transcriber)
        yield Finding(verdict, "audio", text)
    elif any(settings.get("voice.transcribe_all") for settings in (file.settings, *file.chats.values())):
        yield Finding("failed", "audio", "voice.transcribe_all is on, but nothing can transcribe: set audio.model")


async def _knowledge(deployment: Deployment) -> AsyncIterator[Finding]:
    if not (deployment.knowledge.path or deployment.knowledge.chats):
        return
    from reticent.streams.llm.failures import LlmFailed
    from reticent.streams.retrieval.knowledge import open_knowledge

    async with open_knowledge(deployment, follow=False) as knowledge:
        for folder in knowledge.folders.values():
            count = len(folder.index.passages)
            yield Finding("ok" if count else "warning", "knowledge", f"passages in {folder.path}: {count:,}")
            for name, why in folder.skipped.items():
                yield Finding("warning", "knowledge", f"{name} is skipped: {why}")
        try:
            if knowledge.embedder:
                await knowledge.embedder.embed(["a test"])
        except LlmFailed as failure:
            advice = "check knowledge.embedding_model and its server; until then, search goes by words alone"
            yield Finding("warning", "knowledge", f"embedding fails ({failure.reason}): {advice}")


async def _mcp(deployment: Deployment) -> AsyncIterator[Finding]:
    for name, settings in deployment.mcp.items():
        from reticent.streams.reply.tools.diagnosis import check_server

        verdict, text = await check_server(name, settings)
        yield Finding(verdict, "mcp", text)


async def _kafka(file: SettingsFile, notes: Log) -> AsyncIterator[Finding]:
    from reticent.streams.drivers.kafka.cluster import NoTopics
    from reticent.streams.drivers.kafka.log import KafkaLog

    settings = file.deployment.kafka
    try:
        log = await KafkaLog.open(file.deployment, create=False)
    except NoTopics:
        yield Finding("ok", "kafka", f"the brokers answer; the first run makes the {settings.prefix}.* topics")
        return
    try:
        await log.cluster.verify_for_run(settings)
    except ReticentError:
        await log.close()
        raise
    yield Finding("ok", "kafka", f"the {settings.prefix}.* topics are in order, with {settings.partitions} partitions")
    for finding in await _contents(log, file, notes):
        yield finding


async def _store(file: SettingsFile, notes: Log) -> AsyncIterator[Finding]:
    folder = Path(file.deployment.storage.path)
    nearest = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ReticentError(f"{nearest} is not a folder that this user can write to: change it, or storage.path")
    if (free := shutil.disk_usage(nearest).free) < LOW_DISK_BYTES:
        yield Finding("warning", "store", f"only {free // 2**20} MiB are free: make room, or set storage.keep_days")
    refuse_if_lost(folder)
    if not (folder / FILE_NAME).exists():
        yield Finding("ok", "store", f"the first run makes it in {folder}")
        return
    log = EmbeddedLog(folder)
    with explained(log.store.path):
        sound = log.store.reader.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
    if not sound:
        await log.close()
        raise ReticentError(f"{log.store.path} is damaged: `reticent restore` brings a backup back")
    yield Finding("ok", "store", f"{folder} is sound" + (", and a bot is running on it" if is_running(folder) else ""))
    for finding in await _contents(log, file, notes):
        yield finding


async def _contents(log: Log, file: SettingsFile, notes: Log) -> list[Finding]:
    """It closes the log."""
    try:
        await copy_notes(log, notes)
        await configuration.refuse_if_barred(log)
        last, letters = await configuration.current(log), len(await open_letters(log))
        differs = last and (last.configuration.settings, last.configuration.chats) != (file.settings, file.chats)
        troubles = [
            (differs, "settings", "those in force differ from the file's: `reticent settings apply` goes by the file"),
            (await log.recall(PAUSED_NOTE), "pause", "calls and sends are paused: `reticent resume`"),
            (letters, "dead", f"records that could not be read or folded: {letters}; see `reticent dead list`"),
        ]
        return [Finding("warning", subject, text) for holds, subject, text in troubles if holds]
    finally:
        await log.close()


async def _console(deployment: Deployment) -> AsyncIterator[Finding]:
    settings = deployment.console
    if settings.port:
        Access(settings)
    async for finding in _port("console", settings.host, settings.port):
        yield finding


async def _port(section: str, host: str, port: int) -> AsyncIterator[Finding]:
    if not port:
        return
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        yield Finding("ok", section, f"{host}:{port} is free")
    except OSError:
        yield Finding("warning", section, f"{host}:{port} is taken: unless by this bot, change {section}.port")
