import asyncio
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from reticent.schemas.deployment import Deployment, Storage
from reticent.streams.drivers.embedded import StoreInUse
from reticent.streams.drivers.embedded.store import StoreError
from reticent.streams.drivers.factory import open_driver, open_log
from reticent.streams.log import Entry
from tests.support.log_contract import LogContract, Probe, events, opened, probed, values


@pytest.fixture
def deployment(tmp_path):
    return Deployment(storage=Storage(str(tmp_path / "store")))


@pytest.fixture
def file(deployment):
    return Path(deployment.storage.path) / "reticent.db"


class TestContract(LogContract):
    pass


async def test_a_second_driver_is_refused_until_the_first_is_closed(deployment):
    async with probed(deployment):
        with pytest.raises(StoreInUse, match="another Reticent is running"):
            await open_driver(deployment)
    async with probed(deployment) as second:
        assert second.driver.ready()


async def test_on_a_full_disk_a_commit_writes_nothing_and_neither_does_the_one_behind_it(deployment):
    async with probed(deployment) as running:
        await running.log.append(events("a", b"1", b"2"))
        partition = (await running.holder("a")).partition
        await running.log.store.run(lambda db: db.execute("PRAGMA max_page_count = 60").fetchall())
        large = partition.commit([Entry("decisions", "a", b"d"), Entry("prompts", "a", bytes(10**6))], {"r": b"1"}, 2)
        results = await asyncio.gather(large, partition.commit([], {"r": b"2"}, 3), return_exceptions=True)
        assert all(isinstance(error, StoreError) and "the disk is full" in str(error) for error in results)
        running.probes["fold", 0].drain = lambda: asyncio.sleep(0)
    async with probed(deployment) as running:
        probe = await running.holder("a")
        assert (values(probe.taken), probe.partition.get("r")) == ([b"1", b"2"], None)
        assert not values(running.log.read("decisions"))


async def test_a_stage_that_fails_stops_the_driver_with_its_error(deployment):
    class Failing(Probe):
        async def take(self, batch):
            raise LookupError("broken")

    driver = await open_driver(deployment)
    await driver.log.append(events("a", b"1"))
    with pytest.raises(LookupError, match="broken"):
        await driver.run({"fold": Failing, "llm": Probe})
    await driver.log.close()


async def test_a_store_of_a_newer_version_is_refused(deployment, file):
    async with opened(deployment):
        pass
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="a newer Reticent"):
        await open_log(deployment)


async def test_a_file_that_is_no_store_is_named_and_left_alone(deployment, file):
    file.parent.mkdir()
    file.write_text("not a database, " * 100)
    with pytest.raises(StoreError, match="is not a Reticent store"):
        await open_log(deployment)
    assert file.read_text() == "not a database, " * 100


async def test_only_its_owner_can_read_the_store(deployment, file):
    async with opened(deployment) as log:
        await log.append(events("a", b"1"))
        assert {stat.S_IMODE(path.stat().st_mode) for path in file.parent.iterdir()} == {0o600}
