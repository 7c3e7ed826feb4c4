import json
from random import Random

import numpy as np
import pytest

from reticent.schemas.errors import ReticentError
from reticent.streams.readers import labelled
from reticent.streams.readers.labelled import Labelled
from reticent.streams.settings.models import load_models
from tests.support.deployed import Deployed
from tests.support.lab import JOHNNY, said
from training.exchanges import read_situations

PEOPLE = ["amico", "capo", "ragazzi", "caro", "zio", "bello", "fratello", "mitico", "gente", "tesoro"]
THANKS = [f"{words} {who}" for words in ("grazie", "ti ringrazio", "va bene", "tutto chiaro") for who in PEOPLE]
TASKS = [f"{words} {who}" for words in ("perché no", "non funziona", "aiutami", "spiegalo") for who in PEOPLE]
ITALIAN = "text,low_value\n" + "".join(f"{text},{int(text in THANKS)}\n" for text in THANKS + TASKS)


@pytest.fixture
def bot(tmp_path):
    (tmp_path / "examples.csv").write_text(ITALIAN)
    return Deployed(tmp_path, settings={"models.path": "weights"})


def write_log(path, events):
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


def test_examples_teach_a_new_language_and_replay_uses_it(bot):
    log = write_log(bot.folder / "log.jsonl", [JOHNNY, said(1, 0, "Ada", "Johnny, grazie zio")])
    assert bot.command("replay", log, "--json", config=False).records[0]["action"] == "answer"

    printed = bot.command("train", "--examples", bot.folder / "examples.csv").stdout
    name, examples, held_out, error_before, _, error_after, *_ = printed.splitlines()[1].split()
    assert (name, examples, held_out) == ("low_value", "80", "16")
    assert float(error_after) < 0.15 < float(error_before)
    assert bot.command("replay", log, "--json").records[0]["action"] == "reaction"


def test_adapting_keeps_what_the_examples_do_not_speak_of(bot):
    bot.command("train", "--examples", bot.folder / "examples.csv")
    texts = ["спс", "thanks", "ok but it fails", "i want to die", "怎么退出vim"]
    shipped, adapted = (load_models(folder).meaning.read(texts) for folder in ("", str(bot.folder / "weights")))
    assert [meaning.low_value >= 0.8 for meaning in adapted] == [True, True, False, False, False]
    assert [meaning.distress for meaning in adapted] == [meaning.distress for meaning in shipped]


def test_a_handful_of_corrections_hold_and_harm_nothing_else(bot):
    corrections = {"danke dir": 0, "thanks a lot, that works": 0, "ship it": 1, "läuft wie sau": 1, "ça roule": 1}
    rows = "".join(f'"{text}",{label}\n' for text, label in corrections.items())
    (bot.folder / "few.csv").write_text("text,low_value\n" + rows)
    printed = bot.command("train", "--examples", bot.folder / "few.csv").stdout
    assert printed.splitlines()[1].split() == ["low_value", "5", "0", "-", "-"]

    others = [each.text for situation in read_situations()[::4] for each in situation.alternatives]
    shipped, adapted = (
        np.array([meaning.low_value >= 0.8 for meaning in load_models(folder).meaning.read([*corrections, *others])])
        for folder in ("", str(bot.folder / "weights"))
    )
    assert adapted[:5].tolist() == list(corrections.values()) == (~shipped[:5]).tolist()
    assert (shipped[5:] != adapted[5:]).mean() < 0.005


def test_held_out_figures_do_not_reward_memorising(bot):
    rng = Random(1)
    noise = ["".join(rng.choices("abcdefghijklmnop", k=9)) + f",{rng.randint(0, 1)}\n" for _ in range(400)]
    (bot.folder / "noise.csv").write_text("text,risk\n" + "".join(noise * 2))
    auc_after = bot.command("train", "--examples", bot.folder / "noise.csv").stdout.splitlines()[1].split()[-1]
    assert float(auc_after) < 0.7


def test_reply_links_adapt_addressing(bot):
    rng, events = Random(2), []
    for number in range(1, 300):
        reply = {"reply_to": str(number - 1)} if number > 1 and rng.random() < 0.6 else {}
        events.append(said(number, number * 20, rng.choice(["Ada", "Bo", "Cy", "Di"]), f"point {number}", **reply))
    printed = bot.command("train", write_log(bot.folder / "log.jsonl", events), "--out", bot.folder / "out").stdout
    assert printed.splitlines()[1].startswith("Addressing")
    assert "set `models.path`" in printed
    assert [path.name for path in (bot.folder / "out").iterdir()] == ["addressing.npz"]
    assert load_models(str(bot.folder / "out")).version != load_models().version


def test_too_little_to_learn_from_is_refused_and_nothing_is_written(bot):
    assert "--examples FILE" in bot.command("train", status=2).stderr
    log = write_log(bot.folder / "log.jsonl", [said(1, 0, "Ada", "hello")])
    assert "replies" in bot.command("train", log, "--examples", bot.folder / "examples.csv", status=2).stderr
    assert not (bot.folder / "weights").exists()


def read(folder, content, notes=None):
    (folder / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
    return labelled.read_labelled(folder / "file", ([] if notes is None else notes).append)


@pytest.mark.parametrize(
    "content",
    [
        'text,low_value,tone\n"ok, спс",1,\nno,0,-0.5\n',
        "\ufeffOur examples\r\n\r\nText;Low value;TONE;\r\nok, спс;YES;;\r\n;;;\r\nno;false;-0,5;\r\n",
        "low-value\ttone\ttext\n1\t\tok, спс\n0\t-.5\tno",
        '{"text": "ok, спс", "low_value": true, "tone": null}\n\n{"Text": "no", "low_value": 0, "tone": -0.5}\n',
    ],
)
def test_examples_read_the_same_however_they_are_saved(tmp_path, content):
    expected = [Labelled("ok, спс", {"low_value": 1}), Labelled("no", {"low_value": 0, "tone": -0.5})]
    assert read(tmp_path, content) == expected


def test_decomposed_letters_are_read_as_chats_send_them(tmp_path):
    assert read(tmp_path, "text,low_value\nокеи\u0306,1\n") == [Labelled("окей", {"low_value": 1})]


def test_what_is_left_out_is_reported(tmp_path):
    notes = []
    assert len(read(tmp_path, "text,risk,rsik\na,1,\nb,,1\n", notes)) == 1
    assert [note.rpartition(": ")[2] for note in notes] == ["rsik", "1"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header"),
        ("text,risk\n", "no examples"),
        ("text,risk,risk\n", "`risk` twice"),
        ("text,risk\nfine,0\nbad,7\n", "line 3: `risk` is '7'"),
        ("text,risk\nbad,nan\n", "from 0 to 1"),
        ("risk,text\n1,ok, but no\n", "line 2: more cells"),
        ('text,risk\n"open,1\nnext,0\n', "line 3"),
        ('{"risk": 1}', "line 1 has no `text`"),
        ('[{"text": "a", "risk": 1}]', "one object on each line"),
        ("text,risk\nда,1\n".encode("cp1251"), "UTF-8"),
        pytest.param("text,risk\n" + "a,1\n" * 50_001, "over 50,000", id="too many"),
        pytest.param(" " * (labelled.MAX_BYTES + 1), "over 16 MiB", id="too large"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(ReticentError, match=cause):
        read(tmp_path, content)
