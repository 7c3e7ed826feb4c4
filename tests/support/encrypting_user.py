"""A Matrix user behind a real client: matrix-nio's own, with its own store, on an event loop of its own."""

import asyncio
import threading
from tempfile import TemporaryDirectory

from nio import AsyncClient
from nio.crypto import decrypt_attachment, encrypt_attachment

from tests.support.synapse import MatrixUser

ENCRYPTED = {"initial_state": [{"type": "m.room.encryption", "content": {"algorithm": "m.megolm.v1.aes-sha2"}}]}


class EncryptingUser(MatrixUser):
    """Its client works only while a method runs. `held_keys`, if a list, gets the keys that it would send."""

    def __init__(self, url, name):
        super().__init__(url, name)
        self.held_keys, self._folder, self._loop = None, TemporaryDirectory(), asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._client = client = AsyncClient(url, store_path=self._folder.name)
        client.restore_login(self.id, self.device, self.token)
        send = client.send

        async def send_unless_held(method, path, data=None, *arguments, **options):
            if self.held_keys is not None and "/sendToDevice/" in path:
                self.held_keys.append((path, data))
                data = '{"messages": {}}'
            return await send(method, path, data, *arguments, **options)

        client.send = send_unless_held
        self._run(client.keys_upload())

    def release_keys(self):
        held, self.held_keys = self.held_keys, None
        for number, (_, data) in enumerate(held):
            self.request("PUT", f"client/v3/sendToDevice/m.room.encrypted/late{number}", content=data)

    def send(self, room, content, kind="m.room.message"):
        self.sync()
        return self._run(self._client.room_send(room, kind, content, ignore_unverified_devices=True)).event_id

    def events(self, room, kind, sender):
        """Only what was encrypted, and could be decrypted."""
        self.sync()
        page = self._run(self._client.room_messages(room, limit=1000))
        events = [event.source for event in reversed(page.chunk) if event.decrypted]
        return [event for event in events if event["type"] == kind and event["sender"] == sender.id]

    def upload(self, content):
        ciphertext, keys = encrypt_attachment(content)
        return {"file": keys | super().upload(ciphertext)}

    def download(self, fields):
        file = fields["file"]
        return decrypt_attachment(super().download(file), file["key"]["k"], file["hashes"]["sha256"], file["iv"])

    def use_new_key(self, room):
        self._client.invalidate_outbound_session(room)

    def sync(self):
        self._syncs = getattr(self, "_syncs", 0) + 1
        # Synapse repeats its answer to a request that it has just seen, so each has a filter of its own.
        self._run(self._client.sync(timeout=0, sync_filter={"presence": {"limit": self._syncs}}))
        for is_due, call in [("should_query_keys", "keys_query"), ("should_upload_keys", "keys_upload")]:
            if getattr(self._client, is_due):
                self._run(getattr(self._client, call)())

    def close(self):
        self._run(self._client.close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._folder.cleanup()

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(120)
