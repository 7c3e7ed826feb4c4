"""The questions about the chat platform."""

import asyncio
import os
from collections.abc import Callable

from reticent.cli.init.matrix_login import find_homeserver, log_in
from reticent.cli.init.questions import Answers, address, choice, say, secret, text, until_accepted
from reticent.schemas.deployment import Deployment, Telegram
from reticent.schemas.errors import ReticentError
from reticent.schemas.fields import Overrides
from reticent.streams.connectors.diagnosis import try_out
from reticent.streams.connectors.registry import build_connector
from reticent.streams.drivers.memory import MemoryLog

_NONE = "None yet"


def ask_platform(answers: Answers) -> None:
    platforms = {"Telegram": _telegram, "Matrix": _matrix, "Discord": _discord}
    print("Where will the bot chat?")
    if (chosen := choice("Platform", [*platforms, _NONE])) == _NONE:
        answers.settings["bot.names"] = [until_accepted(_name)]
    else:
        platforms[chosen](answers)


def _name() -> str:
    if not 0 < len(name := text("The bot's name", "Johnny")) <= 64:
        raise ReticentError("a name has 1 to 64 characters")
    return name


def _telegram(answers: Answers) -> None:
    say("Make a bot with @BotFather, and turn its privacy mode off there with /setprivacy.")

    def ask_server() -> None:
        url = address("Bot API server (press Enter unless you run your own)", answers.deployment.telegram.api_url)
        answers.settings["telegram.api_url"] = url

    bot = _sign_in(answers, "RETICENT_TELEGRAM_TOKEN", lambda: secret("The bot's token"), ask_server)
    if answers.settings["telegram.api_url"] == Telegram().api_url:
        del answers.settings["telegram.api_url"]
    answers.invitation = f"Add @{bot['bot.username']} to your group"


def _matrix(answers: Answers) -> None:
    say("The bot needs a Matrix account of its own. Its password is used once, and is not stored.")
    url = until_accepted(lambda: asyncio.run(find_homeserver(address("Homeserver, such as matrix.org"))))
    answers.settings["matrix.homeserver"] = url

    def ask_token() -> str:
        user = text("The bot's user name (press Enter to give an access token instead)", "")
        return asyncio.run(log_in(url, user, secret("Its password"))) if user else secret("Its access token")

    answers.invitation = f"Invite {_sign_in(answers, 'RETICENT_MATRIX_TOKEN', ask_token)['bot.id']} to your room"


def _discord(answers: Answers) -> None:
    say("Create an application with a bot in Discord's developer portal, and turn on its Message Content intent.")
    _sign_in(answers, "RETICENT_DISCORD_TOKEN", lambda: secret("The bot's token"))
    answers.invitation = "Invite it to your server with a link from the portal's OAuth2 page"


def _sign_in(
    answers: Answers, variable: str, ask_token: Callable[[], str], ask_server: Callable[[], None] = lambda: None
) -> Overrides:
    """Who the bot is there. A token that is set already is tried first."""
    is_set = bool(os.environ.get(variable, "").strip())

    def attempt() -> Overrides:
        nonlocal is_set
        ask_server()
        if is_set:
            say(f"Using {variable}, which is set already.")
            is_set = False
        else:
            answers.keep_secret(variable, ask_token().strip())
        return asyncio.run(_identity(variable, answers.deployment))

    bot = until_accepted(attempt)
    say(f"Signed in. The bot answers to {' and '.join([*bot['bot.names'], '@' + bot['bot.username']])}.")
    return bot


async def _identity(variable: str, deployment: Deployment) -> Overrides:
    if not os.environ.get(variable, "").strip():
        raise ReticentError("the token is empty")
    name = variable.split("_")[1].lower()
    identity, findings = await try_out(name, build_connector(name, deployment, MemoryLog(), read_only=True))
    for finding in findings:
        say(f"Note: {finding.text}")
    return identity
