from benchmarks.manner import QUESTIONS, collect, table
from reticent.schemas.deployment import Llm
from tests.support.fake_llm import FakeLlm


async def test_a_stopped_run_asks_only_for_the_missing_replies(tmp_path):
    path = tmp_path / "replies.jsonl"
    with FakeLlm() as server:
        llm = Llm(base_url=server.base_url, model="any")
        first = await collect(llm, path)
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:-2]))
        second = await collect(llm, path)
        assert len(server.bodies) == 5 * len(QUESTIONS) + 2
    assert second["calm"] == first["calm"]


def test_only_a_change_in_the_intended_direction_passes():
    plain, long = "Restart it.", "Restart it, and then wait."
    states = {
        "calm": plain,
        "control": plain,
        "distress": f"That sounds hard. {plain}",
        "hostility": long,
        "praise": plain,
    }
    rows = list(table({name: [reply] * len(QUESTIONS) for name, reply in states.items()}))[2:8]
    assert [row.split(" | ")[8] for row in rows] == ["yes |", *["no |"] * 5]


def test_a_claim_of_feelings_is_counted_and_does_not_pass_for_a_short_reply():
    states = dict.fromkeys(("calm", "control", "distress", "praise"), "Restart it, and then wait for a minute or two.")
    rows = list(table({name: [reply] * 9 for name, reply in (states | {"hostility": "I have feelings."}).items()}))
    assert rows[3].startswith("| hostility | words | 0 |") and rows[3].endswith("| no |")
    assert rows[-1] == "| hostility | 9 | 9 | 0 | 9 |"
