"""Connectors of other packages, and what an owner is told when one is set up wrongly."""

import sys

import pytest

from reticent.schemas.errors import ReticentError
from reticent.streams.connectors.registry import build_connectors, how_to_add_one
from reticent.streams.drivers.memory import MemoryLog
from reticent.streams.settings.file import load_settings

MODULE = """
from reticent.connectors import Connector, ConnectorSettings

class Unfinished(Connector):
    open = None

class Pigeons(Unfinished):
    listen = post = None

    class Settings(ConnectorSettings, frozen=True):
        loft: str
        birds: int = 3
"""
ENTRY_POINTS = """[reticent.connectors]
pigeon-post = pigeons:Pigeons
unfinished = pigeons:Unfinished
missing = no_such_module:Connector
plain = builtins:dict
"""


@pytest.fixture
def build(tmp_path, monkeypatch):
    (tmp_path / "pigeons.py").write_text(MODULE)
    (about := tmp_path / "pigeons-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: pigeons\nVersion: 1\n")
    (about / "entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(tmp_path)

    def build(settings):
        (path := tmp_path / "reticent.toml").write_text(settings)
        return build_connectors(load_settings(path).deployment, MemoryLog())

    yield build
    sys.modules.pop("pigeons", None)


def test_only_a_connector_with_a_table_or_a_secret_is_loaded(build, monkeypatch):
    assert build("") == {} and "pigeons" not in sys.modules and "[connectors.pigeon-post]" in how_to_add_one()
    monkeypatch.setenv("RETICENT_PIGEON_POST_TOKEN", " coo-coo\n")
    setup = build('[connectors.pigeon-post]\nloft = "roof"')["pigeon-post"].setup
    assert (setup.settings.loft, setup.settings.birds, setup.token) == ("roof", 3, "coo-coo")
    assert "coo-coo" not in repr(setup)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("[connectors.pigeon-post]", "missing required field `loft`"),
        ('[connectors.pigeon-post]\nloft = "a"\nbird = 1', "unknown field `bird`. Its settings are: loft, birds"),
        ('[connectors.pigeon-post]\nloft = "a"\nbirds = "many"', "Expected `int`.*birds"),
        ("[connectors.slack]", "no installed package offers it; there are .*pigeon-post"),
        ('[connectors.matrix]\nhomeserver = "https://a"', r"belong in \[matrix\]"),
        ("[connectors.unfinished]", "lacks the methods listen, post"),
        ("[connectors.missing]", "cannot load the connector no_such_module:Connector"),
        ("[connectors.plain]", "not a subclass"),
    ],
)
def test_a_mistake_is_named(build, settings, message):
    with pytest.raises(ReticentError, match=message):
        build(settings)
