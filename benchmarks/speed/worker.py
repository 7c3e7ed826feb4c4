"""Runs workers in processes of their own, each of which notes what it has used at every batch."""

import asyncio
import logging
import multiprocessing
import re
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from reticent.streams.drivers.factory import open_driver
from reticent.streams.service.garbage_collection import collect_seldom
from reticent.streams.settings.models import load_models
from reticent.streams.stages.fold.stage import FoldStage
from reticent.streams.tasks import stop

TIMEOUT_SECONDS = 900
processes = multiprocessing.get_context("spawn")


class Reading(NamedTuple):
    events: int  # that this worker has folded so far
    cpu: float
    wall: float


class Usage(NamedTuple):
    readings: list[Reading]  # the first is from before any event
    start_seconds: float  # to join the group and recover
    start_bytes: int  # the peak of its resident memory until then
    peak_bytes: int

    def between(self, first=0, last=float("inf")):
        """What the batches from so many events up to so many took."""
        start, *_, end = (reading for reading in self.readings if first <= reading.events <= last)
        return Reading(*(after - before for before, after in zip(start, end, strict=True)))

    def cpu_per_event(self, first=0, last=float("inf")):
        events, cpu, _ = self.between(first, last)
        return cpu / events


class Tally:
    """Shared by the workers of a run, which ends when they have folded so many events."""

    def __init__(self, events):
        self._events, self._committed = events, processes.Value("q", 0)
        self.recovered, self.go, self.usages = processes.Semaphore(0), processes.Event(), processes.Queue()
        self._launched, self._start, self._last = time.monotonic(), None, None
        self._folded, self._readings = 0, []

    def launch(self):
        self._launched = time.monotonic()

    def note_recovery(self):
        if not self._start:
            self._start = time.monotonic() - self._launched, _peak_bytes()
            self.recovered.release()

    @contextmanager
    def batch(self, events):
        """Around a fold and its commit. The reading comes first, since other batches are folded during the commit."""
        self._readings.append(self._reading())
        self._folded += events
        yield
        self._last = self._reading()
        self._count(events)

    def begin(self):
        """For a framework whose commits cannot be seen: it is timed as a whole, from here until `finish`."""
        if not self._readings:
            self.note_recovery()
            self._readings.append(self._reading())

    def add(self, events):
        self._folded += events
        self._count(events)

    def _count(self, events):
        with self._committed.get_lock():
            self._committed.value += events

    @property
    def done(self):
        return self._committed.value >= self._events

    def finish(self):
        self.usages.put(Usage([*self._readings, self._last or self._reading()], *self._start, _peak_bytes()))

    def _reading(self):
        return Reading(self._folded, time.process_time(), time.monotonic())


def reticent(deployment, tally):
    """The fold role of `reticent run`. It takes no event before the run starts."""
    models, started = load_models(), asyncio.Event()

    class Counted(FoldStage):
        async def take(self, batch):
            await started.wait()
            with tally.batch(len(batch)):
                await super().take(batch)

    async def run():
        driver = await open_driver(deployment)
        tally.launch()
        running = asyncio.create_task(driver.run({"fold": lambda partition: Counted(partition, models)}))
        while not tally.done:
            if running.done():
                running.result()
            if driver.ready() and not started.is_set():
                tally.note_recovery()
                if tally.go.is_set():
                    started.set()
            await asyncio.sleep(0.1 if started.is_set() else 0.01)
        tally.finish()
        await stop(running)
        await driver.log.close()

    asyncio.run(run())


@contextmanager
def running(work, deployment, events, workers=1, settle_seconds=0):
    """The block begins when the workers start to fold. After it, the list that it gave holds their usages."""
    partitions = deployment.kafka.partitions if deployment.kafka.brokers else 1
    tally, usages = Tally(events + partitions), []  # each partition has the configuration too
    started = [processes.Process(target=_enter, args=(work, deployment, tally)) for _ in range(workers)]
    try:
        for process in started:
            process.start()
        for _ in started:
            _wait(lambda: tally.recovered.acquire(timeout=1), started)
        time.sleep(settle_seconds)
        tally.go.set()
        yield usages
        for _ in started:
            _wait(lambda: time.sleep(0.2) or not tally.usages.empty(), started)
            usages.append(tally.usages.get())
        for process in started:
            process.join(30)
    finally:
        for process in started:
            process.kill()


def fold_backlog(deployment, events, work=reticent):
    with running(work, deployment, events) as usages:
        pass
    return usages[0]


def _wait(condition, started):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        if any(process.exitcode for process in started) or time.monotonic() > deadline:
            raise SystemExit("a worker did not finish")


def _enter(work, deployment, tally):
    logging.disable(logging.WARNING)
    collect_seldom()  # as `reticent run` does
    work(deployment, tally)


def _peak_bytes():
    """Unlike `getrusage`, it leaves out the process that started this one."""
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
