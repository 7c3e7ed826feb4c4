"""A client of the console, over real HTTP, as its page uses it."""

import asyncio
import threading
from contextlib import contextmanager, suppress

import httpx

from reticent.console import launcher
from reticent.schemas.deployment import Console
from tests.support.waiting import wait_until


class ConsoleClient:
    def __init__(self, url, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=120)

    def get(self, path, status=200, **query):
        return _checked(self.http.get(f"/api/{path}", params=query), status)

    def post(self, path, status=200, **body):
        return _checked(self.http.post(f"/api/{path}", json=body), status)

    def key(self, search=""):
        """Of the most recently active chat that matches, once there is one."""
        return wait_until(lambda: self.get("chats", search=search)["chats"])[0]["key"]

    def messages(self, key, when=lambda messages: True):
        return wait_until(lambda: when(found := self.get("chat", key=key)["messages"]) and found)

    def setting(self, name, **query):
        return next(each for each in self.get("settings", **query)["settings"] if each["key"] == name)

    def everything(self, key):
        """All that any route shows of the chat, as one text."""
        messages = self.get("chat", key=key)["messages"]
        answers = [self.http.get("/api/answer", params={"key": key, "id": each["id"]}).text for each in messages]
        others = [self.http.get(f"/api/{path}").text for path in ("chats", "running", "corrections", "settings")]
        return str([messages, answers, others, self.post("settings/preview", set={"access.chats": ["none"]})])


@contextmanager
def served(serve):
    """Runs `serve(listener)` on a thread of this process, which saves the start-up time, and gives its client."""
    loop = asyncio.new_event_loop()
    with launcher.listen(Console()) as listener:
        url, task = launcher.address_of(listener), loop.create_task(serve(listener))

        def run():
            with suppress(asyncio.CancelledError):
                loop.run_until_complete(task)

        (thread := threading.Thread(target=run)).start()
        try:
            yield ConsoleClient(url)
        finally:
            loop.call_soon_threadsafe(task.cancel)
            thread.join()
            loop.close()


def _checked(response, status):
    assert response.status_code == status, response.text
    return response.json()
