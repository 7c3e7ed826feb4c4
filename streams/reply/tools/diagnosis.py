"""What `doctor` checks of an MCP server. It calls no tool."""

import os
from tempfile import TemporaryFile

from reticent.schemas.deployment import Mcp
from reticent.streams.llm.diagnosis import Check
from reticent.streams.reply.tools.mcp_server import McpServer

_LOG_BYTES = 300


async def check_server(name: str, settings: Mcp) -> Check:
    server = McpServer(name, settings)
    with TemporaryFile("w+") as log:
        try:
            async with server.connect(log):
                has = server.without_secrets(", ".join(server.offers)) or "none"
        except Exception as error:
            end = os.lseek(log.fileno(), 0, os.SEEK_END)
            said = os.pread(log.fileno(), _LOG_BYTES, max(0, end - _LOG_BYTES)).decode(errors="replace")
            quoted = f'; it said "{server.without_secrets(said)}"' if said.strip() else ""
            setting = f"mcp.{name}.{'url and its headers' if settings.url else 'command and its env'}"
            return "failed", f"{name} does not answer ({server.describe(error)}{quoted}): check {setting}"
    if not settings.tools:
        return "warning", f"{name} answers, but mcp.{name}.tools lists none of its tools: {has}"
    marked = () if isinstance(settings.read_only, bool) else settings.read_only
    if missing := [tool for tool in (*settings.tools, *marked) if tool not in server.offers]:
        return "failed", f"{name} has no tool {', '.join(dict.fromkeys(missing))}; it has: {has}"
    return "ok", f"{name} offers {', '.join(settings.tools)}"
