"""A channel on a real ngircd on loopback, with Ada and Bo in it."""

import shutil
import socket
import subprocess
import time

from irctokens import tokenise

from reticent.connectors.testing import GroupChat, Post

PASSWORD = "let-me-in"
CONFIGURATION = """\
[Global]
Name = irc.test
Info = Tests
Listen = 127.0.0.1
Ports = {port}
Password = {password}
MotdPhrase = Hello
[Limits]
MaxPenaltyTime = 0
MaxConnectionsIP = 0
[Options]
DNS = no
Ident = no
PAM = no
"""


class Member:
    def __init__(self, port, nick, channel):
        self.socket, self.heard = socket.create_connection(("127.0.0.1", port), timeout=60), []
        self._lines = self.socket.makefile(encoding="utf-8")
        self.socket.sendall(f"PASS {PASSWORD}\r\nNICK {nick}\r\nUSER member 0 * :A member\r\n".encode())
        self._read_until("001")
        self.send(f"JOIN {channel}")

    def send(self, *lines):
        """It returns once the server has handled them, and all that it had for this member is in `heard`."""
        self.socket.sendall("".join(f"{line}\r\n" for line in (*lines, "PING :done")).encode())
        self._read_until("PONG")

    def _read_until(self, command):
        while (line := tokenise(self._lines.readline().rstrip("\n"))).command != command:
            self.heard.append(line)


class IrcGroup(GroupChat):
    name, chat = "irc", "#builders"
    users = {"ada": "ada", "bo": "bo", "bot": "johnny"}

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self._configuration = folder / "ngircd.conf"
        self._configuration.write_text(CONFIGURATION.format(port=self._port, password=PASSWORD))
        table = {"host": "127.0.0.1", "port": self._port, "tls": False, "channels": [self.chat]}
        self.settings, self.secrets = {"connectors": {"irc": table}}, {"RETICENT_IRC_PASSWORD": PASSWORD}
        self.start_server()

    def start_server(self):
        command = [shutil.which("ngircd") or "/usr/sbin/ngircd", "--nodaemon", "--config", self._configuration]
        self._server = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        while True:
            assert self._server.poll() is None, "ngircd has ended"
            try:  # whoever joins first is the channel's operator
                self.members = {nick.lower(): Member(self._port, nick, self.chat) for nick in ("Ada", "Bo")}
                return
            except ConnectionRefusedError:
                time.sleep(0.02)

    def stop_server(self):
        self._server.kill()
        self._server.wait()
        for member in self.members.values():
            member.socket.close()

    def say(self, text, user="ada", *, mention=False):
        self.members[user].send(f"PRIVMSG {self.chat} :{'Johnny: ' if mention else ''}{text}")
        return ""

    def lines(self):
        """What Ada has got from the bot."""
        (ada := self.members["ada"]).send()
        return [
            line.params[1] for line in ada.heard if line.command == "PRIVMSG" and line.hostmask.nickname == "Johnny"
        ]

    def posts(self):
        return [Post(line.removeprefix("Ada: ")) for line in self.lines()]

    def is_bot_here(self):
        (ada := self.members["ada"]).send(f"NAMES {self.chat}")
        return "Johnny" in [line for line in ada.heard if line.command == "353"][-1].params[-1].split()

    def ban(self):
        self.members["ada"].send(f"MODE {self.chat} +b Johnny!*@*")
