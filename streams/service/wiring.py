"""Wires the connectors, the stages and the monitoring to a driver. It is the same for SQLite and Kafka."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Coroutine, Sequence
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from reticent.schemas.deployment import Deployment
from reticent.streams.api.http.server import HttpApi
from reticent.streams.connectors.registry import build_connectors, how_to_add_one
from reticent.streams.drivers.factory import open_driver
from reticent.streams.log import INPUT_OF, Driver, Log, Role, StageFactory
from reticent.streams.monitoring.server import serve_monitoring
from reticent.streams.reply.gathering import open_gatherer
from reticent.streams.reply.replier import open_replier
from reticent.streams.retrieval.archive.follower import Archives, open_archives
from reticent.streams.retrieval.knowledge import Knowledge, open_knowledge
from reticent.streams.service.platforms import Platforms
from reticent.streams.settings import configuration, started
from reticent.streams.settings.file import SettingsFile
from reticent.streams.settings.models import load_models
from reticent.streams.stages.delivery.stage import DeliveryStage
from reticent.streams.stages.erasures import Erasures
from reticent.streams.stages.fold.stage import FoldStage
from reticent.streams.stages.insights import insight_stages
from reticent.streams.stages.llm import LlmStage
from reticent.streams.stages.pause import PauseSwitch
from reticent.streams.tasks import together

if TYPE_CHECKING:
    from reticent.streams.faust.role import FaustRole

ROLES = ("intake", *INPUT_OF)
FAUST = "faust"  # a role that a process has only when it is named
IDENTITY_SECONDS = 5

Listener = Callable[[Log, Platforms], Awaitable[None]]

logger = logging.getLogger(__name__)


class Service:
    def __init__(
        self,
        file: SettingsFile,
        roles: Collection[str] = ROLES,
        *,
        dry_run: bool = False,
        listen: Listener = lambda _, platforms: platforms.listen(),
        beside: Sequence[Callable[[], Coroutine[Any, Any, None]]] = (),
    ) -> None:
        """The jobs `beside` start once the log has its settings."""
        self._beside = beside
        self._file, self._deployment = file, file.deployment
        self._roles, self._dry_run, self._listen = roles, dry_run, listen
        self._models = load_models(file.deployment.models.path)
        self._pause = PauseSwitch()
        self._started = False
        self._http = HttpApi(file.deployment.http) if file.deployment.http.port and "intake" in roles else None
        self._faust = _faust_role(file.deployment) if FAUST in roles else None

    async def run(self) -> None:
        """Until cancelled. The stages drain before anything that they use is closed."""
        async with AsyncExitStack() as resources:
            driver = await open_driver(self._deployment)
            resources.push_async_callback(driver.log.close)
            self._platforms = platforms = self._build_platforms(driver.log)
            resources.push_async_callback(platforms.close)
            jobs = [platforms.run(writes_status="intake" in self._roles), self._work(driver, resources)]
            if self._deployment.metrics.port:
                ready = partial(self._ready, driver)
                jobs.append(serve_monitoring(self._deployment.metrics, driver, ready, platforms.problems))
            await together(jobs)

    def _ready(self, driver: Driver) -> bool:
        return self._started and self._has_recovered(driver) and self._platforms.can_hear()

    def _has_recovered(self, driver: Driver) -> bool:
        return driver.ready() and (not self._faust or self._faust.ready())

    async def _work(self, driver: Driver, resources: AsyncExitStack) -> None:
        log, is_intake = driver.log, "intake" in self._roles
        await self._platforms.first_attempts()
        archives = open_archives(self._deployment, log, self._models.addressing)
        gathers = "llm" in self._roles or self._http  # a worker of another role need not have the documents
        knowledge = await resources.enter_async_context(open_knowledge(self._deployment if gathers else Deployment()))
        stages = await self._stages(resources, driver, archives, knowledge)
        # Before any event, so that every partition begins with a configuration.
        if await configuration.start_with(
            log, self._file, self._models.version, self._platforms.identities if is_intake else None
        ):
            logger.info("Logged the behaviour settings, for engine %s", self._models.version)
        await started.note_start(log, self._deployment)
        await self._pause.refresh(log)
        self._say_what_is_missing()
        self._started = True
        jobs = [*(job() for job in self._beside), driver.run(stages), self._pause.follow(log), self._announce(driver)]
        if self._http:
            for_callers = open_gatherer(self._deployment, archives, knowledge=knowledge)
            jobs.append(self._http.serve(log, await resources.enter_async_context(for_callers)))
        if self._faust:
            jobs.append(self._faust.run())
        if archives:
            jobs.append(archives.run())
        await together([*jobs, *([self._take_in(log), self._keep_identities(log)] if is_intake else [])])

    def _build_platforms(self, log: Log) -> Platforms:
        is_needed = {"intake", "llm", "delivery"} & set(self._roles)
        connectors = build_connectors(self._deployment, log, read_only=self._dry_run) if is_needed else {}
        return Platforms(connectors, log, has_other_input=bool(self._deployment.http.port))

    async def _stages(
        self, resources: AsyncExitStack, driver: Driver, archives: Archives | None, knowledge: Knowledge
    ) -> dict[Role, StageFactory]:
        pause, connectors, dry_run = self._pause, self._platforms.connectors, self._dry_run
        has_callers, erasures = bool(self._deployment.http.port), Erasures(driver.log)
        calls_llm = {"llm", "insights"} & set(self._roles)
        with_basis = bool(self._deployment.console.port) and self._deployment.console.prompts
        opening = open_replier(self._deployment, with_basis=with_basis)
        replier = await resources.enter_async_context(opening) if calls_llm else None
        fetching = connectors if "llm" in self._roles and not dry_run else None
        gatherer = await resources.enter_async_context(open_gatherer(self._deployment, archives, fetching, knowledge))
        client = replier.client if replier else None
        stages: dict[Role, StageFactory] = {
            "fold": lambda partition: FoldStage(partition, self._models, status_topic=driver.status_topic),
            "llm": lambda partition: LlmStage(
                partition,
                replier,
                pause,
                connectors,
                dry_run=dry_run,
                has_callers=has_callers,
                erasures=erasures,
                gatherer=gatherer,
            ),
            "delivery": lambda partition: DeliveryStage(
                partition, connectors, pause, dry_run=dry_run, erasures=erasures, is_awaited=self._platforms.is_awaited
            ),
            "insights": insight_stages(client, self._deployment.aspects, pause, erasures),
        }
        return {role: build for role, build in stages.items() if role in self._roles}

    async def _take_in(self, log: Log) -> None:
        await self._listen(log, self._platforms)

    async def _keep_identities(self, log: Log) -> None:
        """A process that started at the same moment may have logged its settings last, without this one's bot."""
        while self._platforms.supervisors:
            await asyncio.sleep(IDENTITY_SECONDS)
            logged = await configuration.require_current(log)
            if not self._platforms.identities.keys() <= logged.configuration.sources.keys():
                await configuration.add_sources(log, self._platforms.identities)

    async def _announce(self, driver: Driver) -> None:
        while not self._has_recovered(driver):
            await asyncio.sleep(0.05)
        kafka = self._deployment.kafka
        where = f"the Kafka topics {kafka.prefix}.*" if kafka.brokers else self._deployment.storage.path
        logger.info("Running %s on %s", ", ".join(role for role in (*ROLES, FAUST) if role in self._roles), where)

    def _say_what_is_missing(self) -> None:
        deployment, roles = self._deployment, set(self._roles)
        if roles & {"intake", "delivery"} and not self._platforms.supervisors and not deployment.http.port:
            logger.warning("No platform is set, so no chat is heard or answered: %s", how_to_add_one())
        if "llm" in roles and not (deployment.llm.base_url or deployment.llm.writer):
            logger.warning("No LLM is set, so the bot decides but writes no answer: set llm.base_url and llm.model")
        if roles != set(ROLES) and not deployment.kafka.brokers:
            logger.warning("The embedded store takes one process, so the other roles wait for a later run")
        if self._pause.paused:
            logger.warning("Calls and sends are paused: `reticent resume` lets them go on")


def _faust_role(deployment: Deployment) -> "FaustRole":
    from reticent.streams.faust.role import FaustRole  # an embedded bot never loads Faust

    return FaustRole(deployment)
