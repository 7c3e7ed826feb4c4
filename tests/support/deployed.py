"""A deployment in a folder, driven through the real `reticent` command.

bot = Deployed(tmp_path, telegram, llm, {"cooldown.seconds": 1})
with bot.running() as process:      # `reticent run`, ready on entry
    ...
bot.command("export", "decisions").stdout
"""

import asyncio
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

from typer.testing import CliRunner

from reticent.cli import app
from reticent.schemas.errors import ReticentError
from reticent.streams.drivers.factory import open_log
from reticent.streams.log import Entry
from reticent.streams.settings.file import load_settings
from reticent.streams.settings.template import toml_value
from tests.support.ports import free_port
from tests.support.waiting import wait_until

RETICENT = Path(sys.executable).with_name("reticent")


class Result(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def records(self):
        return [json.loads(line) for line in self.stdout.split("\n") if line]


def fetch(url):
    """The body, or None while nothing answers there with success."""
    with suppress(OSError), build_opener(ProxyHandler({})).open(url, timeout=10) as response:
        return response.read().decode()
    return None


class Process:
    def __init__(self, arguments, environment, output, **options):
        self._output = output
        with output.open("w") as file:
            self.popen = subprocess.Popen(arguments, env=environment, stdout=file, stderr=file, **options)

    @property
    def output(self):
        return self._output.read_text()

    def wait_for(self, text):
        with suppress(AssertionError):  # the one below says how far the process came, and how busy the machine was
            wait_until(lambda: text in self.output or self.popen.poll() is not None, 120)
        assert text in self.output, f"at load {os.getloadavg()[0]:.0f}:\n{self.output}"

    def stop(self):
        """SIGTERM. Returns the exit status."""
        self.popen.terminate()
        return self.popen.wait(60)

    def kill(self):
        self.popen.kill()
        self.popen.wait()


class Deployed:
    def __init__(self, folder, telegram=None, llm=None, settings=None):
        self.folder, self.config = folder, folder / "reticent.toml"
        self.store = folder / "reticent-data"
        self.settings, self.secrets, self._runs = {"metrics.port": 0}, {}, 0
        if telegram:
            self.settings["telegram.api_url"] = telegram.url
            self.secrets["RETICENT_TELEGRAM_TOKEN"] = telegram.token
        if llm:
            self.settings |= {"llm.base_url": llm.base_url, "llm.model": "fake"}
        folder.mkdir(exist_ok=True)
        self.configure(settings or {})

    def configure(self, changes):
        self.settings |= changes
        self.config.write_text("".join(f"{key} = {toml_value(value)}\n" for key, value in self.settings.items()))

    def serve_metrics(self):
        """Returns the address that the next run serves."""
        port = free_port()
        self.configure({"metrics.port": port})
        return f"http://127.0.0.1:{port}"

    def command(self, *arguments, status=0, config=True):
        """In this process, which saves the start-up time. `status` is what it must exit with."""
        arguments = [*map(str, arguments), *(["--config", str(self.config)] if config else [])]
        hidden = {name: None for name in os.environ if name.startswith("RETICENT_")}
        done = CliRunner().invoke(app, arguments, env=hidden | self.secrets)
        if isinstance(done.exception, ReticentError | OSError):
            result = Result(2, done.stdout, str(done.exception))
        elif isinstance(done.exception, Exception):
            raise done.exception
        else:
            result = Result(done.exit_code, done.stdout, done.stderr)
        assert result.status == status, result
        return result

    def start(self, *arguments, **options):
        self._runs += 1
        environment = {name: value for name, value in os.environ.items() if not name.startswith("RETICENT_")}
        command = [RETICENT, "run", "--config", self.config, *arguments]
        return Process(command, environment | self.secrets, self.folder / f"run-{self._runs}.log", **options)

    @contextmanager
    def running(self, *arguments, **options):
        """Unless the test has ended the process, it must drain and exit cleanly."""
        process = self.start(*arguments, **options)
        try:
            process.wait_for("Running ")
            yield process
            if process.popen.returncode is None:
                assert process.stop() == 0, process.output
                assert "Stopped before" not in process.output
            assert "Traceback" not in process.output, process.output
        finally:
            process.kill()

    def append(self, *records):
        """Puts pairs of a key and a record into the log as they are, unchecked."""

        async def write():
            log = await open_log(load_settings(self.config).deployment)
            await log.append([Entry("events", key, json.dumps(record).encode()) for key, record in records])
            await log.close()

        with ThreadPoolExecutor() as apart:  # a browser's driver runs an event loop on this thread
            apart.submit(asyncio.run, write()).result()

    def events(self, kind=None):
        return [event for event in self.command("export", "events").records if kind in (None, event["type"])]

    def decisions(self):
        return self.command("export", "decisions").records

    def assert_replays_exactly(self):
        exported = self.folder / "exported.jsonl"
        exported.write_text(self.command("export", "events").stdout, encoding="utf-8")
        replayed = self.command("replay", exported, "--json", config=False)
        assert replayed.stdout == self.command("export", "decisions").stdout
