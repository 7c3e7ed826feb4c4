"""What must hold for any file that is given as a chat log."""

from codecs import BOM_UTF8
from io import BytesIO

from reticent.schemas.codec import decode_event, encode
from reticent.schemas.events import Message
from reticent.schemas.outputs import DeadLetter
from reticent.streams.readers.base import ReadContext
from reticent.streams.readers.formats import UnknownFormat, recognise


def read_checked(data, path):
    """The numbered records, or None for a file that is refused as a whole."""
    records = read(data, path)
    lines = [number for number, _ in records or ()]
    assert lines == sorted(lines)
    assert all(1 <= number <= data.count(b"\n") + 1 for number in lines)
    for _, record in records or ():
        stored = encode(record)
        if isinstance(record, DeadLetter):
            assert record.cause
            continue
        assert encode(decode_event(stored)) == stored, "the log would not take the event back"
        if isinstance(record, Message) and b"verbatim" not in data:
            assert all(0 <= start <= end <= len(record.text) for start, end in record.verbatim)
    if not data.startswith(BOM_UTF8):
        assert repr(read(BOM_UTF8 + data, path)) == repr(records), "a byte-order mark changes the result"
    return records


def read(data, path):
    file = BytesIO(data)
    try:
        reader = recognise(file, path)
    except UnknownFormat:
        return None
    return list(reader(file, path, ReadContext()))
