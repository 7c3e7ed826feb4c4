"""The first receipt of each posted event. One that is posted again is not decided again, but gets the same answer."""

from collections import OrderedDict

from reticent.schemas.codec import encode
from reticent.schemas.outputs import Receipt
from reticent.streams.log import Partition, Rows, read_row

PREFIX = "receipt:"
KEPT = 20_000  # in one partition


class FirstReceipts:
    def __init__(self, partition: Partition) -> None:
        self._partition = partition
        self._names = OrderedDict.fromkeys(name for name, _ in partition.scan(PREFIX))

    def first(self, receipt: Receipt, rows: Rows) -> bytes:
        """The receipt to write out. What must be stored with it is added to `rows`."""
        name = PREFIX + receipt.id
        first = (rows.get(name) or self._partition.get(name)) if name in self._names else None
        if first and read_row(name, first, Receipt):
            return first
        value = encode(receipt)
        if receipt.decisions and not receipt.error:
            rows[name], self._names[name] = value, None
            if len(self._names) > KEPT:
                rows[self._names.popitem(last=False)[0]] = None
        return value
