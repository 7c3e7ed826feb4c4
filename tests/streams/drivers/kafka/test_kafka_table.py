import asyncio

from hypothesis import given, settings
from hypothesis import strategies as st

from reticent.streams.drivers.kafka.table import Table

KEYS = ["a:1", "a:я", "a:😀", "a:\x00", "b:1", "a"]
changes = st.dictionaries(st.sampled_from(KEYS), st.none() | st.binary(max_size=3))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(changes, st.booleans())))
def test_it_reads_as_a_dictionary_whether_rows_are_in_memory_or_not(steps):
    table, expected = Table(), {}
    for rows, spills in steps:
        table.update(rows)
        expected |= rows
        if spills:
            asyncio.run(table.spill())
            assert table.rows_in_memory == 0
        assert [table.get(key) for key in KEYS] == [expected.get(key) for key in KEYS]
        assert dict(table.scan("a:")) == {k: v for k, v in expected.items() if k.startswith("a:") and v is not None}
    table.close()
