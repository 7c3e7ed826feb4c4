"""Keeps one MCP server connected, and calls its tools. A server that dies or hangs is started again."""

import asyncio
import json
import logging
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

from reticent.schemas.deployment import Mcp
from reticent.schemas.errors import BadSettings
from reticent.streams.limits.responses import capping
from reticent.streams.reply.tools.tool import ToolResult
from reticent.streams.settings.environment import expanded, expanded_headers, without_secrets

START_SECONDS = 60  # a launcher such as npx may first download the server
MAX_PAUSE_SECONDS = 30
MAX_BODY_BYTES = 4 * 1024 * 1024
MAX_TOOL_PAGES = 20
# With these errors the server says that it did not run the tool.
_NOT_RUN = (types.INVALID_REQUEST, types.METHOD_NOT_FOUND, types.INVALID_PARAMS)

logger = logging.getLogger(__name__)
logging.getLogger("mcp").setLevel(logging.CRITICAL)  # it logs whole messages, and we report each failure ourselves


class McpServer:
    def __init__(self, name: str, settings: Mcp) -> None:
        if bool(settings.command) == bool(settings.url):
            raise BadSettings(f"mcp.{name} needs either `command` or `url`")
        self.name, self.settings = name, settings
        self._url = expanded(f"mcp.{name}.url", {"": settings.url})[""]
        if self._url and not self._url.lower().startswith(("http://", "https://")):
            raise BadSettings(f"mcp.{name}.url must start with https:// or http://")
        self._env = expanded(f"mcp.{name}.env", settings.env)
        self._headers = expanded_headers(f"mcp.{name}.headers", settings.headers)
        self.offers: dict[str, types.Tool] = {}  # all its tools, as it last listed them
        self.tried = asyncio.Event()  # set once the first start has ended, well or not
        self._client: Client | None = None
        self._changed = asyncio.Condition()
        self._calls = 0

    async def run(self) -> None:
        """Until cancelled. The SDK wants a connection opened and closed by one task, which is this one."""
        pause = 0.0
        while True:
            try:
                with Path(os.devnull).open("w") as discarded:  # its log may quote the chat
                    async with self.connect(discarded) as client, self._changed:
                        self._client, pause = client, 0.0
                        self.tried.set()
                        self._changed.notify_all()
                        # The calls of other chats may end before a server that failed one is stopped.
                        await self._changed.wait_for(lambda: self._client is None and not self._calls)
                logger.warning("The MCP server %s stopped answering, and is started again", self.name)
            except Exception as error:
                logger.warning("The MCP server %s failed: %s", self.name, type(_cause(error)).__name__)
                pause = min(2 * pause or 0.5, MAX_PAUSE_SECONDS)
            self._client = None
            self.tried.set()
            await asyncio.sleep(pause)

    @asynccontextmanager
    async def connect(self, log: TextIO) -> AsyncIterator[Client]:
        """A command gets PATH, HOME and a few such variables, and of ours only those that `env` names."""
        async with AsyncExitStack() as resources:
            if self._url:
                hooks = capping(lambda _: MAX_BODY_BYTES)
                http = httpx2.AsyncClient(headers=self._headers, timeout=None, event_hooks=hooks)
                transport = streamable_http_client(
                    self._url, http_client=await resources.enter_async_context(http), keep_open_on_network_error=True
                )
            else:
                program, *arguments = self.settings.command
                transport = stdio_client(StdioServerParameters(command=program, args=arguments, env=self._env), log)
            client = Client(transport, cache=None, validate_tool_results=False, read_timeout_seconds=START_SECONDS)
            async with asyncio.timeout(START_SECONDS):
                await self._list_tools(await resources.enter_async_context(client))
            yield client

    async def is_ready(self) -> bool:
        """Whether it answers now. One that has died since its last call is first started again."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self.settings.timeout_seconds):
                while True:
                    async with self._changed:
                        await self._changed.wait_for(lambda: self._client is not None)
                    with suppress(Exception):
                        async with self._using() as client:
                            await self._list_tools(client)
                        return True
        return False

    async def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        if self._client is None:
            return ToolResult("unavailable")
        try:
            async with self._using() as client, asyncio.timeout(self.settings.timeout_seconds):
                try:
                    result = await client.call_tool(tool, arguments, self.settings.timeout_seconds + 1)
                except MCPError as error:
                    if error.code not in _NOT_RUN:
                        raise
                    return ToolResult("failed", self.without_secrets(error.message))
        except Exception:
            return ToolResult("unknown")
        return ToolResult("failed" if result.is_error else "done", _text_of(result))

    def without_secrets(self, text: str) -> str:
        return without_secrets(text, self._url, *self._env.values(), *self._headers.values())

    def describe(self, error: Exception) -> str:
        cause = _cause(error)
        return self.without_secrets(str(cause)) or type(cause).__name__

    @asynccontextmanager
    async def _using(self) -> AsyncIterator[Client]:
        """Any failure or cancellation inside gives the connection up, since the server may hang."""
        client, failed = self._client, True
        assert client is not None
        self._calls += 1
        try:
            yield client
            failed = False
        finally:
            self._calls -= 1
            if failed and self._client is client:
                self._client = None
            async with self._changed:
                self._changed.notify_all()

    async def _list_tools(self, client: Client) -> None:
        tools, cursor = [], None
        for _ in range(MAX_TOOL_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools += page.tools
            if not (cursor := page.next_cursor):
                break
        self.offers = {tool.name: tool for tool in tools}


def _text_of(result: types.CallToolResult) -> str:
    parts = []
    for block in result.content:
        content = getattr(block, "resource", block)
        parts.append(getattr(content, "text", None) or f"[{block.type}, not shown] {getattr(content, 'uri', '')}")
    return "\n".join(parts) if parts else json.dumps(result.structured_content, ensure_ascii=False)


def _cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error.__cause__ if isinstance(error, MCPError) and error.__cause__ else error
