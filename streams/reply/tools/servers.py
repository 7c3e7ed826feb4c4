"""The MCP servers of the settings, and which of their tools one reply is offered."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING

from reticent.schemas.deployment import Mcp
from reticent.schemas.outputs import Abilities
from reticent.streams.reply.tools import reminders
from reticent.streams.reply.tools.tool import Tool
from reticent.streams.tasks import stop

if TYPE_CHECKING:
    from reticent.streams.reply.tools.mcp_server import McpServer

MAX_DESCRIPTION_CHARS = 2000


class Servers:
    def __init__(self, servers: Sequence["McpServer"] = ()) -> None:
        self._servers = servers
        self._listed = [*reminders.NAMES, *(name for server in servers for name in set(server.settings.tools))]

    def __bool__(self) -> bool:
        return bool(self._servers)

    async def tools(self, abilities: Abilities) -> list[Tool]:
        """Those that the owner has listed, that this writer may use, and that their server has."""
        tools = []
        for server in self._servers:
            if allowed := [name for name in server.settings.tools if _is_allowed(server.name, name, abilities)]:
                with suppress(TimeoutError):
                    await asyncio.wait_for(server.tried.wait(), server.settings.timeout_seconds)
                tools += [self._tool(server, name) for name in allowed if name in server.offers]
        return tools

    def _tool(self, server: "McpServer", name: str) -> Tool:
        """Only the owner's word makes a tool read-only, and never the server's own hint."""
        offered, read_only = server.offers[name], server.settings.read_only
        unique = name if self._listed.count(name) == 1 else f"{server.name}_{name}"
        return Tool(
            name=re.sub(r"[^A-Za-z0-9_-]", "_", unique)[:64],  # all that OpenAI allows
            description=(offered.description or "")[:MAX_DESCRIPTION_CHARS],
            parameters={"type": "object", "properties": {}} | offered.input_schema,
            run=partial(server.call, name),
            has_effect=not (read_only if isinstance(read_only, bool) else name in read_only),
            is_ready=server.is_ready,
        )


@asynccontextmanager
async def open_servers(settings: Mapping[str, Mcp]) -> AsyncIterator[Servers]:
    """They start in the background, so that a broken one holds nothing up."""
    if not settings:
        yield Servers()
        return
    from reticent.streams.reply.tools.mcp_server import McpServer

    servers = [McpServer(name, one) for name, one in settings.items()]
    running = [asyncio.create_task(server.run()) for server in servers if server.settings.tools]
    try:
        yield Servers(servers)
    finally:
        await stop(*running)


def _is_allowed(server: str, tool: str, abilities: Abilities) -> bool:
    def is_among(patterns: Sequence[str]) -> bool:
        return any(fnmatchcase(name, pattern) for name in (tool, server, f"{server}.{tool}") for pattern in patterns)

    return abilities.is_admin if is_among(abilities.admin_tools) else is_among(abilities.tools)
