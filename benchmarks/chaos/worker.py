"""One real `reticent` process, with traps that spring at a chosen step of a commit, and ways to break that commit.

The product has no switch for either: they are patched in here, inside the process, before it starts.
"""

import asyncio
import multiprocessing
import os
import resource
import signal
import sys
import time
import urllib.request
import uuid

from reticent.cli import main
from reticent.streams.drivers.embedded.log import EmbeddedPartition
from reticent.streams.drivers.kafka import partition as kafka_partition
from reticent.streams.drivers.kafka.partition import KafkaPartition
from reticent.streams.drivers.kafka.supervisor import Supervisor
from reticent.streams.stages.delivery.ledger import Ledger
from tests.support.ports import free_port

STEPS = ("begun", "sent", "committed")  # nothing written; all written, not committed; committed, not acted on
EFFECTS = {
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "freeze": lambda: signal.raise_signal(signal.SIGSTOP),
    "fill": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64 * 1024, resource.RLIM_INFINITY)),
}

# Each worker is forked from a process that has only imported the code, which saves seconds a start.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    [__name__, "reticent.streams.service.wiring", "reticent.streams.drivers.kafka.driver"]
)


def rows_before_outputs():
    transact = KafkaPartition._transact

    async def in_two(partition, records):
        await transact(partition, {place: pairs for place, pairs in records.items() if place[0].endswith("-table")})
        await transact(partition, {place: pairs for place, pairs in records.items() if not place[0].endswith("-table")})

    KafkaPartition._transact = in_two


def no_fencing():
    producer = kafka_partition.AIOKafkaProducer
    kafka_partition.AIOKafkaProducer = lambda **options: producer(**options | {"transactional_id": uuid.uuid4().hex})
    kafka_partition.TRANSACTION_SECONDS = 300  # so that a slow takeover does not time the stale commit out


def send_before_ledger():
    async def skip(_ledger, _progress):
        """The action is recorded only with its outcome."""

    Ledger.write = skip


def _set_traps(trap):
    def spring(step, applies=True):
        wanted, _, effect = trap.value.decode().partition(" ")
        if wanted == step and applies:
            trap.value = b""
            EFFECTS[effect]()
            return True
        return False

    async def deciding(partition, records):
        """As "begun", of a commit whose repeat is sure to show. It runs to its end before the worker lets go."""
        if spring("deciding", any(topic == "decisions" for topic, _ in records)):
            async with stale_commit:
                return await transact(partition, records)
        return await transact(partition, records)

    async def releasing(supervisor, *, drain):
        async with stale_commit:
            pass
        await release(supervisor, drain=drain)

    stale_commit, transact, release = asyncio.Lock(), KafkaPartition._transact, Supervisor.release
    KafkaPartition._transact, Supervisor.release = deciding, releasing

    def around(owner, name, before, after):
        method = getattr(owner, name)

        async def trapped(self, written, *rest):
            # On Kafka it waits for a commit that has outputs or a ledger row, where a fault can do harm.
            applies = not isinstance(written, dict) or any(
                key != b"@position" for pairs in written.values() for key, _ in pairs
            )
            spring(before, applies)
            await method(self, written, *rest)
            spring(after, applies)

        setattr(owner, name, trapped)

    around(KafkaPartition, "_send", None, "sent")
    around(KafkaPartition, "_transact", "begun", "committed")
    around(EmbeddedPartition, "commit", "begun", "committed")


def _live(arguments, environment, output, trap, sabotage):
    with output.open("w") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    for name in [name for name in os.environ if name.startswith("RETICENT_")]:
        del os.environ[name]  # a real token must not reach a test
    os.environ.update(environment)
    _set_traps(trap)
    if sabotage:
        sabotage()
    sys.argv = ["reticent", *map(str, arguments)]
    main()


class Worker:
    def __init__(self, world, role, sabotage=None):
        self.role, self._port = role, free_port()
        name = f"{role}-{len(list(world.folder.glob('*.log'))):03}"
        self.output = world.folder / f"{name}.log"
        self.output.touch()
        arguments = ["run", "--config", world.write_settings(name, self._port)]
        arguments += ["--role", role] if role != "all" else []
        self._trap = _processes.Array("c", 32, lock=False)
        environment = {"RETICENT_TELEGRAM_TOKEN": world.telegram.token}
        self.process = _processes.Process(
            target=_live, args=(arguments, environment, self.output, self._trap, sabotage)
        )
        self.process.start()

    def ready(self):
        assert self.process.is_alive(), f"a worker ended by itself; see {self.output}"
        try:
            urllib.request.urlopen(f"http://127.0.0.1:{self._port}/readyz", timeout=5).close()
        except OSError:
            return False
        return True

    def joins(self):
        return self.output.read_text().count("gives this worker")

    def trap(self, step, effect, seconds):
        """Whether it sprang in time."""
        self._trap.value = f"{step} {effect}".encode()
        deadline = time.monotonic() + seconds
        while self._trap.value and time.monotonic() < deadline:
            time.sleep(0.01)
        sprang, self._trap.value = not self._trap.value, b""
        return sprang

    def thaw(self):
        os.kill(self.process.pid, signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.join()

    def terminate(self):
        """How long the drain took."""
        started = time.monotonic()
        self.process.terminate()
        self.process.join(10)
        assert self.process.exitcode == 0, f"no clean exit within ten seconds of SIGTERM; see {self.output}"
        assert "Stopped before" not in self.output.read_text(), f"it did not drain; see {self.output}"
        return time.monotonic() - started
