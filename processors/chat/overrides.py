"""A chat's own settings."""

import orjson

from reticent.processors.chat.configuration import usable
from reticent.processors.chat.step import Step
from reticent.schemas.errors import BadSettings
from reticent.schemas.fields import Overrides
from reticent.schemas.overrides import behaviour, flatten, refuse_unknown

MAX_OVERRIDE_BYTES = 48 * 1024


def override(step: Step, changes: Overrides) -> None:
    step.state.overrides = merged(step.state.overrides, changes)
    step.adopt(step.state)


def merged(overrides: Overrides, changes: Overrides) -> Overrides:
    """With all of the changes, or else it raises BadSettings."""
    changes = flatten(changes)
    refuse_unknown({key: value for key, value in changes.items() if key not in overrides})
    kept = {key: value for key, value in sorted((usable(overrides) | changes).items()) if value is not None}
    behaviour(kept)  # checked alone too, since a `--set` above it could hide a bad value
    if len(orjson.dumps(kept)) > MAX_OVERRIDE_BYTES:
        raise BadSettings("a chat's settings may take 48 KiB at most")
    return kept
