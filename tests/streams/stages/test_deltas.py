"""A chat's state as a whole row and deltas."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import msgpack

from reticent.processors.engine import Engine
from reticent.schemas.codec import decode_event, decode_state, encode, encode_state
from reticent.schemas.state import ChatState
from reticent.streams.drivers.embedded import retention
from reticent.streams.drivers.embedded.log import EmbeddedLog, EmbeddedPartition
from reticent.streams.log import Stored
from reticent.streams.maintenance.tables import Scratch
from reticent.streams.settings.models import load_models
from reticent.streams.stages.fold import deltas
from reticent.streams.stages.fold import stage as fold
from reticent.streams.stages.fold.rows import stored_state
from tests.support.chatter import chatter
from tests.support.fold_rig import FoldRig

FIRST = random.Random(0).randbytes(1000)


def chain(count):
    """The rows after so many changes, and what they stand for."""
    rows, saved = {}, None
    for number in range(count + 1):
        saved = deltas.write(rows, "c", saved, FIRST + b"change %d" % number)
    return rows, saved


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 1000), st.binary(max_size=8), st.integers(0, 30)), max_size=60))
def test_the_rows_always_read_as_what_was_last_written(edits):
    rows, saved, encoded = {}, None, FIRST
    for place, inserted, chance in edits:
        encoded = encoded[:place] + inserted + encoded[place + 3 :]
        saved = deltas.write(rows, "c:1", saved, encoded, whole=chance == 0)
        assert deltas.read(rows.get, "c:1") == saved
        assert saved.encoded == encoded
        assert sum(row is not None for row in rows.values()) <= 1 + saved.deltas <= 1 + deltas.MAX_DELTAS
        if chance == 1:  # as an eviction and retention do
            rows = {"chat:c:1": deltas.as_whole(saved)}
    assert {deltas.chat_of(name) for name in rows} <= {"c:1"}
    assert rows.keys() <= set(deltas.names_of("c:1"))


def test_a_flipped_bit_in_any_delta_never_gives_another_state():
    rows, saved = chain(3)
    refused = 0
    for name in deltas.names_of("c")[1:4]:
        for place in range(len(rows[name])):
            damaged = bytearray(rows[name])
            damaged[place] ^= 1
            try:
                assert deltas.read((rows | {name: bytes(damaged)}).get, "c") == saved
            except ValueError:
                refused += 1
    assert refused > 30


def test_deltas_without_their_whole_state_are_not_taken_for_a_new_chat():
    with pytest.raises(ValueError, match="no whole state"):
        deltas.read((chain(2)[0] | {"chat:c": None}).get, "c")


def test_a_reader_is_not_misled_when_the_deltas_are_replaced_under_it():
    rows, saved = chain(5)

    def get(name):
        if name == "delta:c:3":
            rows.clear()
            rows["chat:c"] = deltas.as_whole(saved)
        return rows.get(name)

    assert deltas.read(get, "c") == saved


def test_a_release_that_knows_no_deltas_refuses_the_whole_state():
    with pytest.raises(ValueError, match=r"."):
        decode_state(deltas.as_whole(deltas.Saved(encode_state(ChatState(chat="c")))))


def test_no_delta_follows_an_older_releases_row_and_those_that_it_left_are_dropped():
    rows = chain(2)[0] | {"chat:c": FIRST}
    old = deltas.read(rows.get, "c")
    assert old.encoded == FIRST
    deltas.write(rows, "c", old, FIRST + b"more")
    assert {name: row for name, row in rows.items() if row} == {"chat:c": b"\xc1\x01\x00" + FIRST + b"more"}


async def test_a_state_that_another_release_encoded_otherwise_goes_on_exactly():
    engine, rows, table = Engine(load_models()), {}, Scratch()
    *earlier, last = map(encode, chatter(30, chats=1))
    engine.fold(list(map(decode_event, earlier)))
    fields = msgpack.decode(encode_state(engine.chats["c0"]))
    deltas.write(rows, "c0", None, msgpack.encode({"a field that is gone": 1} | fields))
    await table.commit([], rows)
    await fold.FoldStage(table, load_models()).take([Stored(0, "c0", last)])
    engine.fold([decode_event(last)])
    assert stored_state(table, "c0") == engine.chats["c0"]


async def test_a_long_talk_writes_a_fifth_of_its_states_and_reads_back_exactly(monkeypatch):
    class Counting(Scratch):
        written = 0

        async def commit(self, entries, rows, *rest):
            self.written += sum(len(name) + len(row or b"") for name, row in rows.items())
            await super().commit(entries, rows, *rest)

    stage, engine, whole = fold.FoldStage(table := Counting(), load_models()), Engine(load_models()), 0
    for offset, value in enumerate(map(encode, chatter(300, chats=1))):
        monkeypatch.setattr(fold, "HOT_CHATS", offset % 7)
        await stage.take([Stored(offset, "c0", value)])
        engine.fold([decode_event(value)])
        assert stored_state(table, "c0") == engine.chats["c0"]
        whole += len(encode_state(engine.chats["c0"]))
    assert table.written < whole / 5


@pytest.mark.parametrize("size", [2, 7, 50, 200])
async def test_a_chat_that_changes_several_times_in_one_commit_reads_back_exactly(size):
    """The engine folds a change of settings by itself, so each one splits the batch."""
    stage, engine, values = fold.FoldStage(table := Scratch(), load_models()), Engine(load_models()), []
    for number, message in enumerate(chatter(100, chats=1)):
        change = {"type": "settings", "chat": "c0", "ts": message["ts"], "set": {"cooldown.seconds": number}}
        values += [encode(message), encode(change)]
    for start in range(0, len(values), size):
        batch = values[start : start + size]
        await stage.take([Stored(offset, "c0", value) for offset, value in enumerate(batch, start)])
        engine.fold(list(map(decode_event, batch)))
        assert stored_state(table, "c0") == engine.chats["c0"]


@pytest.fixture
async def rig(tmp_path):
    rig = FoldRig(EmbeddedLog(tmp_path))
    await rig.configure(cooldown=1)
    for number in range(8):
        await rig.say("bo", f"the disk on host {number} is full again")
    await rig.say("ada", "my code is zebra", id="secret")
    await rig.say("bo", "noted")
    yield rig
    await rig.log.close()


def all_versions(rig):
    """Every state that can be got out of the chat's rows, as one text."""
    rows, found = dict(EmbeddedPartition(rig.log.store, "fold").scan("")), b""
    for name in reversed(deltas.names_of("c")):
        found += deltas.read(rows.get, "c").encoded
        rows.pop(name, None)
    return found


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize(
    ("kind", "fields"),
    [("delete", {"id": "secret"}), ("message", {"id": "f", "author": {"id": "ada"}, "text": "/forget"})],
)
async def test_erased_words_leave_the_deltas_too(rig, kind, fields, restarts):
    assert b"zebra" in all_versions(rig)
    if restarts:
        rig.restart()
    await rig.put(kind, **fields)
    assert b"zebra" not in all_versions(rig)


async def test_a_prune_takes_earlier_states_away_while_the_fold_goes_on(rig, tmp_path):
    await rig.put("edit", id="secret", text="never mind")
    assert b"zebra" in all_versions(rig)
    retention.prune(tmp_path, rig.now)
    assert b"zebra" not in all_versions(rig)
    for _ in range(deltas.MAX_DELTAS):
        await rig.say("bo", "and so on")
        assert stored_state(EmbeddedPartition(rig.log.store, "fold"), "c") == rig.stage.engine.chats["c"]
