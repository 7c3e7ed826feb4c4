"""The chats that have lately had an event: their decoded states, and how these were last saved."""

from collections import OrderedDict
from collections.abc import Iterable
from zlib import crc32

from msgspec import Struct

from reticent.schemas.codec import decode_state, encode_state
from reticent.schemas.state import ChatState
from reticent.streams.log import Partition, Rows
from reticent.streams.stages.fold import deltas
from reticent.streams.stages.fold.rows import explained_damage


class _Cached(Struct, gc=False):
    """It keeps no encoding of the saved state, which would take a third more memory."""

    used_ts: float
    state: ChatState | None = None  # as it was saved
    delta_count: int = 0
    crc: int = 0

    def note(self, state: ChatState, saved: deltas.Saved) -> None:
        self.state, self.delta_count, self.crc = state, saved.deltas, crc32(saved.encoded)

    def saved(self) -> deltas.Saved | None:
        """Another release may have encoded the state otherwise. No delta would fit then, so none is allowed."""
        if self.state is None:
            return None
        encoded = encode_state(self.state)
        return deltas.Saved(encoded, self.delta_count if crc32(encoded) == self.crc else deltas.MAX_DELTAS)


class StateCache:
    def __init__(self, partition: Partition) -> None:
        self._partition = partition
        self.states: dict[str, ChatState] = {}  # the engine replaces them
        self._cached: OrderedDict[str, _Cached] = OrderedDict()  # the longest unused first

    def load(self, key: str, now: float) -> None:
        """Raises DamagedState if the chat's rows cannot be read."""
        if cached := self._cached.get(key):
            cached.used_ts = now
            self._cached.move_to_end(key)
            return
        cached = _Cached(now)
        with explained_damage(key):
            if saved := deltas.read(self._partition.get, key):
                self.states[key] = decode_state(saved.encoded)
                cached.note(self.states[key], saved)
        self._cached[key] = cached

    def save(self, keys: Iterable[str]) -> Rows:
        """The rows to commit for these chats. If that fails, the cache is ahead of the table and must be dropped."""
        rows: Rows = {}
        for key in keys:
            if state := self.states.get(key):
                cached = self._cached[key]
                has_erased = cached.state is not None and state.erased is not cached.state.erased
                cached.note(state, deltas.write(rows, key, cached.saved(), encode_state(state), whole=has_erased))
        return rows

    def evict(self, capacity: int, idle_since: float) -> None:
        """Never between `save` and the end of its commit."""
        rows: Rows = {}
        while self._cached and (len(self._cached) > capacity or next(iter(self._cached.values())).used_ts < idle_since):
            key, cached = self._cached.popitem(last=False)
            self.states.pop(key, None)
            if saved := cached.saved():
                rows[deltas.CHAT + key] = deltas.as_whole(saved)
        self._partition.cache(rows)
