"""The contract tests of a connector. They need pytest and pytest-asyncio.

Subclass `BasicContract` and those of the others whose feature the platform has, and give them a fixture `group` that
returns a `GroupChat`. The built-in connectors pass all of them.
"""

import pytest

pytest.register_assert_rewrite("reticent.connectors.testing.basic", "reticent.connectors.testing.features")

from reticent.connectors.testing.basic import BasicContract  # noqa: E402
from reticent.connectors.testing.features import (  # noqa: E402
    EditContract,
    FaultContract,
    FileContract,
    ReactionContract,
    ReplyContract,
)
from reticent.connectors.testing.group import GroupChat, Post  # noqa: E402

__all__ = [
    "BasicContract",
    "EditContract",
    "FaultContract",
    "FileContract",
    "GroupChat",
    "Post",
    "ReactionContract",
    "ReplyContract",
]
