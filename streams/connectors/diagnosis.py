"""What `doctor` asks of the platforms. It posts nothing, takes no update and stores nothing."""

from collections.abc import AsyncIterator

from reticent.schemas.deployment import Deployment
from reticent.schemas.fields import Overrides
from reticent.streams.connectors.base import CannotConnect, Connector, Finding
from reticent.streams.connectors.registry import build_connectors, how_to_add_one
from reticent.streams.connectors.supervisor import explain
from reticent.streams.drivers.memory import MemoryLog
from reticent.streams.log import Log


async def check_platforms(deployment: Deployment, notes: Log | None = None) -> AsyncIterator[Finding]:
    """`notes` is a throw-away copy of the connectors' notes, if the bot has run before. Bad settings raise."""
    connectors = build_connectors(deployment, notes or MemoryLog(), read_only=True)
    if not connectors and deployment.http.port:
        yield Finding("ok", "no token is set, so events come only through the HTTP API")
    elif not connectors:
        yield Finding("failed", f"no token is set: {how_to_add_one()}; Telegram's comes from @BotFather")
    for name, connector in connectors.items():
        try:
            identity, findings = await try_out(name, connector)
        except CannotConnect as error:
            yield Finding("failed", str(error))
            continue
        yield Finding("ok", f"signed in to {connector.source} as {identity.get('bot.username')}")
        for finding in findings:
            yield finding


async def try_out(name: str, connector: Connector) -> tuple[Overrides, list[Finding]]:
    """Who the bot is there, and what is wrong. It closes the connector, and raises `CannotConnect` with advice."""
    identity = None
    try:
        identity = await connector.open()
        return identity, await connector.check()
    except Exception as error:
        problem = explain(name, connector, error)
        if identity is None:
            raise CannotConnect(problem) from None
        return identity, [Finding("warning", f"not all could be checked: {problem}")]
    finally:
        await connector.close()
