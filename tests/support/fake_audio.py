"""An OpenAI-compatible audio server on a loopback socket. The "audio" that it is sent is its own transcript."""

from aiohttp import web

from tests.support.fake_server import FakeServer


class FakeAudio(FakeServer):
    def __init__(self):
        super().__init__()
        self.requests = []

    def routes(self):
        return [web.post("/v1/audio/transcriptions", self._transcribe)]

    async def _transcribe(self, request):
        form = await request.post()
        self.requests.append((form["model"], form["file"].filename, request.headers["Authorization"]))
        audio = form["file"].file.read()
        return web.json_response({"text": audio.decode(errors="replace")}, status=400 if audio == b"noise" else 200)
