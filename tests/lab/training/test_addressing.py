import json
from random import Random

import numpy as np
import pytest

from reticent.lab.training.addressing.adapt import adapt, find_links
from reticent.lab.training.addressing.network import quantised, unquantised
from reticent.lab.training.addressing.seat import cases
from reticent.processors.routing import AddressingModel
from reticent.schemas.errors import ReticentError
from reticent.schemas.events import Author, Message
from reticent.streams.readers.labelled import read_addressed
from reticent.streams.settings.models import load_models
from tests.support.chat import START, Chat
from tests.support.chatter import write_lines
from tests.support.deployed import Deployed
from tests.support.lab import JOHNNY, follow_up, said

MODEL = load_models().addressing
PEOPLE = [Author(name.lower(), name) for name in ("Ada", "Bo", "Cy", "Dee", "Johnny")]
TEXTS = ["why is that?", "ok, thanks", "Ada: try a reboot", "Bo, no", "Johnny, help", "it fails", "да, а потом?", "lol"]


def chatter(count, answers=None):
    """Random talk. If `answers` is given, most messages reply to the one that is so many lines back."""
    random, messages = Random(0), []
    for number in range(count):
        linked = answers and number >= answers and random.random() < 0.7
        fields = {"author": random.choice(PEOPLE), "text": random.choice(TEXTS)}
        parent = str(number - answers) if linked else None
        messages.append(Message(chat="c", id=str(number), ts=START + 20 * number, reply_to=parent, **fields))
    return messages


def test_weights_survive_the_way_to_real_numbers_and_back():
    again = AddressingModel(MODEL.arrays | quantised(unquantised(MODEL.arrays)), MODEL.kinds)
    for inputs in MODEL.arrays["anchors"][:300]:
        assert again.judge(inputs) == pytest.approx(MODEL.judge(inputs), abs=0.002)


def test_training_sees_what_the_fold_sees(monkeypatch):
    messages = chatter(300)
    found = [case.evidence() for case, _ in cases(PEOPLE[-1], messages, {each.id: {} for each in messages}, MODEL)]
    in_training, in_the_fold = [each for each in found if isinstance(each, dict)], []
    monkeypatch.setattr(MODEL, "probability", lambda features: in_the_fold.append(features) or 0.0)
    chat = Chat({"bot.id": "johnny"}, speech="shadow")
    for message in messages:
        chat.fold(message)
    assert len(in_training) > 30
    assert in_the_fold == in_training


def test_adapting_learns_a_groups_own_habit():
    links = find_links(MODEL, chatter(600, answers=2))
    assert links.learned == pytest.approx(4 * links.held_out, rel=0.05)
    assert links.score(adapt(MODEL, links)).f1 > links.score(MODEL).f1 + 0.05


def test_a_log_without_replies_cannot_be_learned_from():
    with pytest.raises(ReticentError, match="has 0 replies"):
        find_links(MODEL, chatter(200))


def test_an_owners_labels_take_effect_and_the_rest_stays(tmp_path):
    bot = Deployed(tmp_path, settings={"models.path": "weights"})
    after = {"2": "the weather is great today", "4": "and on Windows?", "6": "can you show an example?"}
    events = [JOHNNY]
    for number, text in after.items():
        start = 3600 * int(number)
        events += [
            said(int(number) - 1, start, "Ada", "Johnny, how do I zip it?"),
            said(number, start + 30, "Ada", text),
        ]
    log = write_lines(tmp_path / "log.jsonl", events)
    (tmp_path / "labels.csv").write_text("message,addressed\n2,yes\n4,no\n1,no\n99,yes\n")

    def addressed(**options):
        decisions = bot.command("replay", log, "--json", **options).records
        return [each["addressed"] for each in decisions if each["message"] in after]

    assert addressed(config=False) == [False, True, True]
    done = bot.command("train", log, "--labels", tmp_path / "labels.csv")
    assert "0 -> 2 of 2" in done.stdout
    assert [line.rpartition(": ")[2] for line in done.stderr.splitlines() if "skipped" in line] == ["99", "1"]
    assert addressed() == [True, False, True]
    adapted, anchors = load_models(str(tmp_path / "weights")).addressing, MODEL.arrays["anchors"]
    assert np.mean([abs(adapted.judge(row) - MODEL.judge(row)) for row in anchors]) < 0.01


@pytest.mark.parametrize(
    "content",
    [
        "chat,message,addressed\nc1,7,yes\n,8,0\n",
        "\ufeffCorrections\r\n\r\nAddressed;Message;Chat\r\nTRUE;#7;c1\r\nNo;8;\r\n",
        json.dumps({"chat": "c1", "message": 7, "addressed": True}) + '\n\n{"message": "8", "addressed": false}',
    ],
)
def test_labels_read_the_same_however_they_are_saved(tmp_path, content):
    (tmp_path / "labels").write_bytes(content.encode())
    assert read_addressed(tmp_path / "labels") == {("c1", "7"): True, ("", "8"): False}


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "no header"), ("message,addressed\n", "from 1 to"), ("message,addressed\n7,maybe\n", "line 2 needs")],
)
def test_bad_labels_are_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "labels").write_text(content)
    with pytest.raises(ReticentError, match=cause):
        read_addressed(tmp_path / "labels")


def test_examples_may_say_whether_a_text_is_addressed(tmp_path):
    bot = Deployed(tmp_path, settings={"models.path": "weights"})
    texts = {2: "the weather is great today", 4: "and on Windows?", 6: "can you show an example?"}
    log = write_lines(tmp_path / "log.jsonl", [JOHNNY, *(said for pair in texts.items() for said in follow_up(*pair))])
    (tmp_path / "texts.csv").write_text(f"text,addressed,low_value\n{texts[2]},yes,\n{texts[4]},no,\nça roule,,yes\n")
    bot.command("train", "--examples", tmp_path / "texts.csv")
    assert [each["addressed"] for each in bot.command("replay", log, "--json").records[1::2]] == [True, False, True]
    assert (tmp_path / "weights/meaning.npz").exists()

    (tmp_path / "ids.csv").write_text("message,addressed\n2,yes\n")
    assert "needs the log" in bot.command("train", "--examples", tmp_path / "ids.csv", status=2).stderr
    assert "0 -> 1 of 1" in bot.command("train", log, "--examples", tmp_path / "ids.csv").stdout
