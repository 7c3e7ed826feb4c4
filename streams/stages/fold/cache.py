"""The chats that have lately had an event: their decoded states, and how these were last saved."""

from collections import OrderedDict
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
    delta_count: int = 0
    crc: int = 0

    def note(self, saved: deltas.Saved) -> None:
        self.delta_count, self.crc = saved.deltas, crc32(saved.encoded)

    def saved(self, state: ChatState) -> deltas.Saved:
        """Another release may have encoded the state otherwise. No delta would fit then, so none is allowed."""
        encoded = encode_state(state)
        return deltas.Saved(encoded, self.delta_count if crc32(encoded) == self.crc else deltas.MAX_DELTAS)


class StateCache(dict[str, ChatState]):
    """The engine's chats. A chat must be loaded before the engine folds it."""

    def __init__(self, partition: Partition) -> None:
        self._partition = partition
        self._cached: OrderedDict[str, _Cached] = OrderedDict()  # the longest unused first
        self._rows: Rows = {}

    def load(self, key: str, now: float) -> None:
        """Raises DamagedState if the chat's rows cannot be read."""
        if cached := self._cached.get(key):
            cached.used_ts = now
            self._cached.move_to_end(key)
            return
        cached = _Cached(now)
        with explained_damage(key):
            if saved := deltas.read(self._partition.get, key):
                super().__setitem__(key, decode_state(saved.encoded))
                cached.note(saved)
        self._cached[key] = cached

    def __setitem__(self, key: str, state: ChatState) -> None:
        """Its rows are made at once. After the rest of the batch, the state would have left the CPU's cache."""
        old, cached = self.get(key), self._cached[key]
        before = cached.saved(old) if old else None
        has_erased = old is not None and state.erased is not old.erased
        cached.note(deltas.write(self._rows, key, before, encode_state(state), whole=has_erased))
        super().__setitem__(key, state)

    def take_rows(self) -> Rows:
        """The changes to commit. If that fails, the cache is ahead of the table and must be dropped."""
        rows, self._rows = self._rows, {}
        return rows

    def evict(self, capacity: int, idle_since: float) -> None:
        """Never between a fold and the end of its commit."""
        rows: Rows = {}
        while self._cached and (len(self._cached) > capacity or next(iter(self._cached.values())).used_ts < idle_since):
            key, cached = self._cached.popitem(last=False)
            if state := self.pop(key, None):
                rows[deltas.CHAT + key] = deltas.as_whole(cached.saved(state))
        self._partition.cache(rows)
