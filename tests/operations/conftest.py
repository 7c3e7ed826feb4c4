import pytest

from tests.support.deployed import Deployed
from tests.support.fake_llm import FakeLlm
from tests.support.fake_telegram import FakeTelegram


@pytest.fixture
def telegram():
    with FakeTelegram() as server:
        yield server


@pytest.fixture
def llm():
    with FakeLlm() as server:
        yield server


@pytest.fixture
def bot(tmp_path, telegram, llm):
    return Deployed(tmp_path / "bot", telegram, llm, {"cooldown.seconds": 0})


@pytest.fixture
def offline(tmp_path):
    """With no platform and no LLM."""
    return Deployed(tmp_path / "offline", settings={"bot.id": "bot", "bot.names": ["Johnny"]})
