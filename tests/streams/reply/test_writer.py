import sys

import pytest

from reticent.processors.reply import CORRECTIONS
from reticent.schemas.deployment import Deployment, Llm
from reticent.schemas.errors import BadSettings
from reticent.streams.llm.meter import Meter
from reticent.streams.reply.gathering import Gatherer
from reticent.streams.reply.replier import open_replier
from reticent.streams.reply.writer import load_writer
from tests.support.prompts import prompt

AGENTS = """
class Moody:
    async def write(self, request):
        request.meter.spent(7, 3)
        return f"<think>hm</think>Told: {len(request.correction)}" if request.correction else "I feel so sad."

class Broken:
    async def write(self, request):
        raise KeyError(request.prompt.user)

class Mute:
    async def write(self, request):
        pass
"""


@pytest.fixture(autouse=True)
def agents(tmp_path, monkeypatch):
    """A module in the current folder, and an installed package that names one of its classes."""
    (tmp_path / "agents.py").write_text(AGENTS)
    (package := tmp_path / "site" / "agents-1.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Name: agents\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[reticent.writers]\nmoody = agents:Moody\n")
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.chdir(tmp_path)
    yield
    sys.modules.pop("agents", None)


async def reply_of(writer, meter):
    async with open_replier(Deployment(llm=Llm(writer=writer))) as replier:
        return await replier.reply(prompt(), Gatherer(), meter)


@pytest.mark.parametrize("name", ["moody", "agents:Moody"])
async def test_an_own_writer_is_held_to_the_policy_and_counted(name):
    reply = await reply_of(name, meter := Meter())
    assert (reply.text, meter) == (f"Told: {len(CORRECTIONS['feelings'])}", Meter(2, 14, 6))


@pytest.mark.parametrize("name", ["agents:Broken", "agents:Mute"])
async def test_its_failure_costs_one_reply(name):
    assert (await reply_of(name, Meter())).fault == "writer_error"


@pytest.mark.parametrize(
    ("name", "words"),
    [("mody", "or moody"), ("agents:Nobody", "Nobody"), ("nowhere:Agent", "nowhere"), ("builtins:dict", "async def")],
)
def test_a_writer_that_cannot_be_loaded_is_refused_at_start(name, words):
    with pytest.raises(BadSettings, match=words):
        load_writer(name)
