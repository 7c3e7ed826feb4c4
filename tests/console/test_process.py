"""The console's process: how it starts and ends beside the bot, and by itself."""

import os
import re
import signal
import socket
from pathlib import Path

from tests.support.console import ConsoleClient
from tests.support.deployed import RETICENT, Process
from tests.support.lab import CONVERSATION
from tests.support.ports import free_port
from tests.support.waiting import wait_until


def children(process):
    listed = Path(f"/proc/{process.popen.pid}/task").glob("*/children")
    return [int(id) for path in listed for id in path.read_text().split()]


def has_ended(id):
    stat = Path(f"/proc/{id}/stat")
    return not stat.exists() or ") Z " in stat.read_text()


def test_neither_a_taken_port_nor_a_killed_console_stops_the_bot_and_a_change_outlasts_a_restart(bot, telegram):
    bot.configure({"console.port": (port := free_port())})
    console = ConsoleClient(url := f"http://127.0.0.1:{port}/")
    with socket.create_server(("127.0.0.1", port)) as other, bot.running() as process:
        process.wait_for(f"No console until 127.0.0.1:{port} is free")
        other.close()
        process.wait_for(f"The console is at {url}")
        assert children(process) == []  # until somebody comes
        console.post("settings", set={"cooldown.seconds": 45, "share.max": 0.3})
        os.kill(*children(process), signal.SIGKILL)
        telegram.say("Johnny, what is a socket?")
        telegram.wait_for_sent(1)
        process.wait_for("starts again at the next visit")
        assert console.messages(console.key())[0]["decision"]["action"] == "answer"
        (child,) = children(process)
        process.kill()
        wait_until(lambda: has_ended(child))

    bot.configure({"share.max": 0.6})
    with bot.running() as process:
        assert "differ from the settings file until `reticent settings apply`: cooldown.seconds" in process.output
        shown = bot.command("settings", "show").stdout
    assert {"cooldown.seconds = 45", "share.max = 0.6"} <= set(shown.splitlines())


def test_an_open_address_with_no_token_is_refused_before_anything_starts(bot):
    bot.configure({"console.port": free_port(), "console.host": "0.0.0.0"})
    process = bot.start()
    assert process.popen.wait(120) == 2
    assert "needs a token in RETICENT_CONSOLE_TOKEN" in process.output
    assert not bot.store.exists()
    assert re.search(r"failed +console .*needs a token", bot.command("doctor", status=1).stdout)


def test_a_new_settings_file_turns_the_console_on(bot, tmp_path):
    bot.command("init", tmp_path / "new.toml", config=False)
    assert re.search(r"\[console\]\n##.*\nport = 8470\n", (tmp_path / "new.toml").read_text())


def test_the_command_serves_a_file_on_a_free_port_when_its_own_is_taken(bot, tmp_path):
    with socket.create_server(("127.0.0.1", port := free_port())):
        bot.configure({"console.port": port})
        assert "already in use" in bot.command("console", CONVERSATION, "--port", port, status=2).stderr
        process = Process([RETICENT, "console", CONVERSATION, "--config", bot.config], os.environ, tmp_path / "out")
        try:
            process.wait_for("Ctrl+C")
            console = ConsoleClient(re.search(r"http://\S+", process.output)[0])
            rows = console.messages(console.key())
            assert process.stop() == 0
        finally:
            process.kill()
    shown = [decision for row in rows for decision in (row["decision"], row.get("then")) if decision]
    replayed = bot.command("replay", CONVERSATION, "--json").records
    assert sorted(shown, key=replayed.index) == replayed
