"""The console of a real `reticent run`, on the embedded store and on Kafka. Each test has a chat of its own."""

import json
from functools import partial
from itertools import count
from types import SimpleNamespace

import pytest

from reticent.console.server import serve_live
from reticent.streams.settings.file import load_settings
from tests.support import fake_mcp
from tests.support.console import ConsoleClient, served
from tests.support.deployed import Deployed, fetch
from tests.support.fake_llm import FakeLlm, Step
from tests.support.fake_telegram import BO, FakeTelegram
from tests.support.ports import free_port
from tests.support.waiting import wait_until

SHOP_KEY = "shop-key-0123456789"
CHATS = count(-1001000000100, -1)
whatever_the_store = pytest.mark.parametrize("live", ["embedded"], indirect=True)


@pytest.fixture(scope="module", params=["embedded", "kafka"])
def live(request, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("console"), free_port()
    (folder / "documents").mkdir()
    (folder / "documents" / "faq.md").write_text("# Parking\n\nMembers leave their cars behind the boathouse.\n")
    shop = fake_mcp.settings(folder / "calls") | {"env.KEY": "${SHOP_KEY}"}
    settings = {"console.port": port, "cooldown.seconds": 0, "knowledge.path": "documents", "llm.calls_per_hour": 900}
    settings |= {"llm.prices.fake.call": 0.25} | {f"mcp.shop.{name}": value for name, value in shop.items()}
    if request.param == "kafka":
        kafka = request.getfixturevalue("broker").settings()
        settings |= {"kafka.brokers": kafka.brokers, "kafka.prefix": kafka.prefix, "kafka.partitions": 2}
    with FakeTelegram() as telegram, FakeLlm() as llm:
        bot = Deployed(folder, telegram, llm, settings)
        bot.secrets["SHOP_KEY"] = SHOP_KEY
        metrics = bot.serve_metrics() + "/metrics"
        with bot.running() as process:
            process.wait_for(url := f"http://127.0.0.1:{port}/")
            yield SimpleNamespace(bot=bot, telegram=telegram, llm=llm, metrics=metrics, console=ConsoleClient(url))


@pytest.fixture
def chat(live):
    id = next(CHATS)

    def say(text, **fields):
        return str(live.telegram.say(text, chat=id, **fields)["message_id"])

    def ask(text, **fields):
        """Returns the message's row once its reply has ended."""
        message = say(text, **fields)
        return wait_until(lambda: [row for row in rows() if row["id"] == message and "outcome" in row])[0]

    def key():
        return live.console.key(str(id))

    def rows():
        return live.console.get("chat", key=key())["messages"]

    return SimpleNamespace(id=id, say=say, ask=ask, key=key, rows=rows)


def test_a_chat_is_followed_by_its_changes(live, chat):
    chat.say("good morning")
    live.console.messages(key := chat.key())
    cursor = live.console.get("chat", key=key)["cursor"]
    assert live.console.get("chat", key=key, after=cursor)["messages"] == []
    live.llm.script.append("An endpoint.")
    chat.ask("Johnny, what is a socket?", user=BO)
    page = live.console.get("chat", key=key, after=cursor)
    (row,) = page["messages"]
    assert (row["author"]["name"], row["decision"]["reason"], row["outcome"]["text"]) == ("Bo", "named", "An endpoint.")
    assert ("share.max", 0.5) in [(check["setting"], check["limit"]) for check in row["checks"]]
    assert not page["reset"]
    wait_until(lambda: live.console.get("chats", search=str(chat.id))["chats"][0]["cost"] == 0.25)
    assert row["decision"] in live.bot.decisions()


def test_an_answer_opens_to_what_the_model_really_got(live, chat):
    live.llm.script += [Step(calls=[("environment", {"of": "the shop"})]), "Behind the boathouse."]
    row = chat.ask("Johnny, where can I leave my car?")
    answer = wait_until(lambda: (got := live.console.get("answer", key=chat.key(), id=row["id"]))["sources"] and got)
    system, *turns = live.llm.bodies[-2]["messages"]
    assert answer["prompt"]["exact"]
    assert answer["prompt"]["system"] == system["content"]
    assert answer["prompt"]["user"] == "\n".join(turn["content"] for turn in turns if turn["role"] == "user")
    assert [source["name"] for source in answer["sources"]] == ["faq.md, Parking"]
    (call,) = answer["tools"]
    assert (call["name"], call["status"], json.loads(call["arguments"])) == ("environment", "done", {"of": "the shop"})
    assert "***" in call["result"]
    assert SHOP_KEY not in str(answer)
    assert (answer["outcome"]["status"], answer["outcome"]["cost"]) == ("delivered", 0.5)


@whatever_the_store
def test_a_secret_that_somebody_pastes_is_not_shown(live, chat):
    chat.say(f"is it {live.telegram.token} or {SHOP_KEY}?")
    assert live.console.messages(chat.key())[0]["text"] == "is it *** or ***?"


def test_a_change_is_previewed_then_takes_effect_and_is_rolled_back(live, chat):
    console, change = live.console, {"budget.person_calls": 1}
    chat.ask("Johnny, what is a socket?")
    second = chat.ask("Johnny, and how do I list the open ports?")
    preview = console.post("settings/preview", key=chat.key(), set=change)
    assert [(flip["id"], flip["after"][-1]["reason"]) for flip in preview["flips"]] == [(second["id"], "budget")]
    assert console.setting("budget.person_calls", key=chat.key())["origin"] == "default"

    seen = console.get("settings")["revision"]
    console.post("settings", key=chat.key(), set=change, revision=seen)
    assert "changed since" in console.post("settings", 409, set=change, revision=seen)["error"]
    assert [console.setting("budget.person_calls", key=key)["origin"] for key in (chat.key(), "")] == [
        "chat",
        "default",
    ]
    latest = console.get("settings/history")["revisions"][0]
    assert latest["changes"] == [{"chat": str(chat.id), "key": "budget.person_calls", "before": None, "after": 1}]
    chat.say("Johnny, what is a zombie process?")
    assert console.messages(chat.key(), lambda rows: len(rows) == 3)[-1]["decision"]["reason"] == "budget"

    console.post("settings/rollback")
    assert chat.ask("Johnny, how do I free disk space?")["outcome"]["status"] == "delivered"
    assert all(row["checks"] for row in chat.rows())  # a replay still gives each recorded decision


def test_erased_words_appear_nowhere(live, chat):
    live.llm.script += ["Restart payroll with systemctl.", "Port 25, as for payroll."]
    asked = chat.ask("Johnny, how do I restart the payroll service?")
    chat.ask("Johnny, which port does the mail server use?", user=BO, reply_to=int(asked["id"]))
    broken = {"type": "message", "id": asked["id"], "text": "payroll"}
    update = {"chat": {"id": chat.id}, "from": {"id": 1}, "caption": "payroll"}  # its letter has no key
    live.bot.append((key := chat.key(), broken), ("", update))
    wait_until(lambda: str(live.console.get("running")).count("payroll") == 2)
    cursor = live.console.get("chat", key=key)["cursor"]
    assert live.console.everything(key).count("payroll") > 5
    mark = live.console.get("corrections")["mark"]
    assert [live.console.get("erasures", since=each)["keys"] for each in (mark, "another.0")] == [[], None]

    chat.say("/forget")
    page = wait_until(lambda: (got := live.console.get("chat", key=key, after=cursor))["reset"] and got)
    assert "payroll" not in live.console.everything(key)
    assert live.console.get("erasures", since=mark)["keys"] == [key]
    assert [row["text"] for row in page["messages"][:2]] == ["", "Johnny, which port does the mail server use?"]
    assert page["messages"][0]["decision"] == asked["decision"]
    assert chat.ask("Johnny, what is a zombie process?", user=BO)["checks"]
    with served(partial(serve_live, load_settings(live.bot.config).deployment)) as later:  # it reads from the start
        wait_until(lambda: not later.get("chats")["indexing"])
        assert "payroll" not in later.everything(key)
        assert [row["text"] for row in later.messages(key)] == [row["text"] for row in chat.rows()]


def test_a_pause_holds_the_reply_and_shows_as_lag(live, chat):
    live.console.post("pause", paused=True)
    wait_until(lambda: "\nreticent_paused 1" in fetch(live.metrics))
    chat.say("Johnny, what is a socket?")
    (row,) = live.console.messages(chat.key())
    report = wait_until(lambda: (got := live.console.get("running"))["lag"]["llm"] and got)
    assert (report["paused"], "outcome" in row) == (True, False)
    assert not live.console.get("answer", key=chat.key(), id=row["id"])["prompt"]["exact"]
    live.console.post("pause", paused=False)
    live.console.messages(chat.key(), lambda rows: "outcome" in rows[0])
    report = wait_until(lambda: not any((got := live.console.get("running"))["lag"].values()) and got)
    assert report["budget"]["calls_per_hour"] == 900


def test_a_dead_letter_is_corrected_and_sent_again(live):
    event = {"type": "message", "chat": "letters", "id": "1", "author": {"id": "u"}, "text": "a lost line"}
    live.bot.append(("letters", event))
    (letter,) = wait_until(lambda: [x for x in live.console.get("running")["dead"]["letters"] if "lost" in x["record"]])
    assert "ts" in live.console.post("dead/retry", 400, id=letter["id"])["error"]
    live.console.post("dead/retry", id=letter["id"], record=json.dumps(event | {"ts": 1}))
    assert live.console.messages(live.console.key("letters"))[0]["text"] == "a lost line"
    assert letter not in live.console.get("running")["dead"]["letters"]
    assert letter["id"] not in live.bot.command("dead", "list").stdout.split()
    live.console.post("dead/retry", 404, id=letter["id"])


@whatever_the_store
def test_a_send_in_doubt_is_listed_and_counts_as_a_failure(live, chat):
    live.telegram.fail("sendMessage", "drop")
    row = chat.ask("Johnny, what is a socket?")
    (send,) = wait_until(lambda: live.console.get("running")["unknown"]["sends"])
    assert (send["key"], send["message"], send["title"]) == (chat.key(), row["id"], "The group")
    assert live.console.get("chats", sort="failures")["chats"][0]["key"] == chat.key()


@whatever_the_store
def test_a_trial_uses_the_real_writer_and_leaves_no_trace(live):
    sent, key = len(live.telegram.sent), live.console.post("try", set={"persona.text": "You are a pirate."})["key"]
    live.llm.script += [Step(calls=[("order", {"what": "rum"})]), "Arr, behind the boathouse."]
    id = live.console.post("try/say", key=key, name="Zed", text="Johnny, where can I leave my car?")["id"]
    (row,) = live.console.messages(key, lambda rows: "outcome" in rows[0])
    assert row["outcome"]["text"].startswith("Arr, behind the boathouse.")
    answer = live.console.get("answer", key=key, id=id)
    assert (answer["prompt"]["system"][:17], answer["tools"][0]["status"]) == ("You are a pirate.", "dry_run")
    assert len(live.telegram.sent) == sent
    assert "Zed" not in live.bot.command("export", "events").stdout


def test_a_failing_connector_shows_until_it_works_again(live):
    def problems():
        return [connector["problem"] for connector in live.console.get("running")["connectors"]]

    assert problems() == [""]
    live.telegram.stop()
    wait_until(lambda: "cannot reach Telegram" in problems()[0])
    live.telegram.start()
    wait_until(lambda: problems() == [""])


def test_a_correction_is_learned_with_no_restart_and_rolled_back(live, chat):
    console, remark = live.console, "the weather is great today"
    chat.ask("Johnny, how do I zip it?")
    id = chat.say(remark)
    assert console.messages(chat.key(), lambda rows: len(rows) == 2)[-1]["decision"]["reason"] == "not_addressed"
    assert console.post("corrections", key=chat.key(), id=id, want="answer")["status"] == "learnable"
    assert chat.rows()[-1]["correction"]["want"] == "answer"
    retrained = console.post("training")
    assert (retrained["held_before"], retrained["held"], "weights" in retrained) == (0, 1, False)
    console.post("training/apply", 409, id="another")
    assert console.post("training/apply", id=retrained["id"])["versions"][0]["in_force"]
    assert [each["status"] for each in console.get("corrections")["corrections"]] == ["holds"]

    key = console.post("try")["key"]
    console.post("try/say", key=key, name="Ada", text="Johnny, how do I zip it?")
    console.messages(key, lambda rows: "outcome" in rows[0])
    console.post("try/wait", key=key, seconds=1)
    console.post("try/say", key=key, name="Ada", text=remark)
    assert console.messages(key)[-1]["decision"]["addressed"]

    assert [each["in_force"] for each in console.post("training/rollback")["versions"]] == [False, True]
    assert [each["status"] for each in console.get("corrections")["corrections"]] == ["learnable"]


def test_what_retention_drops_leaves_the_console_too(live, chat):
    chat.say("the fern needs water")
    live.console.messages(key := chat.key())
    live.bot.command("prune", "--yes")
    wait_until(lambda: "fern" not in live.console.http.get("/api/chat", params={"key": key}).text)
    assert chat.ask("Johnny, what is a socket?")["checks"]
