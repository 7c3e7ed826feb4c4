"""The list of chats and one chat, on a file."""

from reticent.console import view
from reticent.streams.readers.source import BATCH_EVENTS
from tests.support.chatter import START
from tests.support.lab import TWO_QUESTIONS, said


def event(kind, second, **fields):
    return {"type": kind, "chat": "c", "ts": START + second} | fields


def test_chats_are_searched_sorted_and_paged(on_file):
    console = on_file(
        [
            said(1, 0, "Ada", "Johnny, what is a socket?", chat="a", chat_title="Straße"),
            said(1, 1, "Ada", "hello", chat="b", chat_title="Garden"),
            said(2, 2, "Bo", "hello", chat="b"),
            said(1, 3, "Cy", "hello", chat="d", source="x:1"),
        ]
    )

    def listed(**query):
        return [chat["chat"] for chat in console.get("chats", **query)["chats"]]

    assert (listed(), listed(order="asc"), listed(offset=1, limit=1)) == (["d", "b", "a"], ["a", "b", "d"], ["b"])
    assert (listed(sort="messages"), listed(search="STRASSE"), listed(search="x:1")) == (["b", "d", "a"], ["a"], ["d"])
    assert console.get("chats", limit=1)["total"] == 3


def test_a_message_that_waited_has_both_decisions_with_their_rules(on_file):
    console = on_file(TWO_QUESTIONS)
    row = console.messages("c")[-1]
    assert (row["decision"]["reason"], row["then"]["action"]) == ("cooldown", "answer")
    assert {"holds": True, "value": 4, "setting": "cooldown.seconds"}.items() <= row["checks"][-1].items()
    assert row["then_checks"]
    assert "zombie" in console.get("answer", key="c", id="3")["prompt"]["user"]
    assert {"messages": 3, "answers": 2, "waiting": 0}.items() <= console.get("chats")["chats"][0].items()


def test_edits_long_texts_and_a_changed_ceiling_are_marked(on_file):
    events = [
        said(1, 0, "Ada", "what is a socket?"),
        event("edit", 1, id="1", text="Johnny, what is a socket?"),
        event("settings", 2, set={"share.max": 0.2}),
        said(2, 3, "Bo", "a" * 5000),
    ]
    console = on_file(events)
    first, long = console.messages("c")
    assert (first["text"], first["edited"], first["ceiling"]) == ("Johnny, what is a socket?", True, 0.5)
    assert "socket" in console.get("answer", key="c", id="1")["prompt"]["user"]
    assert (len(long["text"]), long["cut"], long["ceiling"]) == (4096, True, 0.2)


def test_a_long_chat_is_paged_backwards_as_far_as_its_limit(on_file, monkeypatch):
    monkeypatch.setattr(view, "SHOWN_EVENTS", 50)
    console = on_file([said(n, n, "Ada", "hello") for n in range(2100)])
    latest = console.get("chat", key="c", limit=60)
    earlier = console.get("chat", key="c", limit=60, before=latest["messages"][0]["n"])
    assert (latest["earlier"], earlier["earlier"]) == (True, False)
    assert [row["id"] for row in earlier["messages"] + latest["messages"]] == [str(n) for n in range(2000, 2100)]
    assert console.get("chat", key="c", after="0a0a0a0a.5")["reset"]


def test_what_a_file_deletes_or_forgets_is_shown_nowhere(on_file):
    events = [
        said(1, 0, "Ada", "Johnny, is the payroll late?"),
        said(2, 20, "Bo", "Johnny, my password is swordfish"),
        said(3, 40, "Cy", "Johnny, what do they mean?", reply_to="2", reply_to_text="my password is swordfish"),
        event("delete", 50, id="2"),
        said(4, 60, "Ada", "/forget"),
        said(5, 80, "Ada", "Johnny, where is the boathouse?"),
    ]
    before, after = on_file(events[:3]).everything("c"), on_file(events).everything("c")
    words = ("payroll", "swordfish", "what do they mean", "boathouse")
    assert [word in before for word in words] == [True, True, True, False]
    assert [word in after for word in words] == [False, False, True, True]


def test_a_private_chat_has_its_persons_name_until_they_are_forgotten(on_file):
    between = [said(n, 1, "Bo", "hello", chat="d") for n in range(BATCH_EVENTS)]
    events = [said(1, 0, "Zelda", "hello", private=True), *between, said(2, 9, "Zelda", "/forget", private=True)]
    assert on_file(events[:1]).get("chats")["chats"][0]["title"] == "Zelda"
    assert "Zelda" not in on_file(events).everything("c")


def test_a_file_has_nothing_to_run_or_change(on_file):
    console = on_file(TWO_QUESTIONS)
    assert "running bot" in console.get("running", 409)["error"]
    console.post("pause", 409, paused=True)
    console.post("settings", 409, set={"cooldown.seconds": 1})
