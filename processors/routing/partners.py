"""The people that the bot is in an exchange with."""

from zlib import crc32

from reticent.schemas.talk import MAX_PARTNERS, Partner, Talk

STRANGER = Partner()
_MAX_COUNT = 99


def partner_key(person: str, thread: str | None) -> int:
    """Threads are separate conversations, so one person in two of them is two partners."""
    return crc32(f"{thread}\t{person}".encode() if thread else person.encode())


def find(talk: Talk, key: int) -> Partner:
    return talk.partners[talk.keys.index(key)] if key in talk.keys else STRANGER


def told(talk: Talk, key: int, now: float) -> Talk:
    old = find(talk, key)
    return _promote(talk, key, Partner(now, min(old.told + 1, _MAX_COUNT), old.called_ts, old.called), now)


def called(talk: Talk, key: int, now: float) -> Talk:
    old = find(talk, key)
    return _promote(talk, key, Partner(old.told_ts, old.told, now, min(old.called + 1, _MAX_COUNT)), talk.spoke_ts)


def _promote(talk: Talk, key: int, partner: Partner, spoke_ts: float) -> Talk:
    keys, partners = talk.keys, talk.partners
    gone = keys.index(key) if key in keys else MAX_PARTNERS - 1
    return Talk(
        (key, *keys[:gone], *keys[gone + 1 :]),
        (partner, *partners[:gone], *partners[gone + 1 :]),
        spoke_ts,
        talk.open_ts,
    )
