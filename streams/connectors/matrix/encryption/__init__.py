"""End-to-end encryption. matrix-nio does all the cryptography; this package makes its calls and stores its keys.

The keys are notes of the log, so they survive a restart, are in backups, and reach every process on Kafka. Olm's
state must have one writer, so the two directions are kept apart:

- `receiver.py` runs only where the bot listens. It alone changes the device's account and advances stored sessions.
- `sender.py` runs wherever a reply is sent. It opens sessions of its own, and stores each once for the receiver.
- `room_keys.py` holds the keys of rooms' messages, which never change, and decrypts with them in any process.
"""

import logging

from reticent.streams.connectors.base import Notes
from reticent.streams.connectors.matrix.api import MatrixApi
from reticent.streams.connectors.matrix.encryption.files import decrypt_file, encrypt_file
from reticent.streams.connectors.matrix.encryption.receiver import Receiver
from reticent.streams.connectors.matrix.encryption.room_keys import RoomKeys
from reticent.streams.connectors.matrix.encryption.sender import Sender
from reticent.streams.connectors.matrix.encryption.store import KeyStore
from reticent.streams.connectors.matrix.session import Account


class Encryption:
    encrypt_file = staticmethod(encrypt_file)
    decrypt_file = staticmethod(decrypt_file)

    def __init__(self, api: MatrixApi, account: Account, notes: Notes) -> None:
        logging.getLogger("nio").setLevel(logging.CRITICAL)  # its warnings quote what it has decrypted
        store = KeyStore(notes, account.user_id)
        self.room_keys = RoomKeys(notes, account.user_id)
        self.sender = Sender(api, account.user_id, store, self.room_keys)
        self.receiver = Receiver(api, account, store, self.room_keys, self.sender)
