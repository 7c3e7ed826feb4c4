"""How every client reaches the brokers and gets past one that fails, and what to tell someone whose client cannot."""

import asyncio
import os
import ssl
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from aiokafka import AIOKafkaClient
from aiokafka.errors import KafkaConnectionError, NodeNotReadyError
from aiokafka.errors import KafkaError as AsyncKafkaError
from aiokafka.producer import sender
from kafka.errors import AuthorizationError, KafkaError, KafkaTimeoutError, MessageSizeTooLargeError

from reticent.schemas.deployment import Kafka
from reticent.schemas.errors import BadSettings, ReticentError

T = TypeVar("T")

PASSWORD_VARIABLE = "RETICENT_KAFKA_PASSWORD"
CONNECT_MS = 10_000
REQUEST_MS = 4000  # a frozen broker keeps its sockets open, so only a timeout makes a client look for another
STOP_SECONDS = 1.0

# Brokers turn a transaction away while they finish its producer's last one, which takes a few milliseconds. aiokafka
# would wait 20 before it asks again, and has no option for that.
sender.BACKOFF_OVERRIDE = 0.004


class BrokerError(ReticentError):
    """The brokers cannot be reached, or refuse."""


def client_options(settings: Kafka) -> dict[str, Any]:
    """kafka-python and aiokafka give these the same names."""
    for broker in settings.brokers:
        host, _, port = broker.rpartition(":")
        if not host or "/" in host or "," in host or not port.isdecimal() or int(port) > 65_535:
            raise BadSettings(f"kafka.brokers: {broker!r} is not host:port")
    transport = "SSL" if settings.tls else "PLAINTEXT"
    options: dict[str, Any] = {
        "bootstrap_servers": list(settings.brokers),
        "client_id": "reticent",
        "request_timeout_ms": REQUEST_MS,
        "security_protocol": f"SASL_{transport}" if settings.sasl else transport,
        "ssl_context": _tls_context(settings),
    }
    if settings.sasl:
        if not (settings.username and (password := os.environ.get(PASSWORD_VARIABLE))):
            raise BadSettings(f"kafka.sasl needs kafka.username, and the password in {PASSWORD_VARIABLE}")
        options |= {
            "sasl_mechanism": settings.sasl,
            "sasl_plain_username": settings.username,
            "sasl_plain_password": password,
        }
    return options


def _tls_context(settings: Kafka) -> ssl.SSLContext | None:
    if not settings.tls:
        if settings.ca_file or settings.cert_file:
            raise BadSettings("kafka.ca_file and kafka.cert_file need kafka.tls = true")
        return None
    try:
        context = ssl.create_default_context(cafile=settings.ca_file or None)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file)
    except OSError as error:
        raise BadSettings(f"kafka.ca_file or kafka.cert_file is not a readable PEM file: {error.strerror}") from None
    return context


def connect(client: Callable[..., T], settings: Kafka, **options: Any) -> T:
    """Make a kafka-python client. It would spend its whole timeout on one frozen broker, so short tries come first."""
    options |= client_options(settings) | {"reconnect_backoff_max_ms": 1000}
    for _ in range(2 * (len(settings.brokers) - 1)):
        with suppress(KafkaTimeoutError):
            return client(**options, bootstrap_timeout_ms=REQUEST_MS)
    return client(**options, bootstrap_timeout_ms=CONNECT_MS)


def is_transient(error: KafkaError) -> bool:
    return bool(error.retriable) or isinstance(error, KafkaTimeoutError)


def leave_brokers(client: AIOKafkaClient, brokers: Collection[int]) -> None:
    """Give these brokers up now, and not after a timeout of each request and each new connection."""
    for broker in brokers:
        client.cluster._brokers.pop(broker, None)
    for (broker, _), connection in list(client._conns.items()):
        if broker in brokers:
            connection.close()
    client.force_metadata_update()


def retry_coordinator_lookups(client: AIOKafkaClient) -> None:
    """A producer fails for good if a connection breaks during a lookup. As "not ready", the same makes it try again."""
    look_up = client.coordinator_lookup

    async def retried(*key: object) -> object:
        try:
            return await look_up(*key)
        except KafkaConnectionError as error:
            raise NodeNotReadyError(str(error)) from None

    client.coordinator_lookup = retried


async def stop_client(client: Any) -> None:
    """Stop an aiokafka client. Its own `stop` may hang without brokers, swallow a cancellation, or raise one."""
    stopping = asyncio.create_task(client.stop())
    stopping.add_done_callback(lambda task: task.cancelled() or task.exception())
    try:
        await asyncio.wait([stopping], timeout=STOP_SECONDS)
    finally:
        stopping.cancel()
        await (getattr(client, "client", None) or client._client).close()


@contextmanager
def explained(settings: Kafka) -> Iterator[None]:
    try:
        yield
    except AuthorizationError as error:
        raise BrokerError(
            f"Kafka denies access ({error}). Allow this user the topics, groups and transactional ids whose names "
            f"start with {settings.prefix}."
        ) from error
    except MessageSizeTooLargeError as error:
        raise BrokerError(f"a record is too large for the topics' max.message.bytes ({error})") from error
    except (KafkaError, AsyncKafkaError, OSError) as error:
        raise BrokerError(
            f"cannot use Kafka at {', '.join(settings.brokers)} ({error}). Check that it runs, and that kafka.tls, "
            f"kafka.ca_file, kafka.sasl, kafka.username and {PASSWORD_VARIABLE} are what it expects"
        ) from error
