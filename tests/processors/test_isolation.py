"""One chat's trouble stays in that chat."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from reticent.schemas.events import Snapshot
from reticent.schemas.fields import chat_key, source_of
from reticent.schemas.outputs import action_id
from tests.support.chat import Chat

ODD = st.text('ac\t\n"[],\\', max_size=4)


@given(st.lists(st.tuples(ODD, ODD.filter(bool), ODD), unique=True))
def test_no_two_chats_share_a_key_and_no_two_messages_an_action(addresses):
    assert len({action_id(chat_key(source, chat), id, "answer") for source, chat, id in addresses}) == len(addresses)
    assert all(source_of(chat_key(source, chat)) == source for source, chat, _ in addresses)


def test_a_chat_whose_id_has_a_tab_is_not_another_sources_chat():
    chat = Chat()
    chat.say("Ada", "/mute", author={"is_admin": True}, chat="a\tc")
    assert chat.say("Bo", "Johnny, what is a port?", source="a", chat="c").action == "answer"
    assert chat.say("Bo", "Johnny, what is a port?", chat="a\tc").reason == "muted"


@pytest.fixture(params=[{"gone.setting": 1}, {"share.max": "no longer valid"}])
def outdated(request):
    chat = Chat()
    chat.say("Bo", "hello")
    overrides = {"cooldown.seconds": 60} | request.param
    chat.fold(Snapshot(chat="c", ts=chat.now, state=replace(chat.state, overrides=overrides)))
    return chat, *request.param


def test_a_chat_goes_on_with_its_other_overrides_when_one_is_outdated(outdated):
    chat, _ = outdated
    assert chat.say("Ada", "Johnny, what is a port?").action == "answer"
    assert chat.say("Bo", "Johnny, what is a pipe?", after=30).reason == "cooldown"


def test_an_outdated_override_can_be_removed(outdated):
    chat, key = outdated
    chat.event("settings", set={key: None})
    assert chat.state.overrides == {"cooldown.seconds": 60}
