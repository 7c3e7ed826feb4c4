"""A user's module for `faust -A`, whose producer is slow to take each record, as when the brokers are."""

import asyncio

from aiokafka import AIOKafkaProducer

from reticent.faust import app

__all__ = ["app"]

send = AIOKafkaProducer.send


async def send_slowly(*arguments, **options):
    await asyncio.sleep(0.3)
    return await send(*arguments, **options)


AIOKafkaProducer.send = send_slowly
