from contextlib import closing

from reticent.schemas.codec import decode, decode_event
from reticent.schemas.events import Edit
from reticent.schemas.outputs import DeadLetter
from reticent.streams.connectors.intake import LogIntake
from reticent.streams.drivers.embedded import EmbeddedLog


async def test_events_are_stamped_an_oversized_one_is_dead_and_each_source_has_its_own_notes(tmp_path):
    log = EmbeddedLog(tmp_path)
    with closing(log.store):
        intake = LogIntake(log, "telegram:1", clock=lambda: 99.0)
        await intake.submit([Edit(chat="c", id="1", ts=1, text=text) for text in ("x" * 2**20, "small")])
        [event] = [decode_event(stored.value) for stored in log.read("events")]
        [letter] = [decode(stored.value, DeadLetter) for stored in log.read("dead")]
        assert (event.text, event.received_ts, letter.cause) == ("small", 99, "the record is over 1 MiB")
        await intake.note("cursor", b"7")
        assert (await intake.recall("cursor"), await LogIntake(log, "telegram:2").recall("cursor")) == (b"7", None)
