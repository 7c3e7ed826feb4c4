"""A user's module for `faust -A`, whose slow agent adds each decision that it gets to a file."""

import asyncio
from pathlib import Path

from shown_tables import app

from reticent.faust import decisions

seen = Path("seen.txt").open("a", buffering=1)  # noqa: SIM115 - it lives as long as the process


@app.agent(decisions)
async def note(stream):
    async for decision in stream:
        await asyncio.sleep(0.01)
        print(decision.chat, decision.message, file=seen)
