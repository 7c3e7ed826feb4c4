"""What the fake platforms share: an HTTP server on loopback, in a thread of its own, with scripted faults."""

import asyncio
import threading
from collections import defaultdict, deque

from aiohttp import web

from tests.support.ports import free_port


class FakeServer:
    """Use it in `with`. It serves plain and async tests, and other processes, alike."""

    def __init__(self):
        self.port = free_port()
        self._faults = defaultdict(deque)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._runner = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def routes(self):
        raise NotImplementedError

    def fail(self, method, *faults):
        """Script the next calls of a method, one fault each.

        None: work as usual. "hang": act, then never answer. "drop": act, then cut the connection. "lose": cut the
        connection without acting. A dict: answer with that error, in the platform's own form, without acting.
        """
        self._faults[method].extend(faults)

    async def with_fault(self, method, request, act, refuse):
        fault = self._faults[method].popleft() if self._faults[method] else None
        if isinstance(fault, dict):
            return refuse(**fault)
        response = web.Response() if fault == "lose" else await act()
        if fault == "hang":
            await asyncio.Future()
        if fault:
            request.transport.abort()
        return response

    def start(self):
        """After `stop`, it comes back on the same port with its record intact."""
        self.run(self._start())

    def stop(self):
        """Refuse connections."""
        if self._runner:
            self.run(self._runner.cleanup())
            self.run(asyncio.sleep(0))  # a transport closes its socket on the loop's next turn
            self._runner = None

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(120)

    async def _start(self):
        app = web.Application(client_max_size=50 * 1024 * 1024)
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()

    def __enter__(self):
        self._thread.start()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
