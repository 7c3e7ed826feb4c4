from pathlib import Path
from typing import get_args

import jsonschema
import pytest
from typer.testing import CliRunner

from reticent.cli import app
from reticent.schemas.codec import to_event
from reticent.schemas.errors import BadRecord
from reticent.schemas.json_schemas import topic_schema
from reticent.streams.log import Topic

PUBLISHED = Path(__file__).parents[2] / "docs" / "schemas"
MESSAGE = {"type": "message", "chat": "c1", "id": "17", "ts": 1767225600, "author": {"id": "u7"}}


def test_the_published_schemas_are_those_of_the_code(tmp_path):
    assert CliRunner().invoke(app, ["schemas", str(tmp_path)]).exit_code == 0
    generated, published = ({path.name: path.read_text() for path in at.iterdir()} for at in (tmp_path, PUBLISHED))
    assert sorted(generated) == sorted(f"{name}.json" for name in (*get_args(Topic), "statuses", "openapi"))
    stale = [name for name in generated | published if generated.get(name) != published.get(name)]
    assert not stale, "run `reticent schemas docs/schemas`"


@pytest.mark.parametrize("topic", get_args(Topic))
def test_each_is_a_valid_schema(topic):
    jsonschema.Draft202012Validator.check_schema(topic_schema(topic))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"chat": -100, "id": 17, "author": {"id": 7, "name": None}, "mentions": [1, "2"], "reply_to": 3},
        {"ts": "2026-01-01T00:00:00Z", "text": None, "added_later": 1},
    ],
)
def test_the_events_schema_allows_the_spellings_that_are_read(changes):
    to_event(MESSAGE | changes)
    jsonschema.validate(MESSAGE | changes, topic_schema("events"))


@pytest.mark.parametrize("changes", [{"id": ""}, {"author": None}, {"ts": -1}, {"v": 2}, {"features": {"tone": 2}}])
def test_and_forbids_what_is_not(changes):
    with pytest.raises(BadRecord):
        to_event(MESSAGE | changes)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(MESSAGE | changes, topic_schema("events"))
