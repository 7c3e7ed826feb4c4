import pytest

from reticent.streams.connectors import PLATFORMS
from reticent.streams.connectors.base import Rate
from tests.support.fake_discord import FakeDiscord
from tests.support.fake_telegram import FakeTelegram
from tests.support.platform_rigs import Courier, Listener
from tests.support.synapse import Proxy, run_synapse
from tests.support.venues import DiscordVenue, MatrixVenue, TelegramVenue


@pytest.fixture(autouse=True)
def no_real_tokens(monkeypatch):
    for variable in PLATFORMS:
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture(scope="session")
def synapse(tmp_path_factory):
    with run_synapse(tmp_path_factory.mktemp("synapse")) as url:
        yield url


@pytest.fixture
def telegram():
    with FakeTelegram() as server:
        yield TelegramVenue(server)


@pytest.fixture
def discord(monkeypatch):
    with FakeDiscord() as server:
        server.redirect(monkeypatch)
        yield DiscordVenue(server)


@pytest.fixture
def matrix(synapse):
    with Proxy(synapse) as proxy:
        yield MatrixVenue(synapse, proxy)


@pytest.fixture
async def connector(venue, monkeypatch):
    """For the module's own `venue`. A chat's rate is lifted, so that tests do not wait for it."""
    connector = venue.connector(monkeypatch)
    await connector.open()
    connector.limits = connector.limits._replace(chat=Rate(100, 1))
    yield connector
    await connector.close()


@pytest.fixture
async def listener(venue, connector, tmp_path):
    listener = Listener(tmp_path / "heard")
    listener.start(connector)
    await listener.until(venue.is_listening)
    yield listener
    await listener.close()


@pytest.fixture
async def courier(venue, connector, tmp_path):
    courier = Courier(tmp_path / "sent", connector, venue.chat)
    await courier.start()
    yield courier
    await courier.close()
