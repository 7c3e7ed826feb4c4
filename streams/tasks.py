"""Runs coroutines that stand or fall together."""

import asyncio
from collections.abc import Coroutine, Iterable
from typing import Any, TypeVar

T = TypeVar("T")


async def together(jobs: Iterable[Coroutine[Any, Any, object]]) -> None:
    """Until all are done. The first failure cancels the rest and is raised as itself, not in a group."""
    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(job)
    except ExceptionGroup as failures:
        first: Exception = failures
        while isinstance(first, ExceptionGroup):
            first = first.exceptions[0]
        raise first from first.__cause__


async def results(jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """As `together`, with what each returned."""
    returned: dict[int, T] = {}

    async def keep(place: int, job: Coroutine[Any, Any, T]) -> None:
        returned[place] = await job

    await together(keep(*numbered) for numbered in enumerate(jobs))
    return [returned[place] for place in sorted(returned)]


async def stop(*tasks: asyncio.Future[Any]) -> None:
    """Cancel the tasks and wait for them. It raises what any of them failed with."""
    for task in tasks:
        task.cancel()
    for result in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(result, Exception):
            raise result
