"""The chats that have lately had an event: their decoded states, and what their rows hold."""

from collections import OrderedDict
from collections.abc import Iterable

from msgspec import Struct

from reticent.schemas.codec import decode_state, encode_states
from reticent.schemas.state import ChatState, ErasedState
from reticent.streams.log import Partition, Rows
from reticent.streams.stages.fold import deltas
from reticent.streams.stages.fold.rows import explained_damage


class _Cached(Struct, gc=False):
    used_ts: float
    saved: deltas.Saved | None = None
    erased: ErasedState | None = None  # as it was saved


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
                state = self.states[key] = decode_state(saved.encoded)
                cached.saved, cached.erased = saved, state.erased
        self._cached[key] = cached

    def save(self, keys: Iterable[str]) -> Rows:
        """The rows to commit for these chats. If that fails, the cache is ahead of the table and must be dropped."""
        rows: Rows = {}
        states = {key: self.states[key] for key in keys if key in self.states}
        for (key, state), encoded in zip(states.items(), encode_states(states.values()), strict=True):
            cached = self._cached[key]
            has_erased = state.erased is not cached.erased
            cached.saved, cached.erased = deltas.write(rows, key, cached.saved, encoded, whole=has_erased), state.erased
        return rows

    def evict(self, capacity: int, idle_since: float) -> None:
        """Never between `save` and the end of its commit."""
        rows: Rows = {}
        while self._cached and (len(self._cached) > capacity or next(iter(self._cached.values())).used_ts < idle_since):
            key, cached = self._cached.popitem(last=False)
            self.states.pop(key, None)
            if cached.saved:
                rows[deltas.CHAT + key] = deltas.as_whole(cached.saved)
        self._partition.cache(rows)
