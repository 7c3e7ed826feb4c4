"""What a connector must do where its platform has the feature."""

import time
from base64 import b64decode

import pytest

from reticent.connectors.testing.fixtures import Contract
from reticent.connectors.testing.group import GroupChat
from reticent.connectors.testing.harness import Courier, Listener
from reticent.schemas.events import Edit, Message
from reticent.streams.connectors.base import Connector, File, PlatformError, Refused

PIXEL = b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==")
PICTURE, LOG = File("a.png", "image/png", PIXEL), File("build.log", "text/plain", b"error: no space left\n")


class ReplyContract(Contract):
    async def test_a_reply_names_its_parent(self, group: GroupChat, listener: Listener, question: str) -> None:
        group.reply(question, "like so")
        _, reply = await listener.wait_for(2, Message)
        assert (reply.text, reply.reply_to, reply.reply_to_text) == ("like so", question, "how?")
        assert reply.reply_to_author == group.users["ada"]

    async def test_each_part_of_an_answer_replies_to_the_one_before(
        self, group: GroupChat, connector: Connector, courier: Courier, question: str
    ) -> None:
        outcome = await courier.deliver(question, "Some words. " * (connector.limits.text // 8))
        first, second = group.posts()
        assert (first.reply_to, second.reply_to, outcome.sent) == (question, first.id, (first.id, second.id))


class EditContract(Contract):
    async def test_an_edit_names_its_message(self, group: GroupChat, listener: Listener, question: str) -> None:
        group.edit(question, "how, again?")
        [edit] = await listener.wait_for(1, Edit)
        assert (edit.chat, edit.id, edit.text) == (group.chat, question, "how, again?")


class FileContract(Contract):
    async def test_an_image_is_fetched_by_a_reference_that_is_no_url(
        self, group: GroupChat, connector: Connector, listener: Listener
    ) -> None:
        group.send_file(PICTURE, "look")
        [picture] = await listener.wait_for(1, Message)
        assert (picture.text, picture.attachments) == ("look", ())
        assert "http" not in picture.image
        assert await connector.fetch_image(picture.image) == ("image/png", PIXEL)
        assert await connector.fetch_image(picture.image + "0") is None

    async def test_a_file_is_described_and_fetched_within_a_limit(
        self, group: GroupChat, connector: Connector, listener: Listener
    ) -> None:
        group.send_file(LOG, "why?")
        [message] = await listener.wait_for(1, Message)
        [file] = message.attachments
        assert (message.text, file.kind, file.name, file.media_type) == ("why?", "file", LOG.name, LOG.media_type)
        assert (file.size, await connector.fetch_file(file.ref, file.size)) == (len(LOG.content), LOG.content)
        with pytest.raises(Refused, match="too_large"):
            await connector.fetch_file(file.ref, file.size - 1)
        with pytest.raises(PlatformError):
            await connector.fetch_file(file.ref + "0", file.size)

    async def test_a_picture_and_long_code_go_out_as_files(
        self, group: GroupChat, connector: Connector, courier: Courier, question: str
    ) -> None:
        code = "print('x')\n" * connector.limits.text
        await courier.deliver(question, "", kind="image", image=PIXEL)
        await courier.deliver(question, f"```python\n{code}```")
        assert [post.file for post in group.posts()] == [("image.png", PIXEL), ("code.py", code.encode())]


class ReactionContract(Contract):
    async def test_typing_and_a_reaction_show_and_a_repeat_is_harmless(
        self, group: GroupChat, connector: Connector, courier: Courier, question: str
    ) -> None:
        await connector.typing(response := await courier.respond(question, "👍", kind="reaction"))
        assert (await courier.outcome(response)).status == "delivered"
        assert (await courier.deliver(question, "👍", kind="reaction", id="again")).status == "delivered"
        assert group.reaction(question) == "👍" and group.has_seen_typing()


class FaultContract(Contract):
    """For a server that a test can make fail, such as a fake, or a real one behind a proxy."""

    async def test_a_rate_limit_is_waited_out(self, group: GroupChat, courier: Courier, question: str) -> None:
        started = time.monotonic()
        group.limit_rate(0.6)
        assert (await courier.deliver(question)).status == "delivered"
        assert len(group.posts()) == 1 and time.monotonic() - started >= 0.6

    async def test_a_send_in_doubt_is_repeated_only_where_the_platform_deduplicates(
        self, group: GroupChat, connector: Connector, courier: Courier, question: str
    ) -> None:
        group.fail("drop", "drop")
        outcome = await courier.deliver(question)
        [post] = group.posts()
        expected = ("delivered", (post.id,)) if connector.limits.dedup_seconds else ("unknown", ())
        assert (outcome.status, outcome.sent) == expected

    async def test_a_crash_between_the_send_and_its_record_posts_once(
        self, group: GroupChat, connector: Connector, courier: Courier, question: str
    ) -> None:
        group.fail("hang")
        response = await courier.respond(question)
        await courier.until(group.posts)
        await courier.stop()
        await courier.start()
        outcome = await courier.outcome(response)
        assert (outcome.status, len(group.posts())) == ("delivered" if connector.limits.dedup_seconds else "unknown", 1)
