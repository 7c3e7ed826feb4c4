"""What it costs a worker of the public Faust app to keep its tables."""

import asyncio

import faust

from benchmarks.speed import load
from benchmarks.speed.arena import PARTITIONS, Arena
from benchmarks.speed.report import figure
from benchmarks.speed.worker import fold_backlog
from reticent.processors.service.receipts import status_update
from reticent.schemas.outputs import Decision
from reticent.streams.faust.app import TablesApp


def one_worker(size, broker):
    """Every message has a status of its own, which is the worst case. The chats' windows are full."""
    engine, decisions, statuses = load.new_engine(dict(load.full_states())), [], []
    messages = size.events // 10
    for number, message in enumerate(load.messages(messages, len(engine.chats), load.FULL_TURNS), 1):
        decisions += [output for output in engine.fold([message]) if type(output) is Decision]
        state = engine.chats[message.key]
        statuses.append(status_update(state, engine.settings_for(state), number))
    with Arena(broker) as arena:
        asyncio.run(arena.log.cluster.create_status_topic())
        arena.fill(decisions, "decisions")
        arena.fill(statuses, "statuses")
        # No configurations are among these records, as they are among events.
        usage = fold_backlog(arena.deployment, len(decisions) + len(statuses) - PARTITIONS, _keep_tables)
    yield figure("The Faust tables, messages a CPU second", f"{messages / usage.between().cpu:,.0f}")


def _keep_tables(deployment, tally):
    class Counting(faust.Sensor):
        def on_message_in(self, *_):
            tally.begin()

        def on_message_out(self, *_):
            tally.add(1)

    async def run():
        app = TablesApp(deployment)
        app.sensors.add(Counting())
        await app.start()
        while not tally.done:
            await asyncio.sleep(0.1)
        await app.producer.flush()
        tally.finish()
        await app.stop()

    asyncio.run(run())
