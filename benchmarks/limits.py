"""What oversized input costs: `python -m benchmarks.limits`. It needs Linux, for the peak memory of a process.

It starts a bot of its own under `ulimit -n 1024`, on a fake Telegram and a fake LLM, and overloads that bot's three
ports. During each overload the bot must still answer a question. It also gives oversized files to the commands.
"""

import gzip
import os
import re
import resource
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import httpx

from reticent.streams.connectors.telegram.inbox import SECRET_HEADER
from tests.support.deployed import RETICENT, Deployed, Process
from tests.support.fake_llm import FakeLlm
from tests.support.fake_telegram import FakeTelegram
from tests.support.ports import free_port
from tests.support.waiting import wait_until

MIB = 2**20
MAX_MEGABYTES = 400
GET = b"GET / HTTP/1.1\r\nHost: localhost\r\n"


def post(body: bytes, *headers: str, held_back: int = 0) -> bytes:
    lines = ["POST /v1/events HTTP/1.1", "Host: localhost", f"Content-Length: {len(body) + held_back}", *headers]
    return "\r\n".join([*lines, "", ""]).encode() + body


def overloads(secret: str) -> dict[str, tuple[int, bytes]]:
    """How many connections to open to each port, and what to send on each."""
    signed, packed = f"{SECRET_HEADER}: {secret}", "Content-Encoding: gzip"
    return {
        "1,050 half-sent requests": (1050, GET),
        "600 unfinished headers of 1 MB": (600, GET + b"".join(b"X%d: %b\r\n" % (n, b"x" * 8000) for n in range(120))),
        "300 unfinished bodies of 4 MiB": (300, post(bytes(4 * MIB - 1), signed, held_back=1)),
        "600 of them, packed": (600, post(gzip.compress(bytes(4 * MIB - 1)), signed, packed, held_back=1)),
        "a body that unpacks to 1 GiB": (1, post(gzip.compress(bytes(MIB)) * 1024, signed, packed)),
        "20 lists of a million members": (20, post(b"[" + b"[]," * 1_300_000 + b"[]]", signed)),
    }


def overload_ports(folder: Path) -> list[float]:
    ports = {key: free_port() for key in ("http.port", "metrics.port", "telegram.webhook_port")}
    with FakeTelegram() as telegram, FakeLlm() as llm:
        bot = Deployed(folder, telegram, llm, ports | {"telegram.webhook_url": "https://example.org/hook"})
        with bot.running(preexec_fn=partial(resource.setrlimit, resource.RLIMIT_NOFILE, (1024, 1024))) as process:
            secret = wait_until(lambda: telegram.webhook)["secret_token"]
            peaks = [report("idle", process)]
            for chat, (name, (count, request)) in enumerate(overloads(secret).items(), 1):
                with ExitStack() as connections:
                    for port in [*ports.values()] * count:
                        connection = connections.enter_context(socket.create_connection(("127.0.0.1", port), 60))
                        with suppress(ConnectionError):  # it was refused
                            connection.sendall(request)
                    update = {"update_id": chat, "message": telegram.message("Johnny, what is TCP?", chat=-chat)}
                    url = f"http://127.0.0.1:{ports['telegram.webhook_port']}/"
                    httpx.post(url, json=update, headers={SECRET_HEADER: secret}, timeout=60).raise_for_status()
                    httpx.get(f"http://127.0.0.1:{ports['metrics.port']}/healthz", timeout=60).raise_for_status()
                    telegram.wait_for_sent(chat)
                peaks.append(report(name, process))
    return peaks


def report(name: str, process: Process) -> float:
    status = Path(f"/proc/{process.popen.pid}/status").read_text()
    megabytes = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024
    print(f"{name:<34} peak so far {megabytes:4.0f} MB, log {len(process.output):>6,} bytes", flush=True)
    return megabytes


def oversize_inputs(folder: Path) -> list[float]:
    with (huge := folder / "huge").open("wb") as file:
        file.truncate(1024 * MIB)
    log, peaks = "examples/conversation.jsonl", []
    commands = {
        "a 1 GiB --config": ["replay", log, "--config", huge],
        "a 1 GiB scenario file": ["check", huge],
        "a 1 GiB line into chat": ["chat"],
        "a 5,000-digit --set": ["replay", log, "--set", "cooldown.seconds=" + "9" * 5000],
    }
    for name, arguments in commands.items():
        with huge.open("rb") as typed:
            process = subprocess.Popen(
                [RETICENT, *arguments], stdin=typed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
            )
        said = process.stderr.read().decode().splitlines()[-1]
        _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) != 2:
            sys.exit(f"{name} was not refused: {said}")
        peaks.append(usage.ru_maxrss / 1024)
        print(f"{name:<34} peak {peaks[-1]:4.0f} MB, {usage.ru_utime + usage.ru_stime:.1f} CPU s: {said}", flush=True)
    return peaks


def main() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))
    with tempfile.TemporaryDirectory() as folder:
        peak = max(*oversize_inputs(Path(folder)), *overload_ports(Path(folder)))
    sys.exit(f"{peak:.0f} MB is over {MAX_MEGABYTES}" if peak > MAX_MEGABYTES else 0)


if __name__ == "__main__":
    main()
