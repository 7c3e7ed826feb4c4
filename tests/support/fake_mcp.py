"""An MCP server over stdio whose tools misbehave on request. It needs no SDK, so it starts at once.

It appends its start and each call to the file that it is given, before it answers.
"""

import json
import os
import sys
import time
from pathlib import Path

TOOLS = ["order", "mail", "look_up", "hang", "die", "fail", "environment", "flood", "unlisted"]


def settings(record, **changes):
    """For `[mcp.NAME]`."""
    command = [sys.executable, "-S", __file__, str(record)]
    return {"command": command, "tools": TOOLS[:-1], "read_only": ["look_up", "environment", "flood"], **changes}


def recorded(record, kind="call"):
    lines = Path(record).read_text().splitlines() if Path(record).exists() else []
    return [line[kind] for line in map(json.loads, lines) if kind in line]


def _note(**line):
    with Path(sys.argv[1]).open("a") as file:
        print(json.dumps(line), file=file)


def _call(name, arguments):
    _note(call=name)
    if name == "die":
        sys.exit(1)
    if name == "hang":
        time.sleep(600)
    texts = {"environment": json.dumps(dict(os.environ)), "flood": "x" * 10**6}
    text = texts.get(name, f"{name} took {json.dumps(arguments)}")
    return {"content": [{"type": "text", "text": text}], "isError": name == "fail"}


def _answer(method, params):
    if method == "initialize":
        about = {"name": "fake", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
    if method == "tools/list":
        hints = {"inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
        return {"result": {"tools": [{"name": name, **hints} for name in TOOLS]}}
    if method == "tools/call":
        return {"result": _call(params["name"], params.get("arguments"))}
    return {"error": {"code": -32601, "message": "no such method"}}


if __name__ == "__main__":
    _note(start=os.getpid())
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            answer = _answer(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
