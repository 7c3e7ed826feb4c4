"""Builds the app: its connection, its topics, its tables and the agents that keep them."""

import asyncio
import logging
from typing import Any

import faust
from faust.exceptions import ValueDecodeError

from reticent.schemas.codec import decode
from reticent.schemas.deployment import Deployment, Kafka
from reticent.schemas.errors import BadRecord, BadSettings
from reticent.schemas.outputs import Decision, StatusUpdate
from reticent.streams.drivers.kafka.connection import client_options, explained
from reticent.streams.drivers.kafka.log import KafkaLog
from reticent.streams.drivers.kafka.topics import STATUSES, full_name, replica_count
from reticent.streams.faust.internals.app import SafeApp
from reticent.streams.faust.tables import ChatRows, VersionedTable, rows_of_decision, rows_of_status

logger = logging.getLogger(__name__)


class TablesApp(SafeApp):
    """Building it connects to nothing."""

    def __init__(self, deployment: Deployment) -> None:
        self._deployment, kafka = deployment, deployment.kafka
        super().__init__(
            full_name(kafka, "faust"),
            **_connection(kafka),
            topic_partitions=kafka.partitions,
            broker_session_timeout=kafka.session_seconds,
            broker_heartbeat_interval=min(1, kafka.session_seconds / 4),
            table_standby_replicas=0,  # a table in memory drops its standby rows at each rebalance
        )
        self.decisions = self._topic_of("decisions", Decision)
        self.statuses = self._topic_of(STATUSES, StatusUpdate)
        self._kept = [VersionedTable(self, name=name, beacon=self.tables.beacon) for name in ChatRows._fields]
        for table in self._kept:
            self.tables.add(table)

        async def follow_decisions(stream: faust.StreamT[Decision]) -> None:
            """Keep the tables from the decisions, for a chat that has no status yet."""
            async for event in stream.events():
                decision: Any = event.value
                self._put(decision.key, rows_of_decision(decision, event.message.offset))

        async def follow_statuses(stream: faust.StreamT[StatusUpdate]) -> None:
            """Keep the tables from what the fold holds after each decision, outcome or other event."""
            async for status in stream:
                self._put(status.key, rows_of_status(status))

        self.agent(self.decisions, name="reticent.faust.follow_decisions")(follow_decisions)
        self.agent(self.statuses, name="reticent.faust.follow_statuses")(follow_statuses)

    def _topic_of(self, name: str, kind: Any) -> faust.TopicT:
        return _Records(self, topics=[full_name(self._deployment.kafka, name)], schema=_Schema(value_type=kind))

    def _put(self, key: str, rows: ChatRows) -> None:
        for table, row in zip(self._kept, rows, strict=True):
            table.put(key, row)

    async def on_first_start(self) -> None:
        """Check the deployment as any worker does, and ask the fold for statuses by creating their topic."""
        require_kafka(self._deployment)
        log = await KafkaLog.open(self._deployment)
        try:
            await log.cluster.create_status_topic()
            with explained(log.settings):
                replicas = await asyncio.to_thread(replica_count, log.cluster.admin, log.settings)
            self.conf.topic_replication_factor = replicas
        finally:
            await log.close()
        await super().on_first_start()


def require_kafka(deployment: Deployment) -> None:
    if not deployment.kafka.brokers:
        raise BadSettings("the Faust app needs Kafka: set kafka.brokers in the settings file")


def _connection(kafka: Kafka) -> dict[str, Any]:
    options = client_options(kafka)
    tls, credentials = options["ssl_context"], None
    if kafka.sasl:
        password = options["sasl_plain_password"]
        credentials = faust.SASLCredentials(
            username=kafka.username, password=password, mechanism=kafka.sasl, ssl_context=tls
        )
    brokers = {"broker": [f"kafka://{broker}" for broker in kafka.brokers]} if kafka.brokers else {}
    return brokers | {"broker_client_id": options["client_id"], "broker_credentials": credentials, "ssl_context": tls}


class _Schema(faust.Schema):  # type: ignore[type-arg]
    """A key is the chat's, as text, and a value is one of Reticent's own records."""

    def loads_key(self, app: Any, message: Any, **_: Any) -> str:
        return str((message.key or b"").decode(errors="replace"))

    def loads_value(self, app: Any, message: Any, **_: Any) -> Any:
        kind: Any = self.value_type
        try:
            return decode(message.value or b"", kind)
        except BadRecord as error:
            raise ValueDecodeError(str(error)) from None


class _Records(faust.Topic):
    async def on_value_decode_error(self, exc: Exception, message: Any) -> None:
        """Faust would crash every agent of the topic."""
        logger.warning("Skipping offset %d of %s, partition %d: %s", message.offset, *message.tp, exc)
