"""A user's module for `faust -A`, in a process that is held up after each seek, as on a busy machine."""

import asyncio

from faust.transport.consumer import Consumer, ThreadDelegateConsumer

from reticent.faust import app, decisions, state

seen = set()


def late(seek):
    async def seek_and_wait(*arguments):
        await seek(*arguments)
        await asyncio.sleep(0.3)

    return seek_and_wait


ThreadDelegateConsumer.seek_wait = late(ThreadDelegateConsumer.seek_wait)
Consumer.perform_seek = late(Consumer.perform_seek)


@app.agent(decisions)
async def note(stream):
    async for decision in stream:
        await asyncio.sleep(0.05)  # so that records wait in the agent's queue
        seen.add(decision.chat)


@app.page("/progress/")
async def progress(web, request):
    generation = 0 if app.rebalancing else app.consumer_generation_id
    return web.json({"generation": generation, "seen": sorted(seen), "rows": sorted(state.keys())})


@app.page("/rebalance/")
async def rebalance(web, request):
    """As when another worker joins, without the seconds that it takes to start one."""
    thread = app.consumer._thread
    thread.thread_loop.call_soon_threadsafe(thread._consumer._coordinator.request_rejoin)
    return web.json({})
