"""What `doctor` asks of Telegram."""

import socket

from msgspec import Struct

from reticent.schemas.deployment import Telegram
from reticent.streams.connectors.base import Finding
from reticent.streams.connectors.telegram.api import BotApi
from reticent.streams.connectors.telegram.text import User
from reticent.streams.settings.environment import without_secrets

PRIVACY_MODE = (
    "Telegram's privacy mode is on, so the bot does not see ordinary group messages. Make it an admin of "
    "the group, or turn the mode off with /setprivacy at @BotFather and add the bot to the group again."
)
HAS_WEBHOOK = (
    "this Telegram bot has a webhook, so it cannot be polled: "
    "set telegram.webhook_url, or remove the webhook with the Bot API's deleteWebhook"
)


class Me(User):
    can_join_groups: bool = True
    can_read_all_group_messages: bool = False


class _Webhook(Struct):
    url: str = ""
    pending_update_count: int = 0
    last_error_message: str = ""


async def check(api: BotApi, settings: Telegram, me: Me) -> list[Finding]:
    webhook, ours = await api.call("getWebhookInfo", _Webhook), settings.webhook_url
    findings = []
    if not me.can_read_all_group_messages:
        findings.append(Finding("warning", PRIVACY_MODE))
    if not me.can_join_groups:
        findings.append(Finding("warning", "the bot cannot be added to groups: use /setjoingroups at @BotFather"))
    if webhook.url and not ours:
        findings.append(Finding("failed", HAS_WEBHOOK))
    elif webhook.url and webhook.url != ours:
        findings.append(Finding("warning", "the bot has another webhook, which `reticent run` would replace"))
    elif webhook.last_error_message and webhook.pending_update_count:
        cause = without_secrets(webhook.last_error_message)
        findings.append(Finding("warning", f"Telegram cannot deliver to telegram.webhook_url: {cause}"))
    if ours and settings.api_url == Telegram().api_url and not ours.lower().startswith("https://"):
        findings.append(Finding("failed", "Telegram takes only an https:// address as telegram.webhook_url"))
    if ours and not _can_bind(settings.webhook_host, settings.webhook_port):
        advice = "unless this bot holds it, change telegram.webhook_host or webhook_port"
        findings.append(Finding("warning", f"cannot listen on the webhook's port: {advice}"))
    return findings


def _can_bind(host: str, port: int) -> bool:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError:
        return False
    return True
