"""Checks what a deployment needs, and says how to fix what is wrong. It posts nothing and takes no update."""

import asyncio
import logging
import os
import shutil
import socket
from collections.abc import AsyncIterator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from reticent.schemas.deployment import Deployment, Llm
from reticent.schemas.errors import ReticentError
from reticent.streams.connectors import PLATFORMS, open_connectors
from reticent.streams.connectors.base import Connector
from reticent.streams.drivers.embedded import EmbeddedLog
from reticent.streams.drivers.embedded.driver import is_running
from reticent.streams.drivers.embedded.store import FILE_NAME, explained
from reticent.streams.drivers.factory import open_log
from reticent.streams.llm.client import KEY_VARIABLE, LlmClient, LlmFailed, Meter
from reticent.streams.log import Log
from reticent.streams.maintenance.dead_letters import open_letters
from reticent.streams.settings import configuration
from reticent.streams.settings.file import SettingsFile
from reticent.streams.settings.models import load_models
from reticent.streams.stages.pause import PAUSED_NOTE

LOW_DISK_BYTES = 200 * 1024 * 1024

_LLM_FIXES = {
    "unreachable": "start the server, or correct llm.base_url",
    "timeout": "raise llm.timeout_seconds, or use a quicker model",
    "http_401": f"set {KEY_VARIABLE} to a valid key",
    "http_403": f"set {KEY_VARIABLE} to a key that may use this model",
    "http_404": "check llm.model, and that llm.base_url ends as the server's API does, usually in /v1",
    "http_429": "the key's quota or rate is spent; see the provider's account page",
    "max_tokens": "the model spends the whole reply on reasoning; raise llm.max_tokens",
    "bad_response": "llm.base_url does not lead to an OpenAI-compatible API; it usually ends in /v1",
}


class Finding(NamedTuple):
    verdict: Literal["ok", "warning", "failed"]
    subject: str
    text: str


async def examine(file: SettingsFile) -> AsyncIterator[Finding]:
    deployment = file.deployment
    checks = {
        "weights": _weights(deployment),
        "platform": _platforms(deployment),
        "llm": _llm(deployment.llm),
        "kafka" if deployment.kafka.brokers else "store": _kafka(file) if deployment.kafka.brokers else _store(file),
        "metrics": _metrics(deployment),
    }
    for subject, findings in checks.items():
        try:
            async for finding in findings:
                yield finding
        except (ReticentError, OSError) as error:
            yield Finding("failed", subject, str(error))


async def _weights(deployment: Deployment) -> AsyncIterator[Finding]:
    yield Finding("ok", "weights", f"engine {load_models(deployment.models.path).version}")


async def _platforms(deployment: Deployment) -> AsyncIterator[Finding]:
    connectors = open_connectors(deployment)
    if not connectors and deployment.http.port:
        yield Finding("ok", "platform", "no token is set, so events come only through the HTTP API")
    elif not connectors:
        advice = f"set one of {', '.join(PLATFORMS)}; Telegram's comes from @BotFather"
        yield Finding("failed", "platform", f"no token is set: {advice}")
    for connector in connectors:
        for finding in await _sign_in(connector):
            yield finding


async def _sign_in(connector: Connector) -> list[Finding]:
    """A connector knows its platform's pitfalls, such as privacy mode, and warns of them as it opens."""
    warnings: list[Finding] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            warnings.append(Finding("warning", "platform", record.getMessage()))

    logger, collector = logging.getLogger("reticent.streams.connectors"), Collector(logging.WARNING)
    logger.addHandler(collector)
    try:
        identity = await connector.open()
    except ReticentError as error:
        return [Finding("failed", "platform", str(error))]
    finally:
        logger.removeHandler(collector)
        await connector.close()
    return [Finding("ok", "platform", f"signed in to {connector.source} as {identity.get('bot.username')}"), *warnings]


async def _llm(settings: Llm) -> AsyncIterator[Finding]:
    if not settings.base_url:
        yield Finding("failed", "llm", "none is set, so no answer can be written: set llm.base_url and llm.model")
        return
    client = LlmClient(replace(settings, attempts=1))
    try:
        for model in dict.fromkeys([settings.model, settings.fallback_model or settings.model]):
            name = model or "the server's own model"
            try:
                await client.complete(
                    [{"role": "user", "content": "Reply with the one word: ok"}], Meter(), model=model
                )
                yield Finding("ok", "llm", f"{name} answers")
            except LlmFailed as failure:
                fix = _LLM_FIXES.get(failure.reason, "check llm.model, and the server's own log")
                yield Finding("failed", "llm", f"{name} gave no answer ({failure.reason}): {fix}")
    finally:
        await client.close()


async def _kafka(file: SettingsFile) -> AsyncIterator[Finding]:
    from kafka.admin import KafkaAdminClient

    from reticent.streams.drivers.kafka.connection import client_options, explained
    from reticent.streams.drivers.kafka.topics import CONNECT_MS, full_name

    settings = file.deployment.kafka

    def topics() -> list[str]:
        options = client_options(settings) | {"bootstrap_timeout_ms": CONNECT_MS}
        with explained(settings), closing(KafkaAdminClient(**options)) as admin:
            return list(admin.list_topics())

    if full_name(settings, "events") not in await asyncio.to_thread(topics):
        yield Finding("ok", "kafka", f"the brokers answer; the first run makes the {settings.prefix}.* topics")
        return
    log = await open_log(file.deployment, create=False)
    yield Finding("ok", "kafka", f"the {settings.prefix}.* topics are in order, with {settings.partitions} partitions")
    for finding in await _contents(log, file):
        yield finding


async def _store(file: SettingsFile) -> AsyncIterator[Finding]:
    folder = Path(file.deployment.storage.path)
    nearest = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ReticentError(f"{nearest} is not a folder that this user can write to: change it, or storage.path")
    if (free := shutil.disk_usage(nearest).free) < LOW_DISK_BYTES:
        yield Finding("warning", "store", f"only {free // 2**20} MiB are free: make room, or set storage.keep_days")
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
    for finding in await _contents(log, file):
        yield finding


async def _contents(log: Log, file: SettingsFile) -> list[Finding]:
    """It closes the log."""
    try:
        await configuration.refuse_if_barred(log)
        last, letters = await configuration.current(log), len(await open_letters(log))
        differs = last and (last.configuration.settings, last.configuration.chats) != (file.settings, file.chats)
        troubles = [
            (differs, "settings", "those in force differ from the file's: `reticent settings apply`, or restart"),
            (await log.recall(PAUSED_NOTE), "pause", "calls and sends are paused: `reticent resume`"),
            (letters, "dead", f"records that could not be read or folded: {letters}; see `reticent dead list`"),
        ]
        return [Finding("warning", subject, text) for holds, subject, text in troubles if holds]
    finally:
        await log.close()


async def _metrics(deployment: Deployment) -> AsyncIterator[Finding]:
    host, port = deployment.metrics.host, deployment.metrics.port
    if not port:
        return
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        yield Finding("ok", "metrics", f"{host}:{port} is free")
    except OSError:
        yield Finding("warning", "metrics", f"{host}:{port} is taken: unless by this bot, change metrics.port")
