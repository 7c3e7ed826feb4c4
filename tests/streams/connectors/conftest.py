import os

import pytest

from reticent.connectors.testing.harness import Courier, Listener
from reticent.streams.connectors.base import Rate
from tests.support.fake_discord import FakeDiscord
from tests.support.fake_telegram import FakeTelegram
from tests.support.groups import DiscordGroup, MatrixGroup, TelegramGroup
from tests.support.synapse import Proxy, run_synapse


@pytest.fixture(autouse=True)
def no_real_secrets(monkeypatch):
    for variable in [name for name in os.environ if name.startswith("RETICENT_")]:
        monkeypatch.delenv(variable)


@pytest.fixture(scope="session")
def synapse(tmp_path_factory):
    with run_synapse(tmp_path_factory.mktemp("synapse")) as url:
        yield url


@pytest.fixture
def telegram():
    with FakeTelegram() as server:
        yield TelegramGroup(server)


@pytest.fixture
def discord(monkeypatch):
    with FakeDiscord() as server:
        server.redirect(monkeypatch)
        yield DiscordGroup(server)


@pytest.fixture
def matrix(synapse):
    with Proxy(synapse) as proxy:
        yield MatrixGroup(synapse, proxy)


@pytest.fixture
async def connector(group):
    """For the module's own `group`. A chat's rate is lifted, so that tests do not wait for it."""
    connector = group.connector()
    await connector.open()
    connector.limits = connector.limits._replace(chat=Rate(100, 1))
    yield connector
    await connector.close()


@pytest.fixture
async def listener(connector, tmp_path):
    listener = Listener(tmp_path / "heard")
    listener.start(connector)
    await listener.connected()
    yield listener
    await listener.close()


@pytest.fixture
async def courier(group, connector, tmp_path):
    courier = Courier(tmp_path / "sent", connector, group.chat)
    await courier.start()
    yield courier
    await courier.close()
