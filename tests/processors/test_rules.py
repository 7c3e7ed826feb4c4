import ast
from pathlib import Path

import pytest

from reticent import processors
from reticent.processors.rules import RULES
from reticent.schemas.outputs import Trace
from reticent.schemas.reasons import Reason
from reticent.schemas.state import ChatState
from tests.support.chat import Chat

# These end a waiting task because of another event, and so need no rule.
ENDINGS = {Reason.MERGED, Reason.DELETED, Reason.TAKEN_UP}
OWNERS = {
    "overrides": "chat/overrides.py",
    "clock": "handlers/deadlines.py",
    "timekeeping": "chat/clock.py",
    "history": "chat/history.py",
    "routing": "routing/partners.py",
    "affect": "affect.py",
    "suppress": "suppress/",
    "reaction": "reaction.py",
    "pacing": "pacing/",
    "speech": "speech.py",
    "memory": "memory/",
    "service": "service/",
    "erased": "erasure/state.py",
}


def test_each_row_has_the_layer_and_action_that_its_reason_is_documented_with():
    assert [(rule.layer, rule.action) for rule in RULES] == [(rule.reason.layer, rule.reason.action) for rule in RULES]


def test_every_reason_has_a_rule():
    assert {rule.reason for rule in RULES} == set(Reason) - ENDINGS


def test_a_waiting_task_is_put_to_the_same_table():
    chat = Chat({"budget.chat_calls": 2}, traces=True)
    for who in ("Ada", "Bo", "Cy"):
        chat.say(who, f"Johnny, what is a socket, asks {who}?")
    assert [decision.reason for decision in chat.wait(60)] == ["waited", "budget"]
    *passed, deciding = chat.of(Trace)[-1].checks
    assert (deciding.setting, deciding.value, deciding.limit) == ("budget.chat_calls", 2, 2)
    assert Reason.MUTED in [check.reason for check in passed]


@pytest.mark.parametrize(("part", "owner"), OWNERS.items())
def test_only_its_own_layer_writes_a_part_of_the_state(part, owner):
    root = Path(processors.__file__).parent
    writers = {
        path.relative_to(root).as_posix()
        for path in root.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if ast.unparse(node).endswith(f"state.{part}")
    }
    assert part in ChatState.__struct_fields__
    assert writers
    assert all(writer.startswith(owner) for writer in writers)
