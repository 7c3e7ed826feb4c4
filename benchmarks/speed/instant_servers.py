"""A model server and a Telegram server in one process, as cheap as they can be so that neither limits a client.

They read HTTP by hand and give fixed answers. The process prints its port.
"""

import asyncio
import json
import re
import sys
from collections import Counter
from itertools import count

BOT_ID = 7
REPLY = (
    "Start with the service's log, since it usually names the cause. If the **port** is taken, stop the other process "
    "or change it, and then run `systemctl restart` again."
)
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_COMPLETION = {
    "choices": [{"message": {"role": "assistant", "content": REPLY}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 700, "completion_tokens": 40},
}
_ANSWERS = {
    b"completions": json.dumps(_COMPLETION).encode(),
    b"getMe": b'{"ok":true,"result":{"id":%d,"is_bot":true,"first_name":"Johnny","username":"johnny_bot"}}' % BOT_ID,
    b"sendChatAction": b'{"ok":true,"result":true}',
}


class Servers:
    def __init__(self):
        self.calls, self.requests, self.ids = Counter(), [], count(1_000_000)
        self.model_seconds, self.awaited, self.report = 0.0, 0, None

    def serve(self, name, body, respond):
        self.calls[name.decode()] += 1
        if name == b"start":  # it is answered once so many messages have been sent
            self.awaited, self.model_seconds = json.loads(body)
            self.calls, self.requests, self.report = Counter(), [], respond
        elif name == b"requests":
            respond(b"[%s]" % b",".join(self.requests))
        elif name == b"sendMessage":
            respond(b'{"ok":true,"result":{"message_id":%d}}' % next(self.ids))
            if self.calls["sendMessage"] == self.awaited:
                self.report(json.dumps(self.calls).encode())
        elif name == b"completions":
            self.requests.append(body)
            asyncio.get_running_loop().call_later(self.model_seconds, respond, _ANSWERS[name])
        else:
            respond(_ANSWERS.get(name, b"{}"))


class Connection(asyncio.Protocol):
    def __init__(self, servers):
        self.servers, self.unread = servers, b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.unread += data
        head, is_whole, body = self.unread.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if is_whole and len(body) >= (int(length[1]) if length else 0):
            self.unread = b""
            self.servers.serve(head.split(b" ", 2)[1].rpartition(b"/")[2], body, self.respond)

    def respond(self, body):
        head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(body)
        self.transport.write(head + body)


async def main():
    servers = Servers()
    server = await asyncio.get_running_loop().create_server(lambda: Connection(servers), "127.0.0.1", backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)  # until the parent has gone


if __name__ == "__main__":
    asyncio.run(main())
