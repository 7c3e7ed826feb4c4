import pytest
from irc_group import IrcGroup

from reticent.connectors import Message
from reticent.connectors.testing import BasicContract


@pytest.fixture
def group(tmp_path):
    yield (group := IrcGroup(tmp_path))
    group.stop_server()


class TestIrc(BasicContract):
    """The contract's tests, and two of our own that use its fixtures."""

    async def test_a_line_break_in_a_reply_is_no_command(self, group, courier, question):
        await courier.deliver(question, "one\r\nPART #builders\n\x01two " + "я" * 300)
        assert group.lines()[:2] == ["Ada: one", "PART #builders"] and group.is_bot_here()
        assert "".join(group.lines()[2:]) == "two " + "я" * 300

    async def test_a_private_message_is_a_chat_of_its_own(self, group, listener):
        group.members["bo"].send("PRIVMSG Johnny :\x01VERSION\x01", "PRIVMSG johnny :\x02hello\x02")
        [message] = await listener.wait_for(1, Message)
        assert (message.chat, message.private, message.text) == ("bo", True, "hello")
