"""What every contract builds on the fixture `group`."""

from collections.abc import AsyncIterator
from pathlib import Path

import pytest
import pytest_asyncio

from reticent.connectors.testing.group import GroupChat
from reticent.connectors.testing.harness import Courier, Listener
from reticent.schemas.events import Message
from reticent.streams.connectors.base import Connector, Rate


@pytest.mark.asyncio
class Contract:
    @pytest_asyncio.fixture
    async def connector(self, group: GroupChat) -> AsyncIterator[Connector]:
        """Signed in. A chat's rate is lifted, so that the tests do not wait for it."""
        connector = group.connector()
        try:
            await connector.open()
            connector.limits = connector.limits._replace(chat=Rate(100, 1))
            yield connector
        finally:
            await connector.close()

    @pytest_asyncio.fixture
    async def listener(self, connector: Connector, tmp_path: Path) -> AsyncIterator[Listener]:
        listener = Listener(tmp_path / "heard")
        listener.start(connector)
        try:
            await listener.connected()
            yield listener
        finally:
            await listener.close()

    @pytest_asyncio.fixture
    async def courier(self, group: GroupChat, connector: Connector, tmp_path: Path) -> AsyncIterator[Courier]:
        courier = Courier(tmp_path / "sent", connector, group.chat)
        await courier.start()
        yield courier
        await courier.close()

    @pytest_asyncio.fixture
    async def question(self, group: GroupChat, listener: Listener) -> str:
        """The id of a message by Ada, as the connector has heard it."""
        group.say("how?")
        [message] = await listener.wait_for(1, Message)
        return str(message.id)
