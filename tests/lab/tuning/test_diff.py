from random import Random

import pytest

from reticent.schemas.codec import encode_lines
from tests.support.chat import Chat
from tests.support.chatter import START, TEXTS, chatter, write_lines
from tests.support.lab import JOHNNY, TWO_QUESTIONS


@pytest.fixture
def log(tmp_path):
    return write_lines(tmp_path / "log.jsonl", TWO_QUESTIONS)


def rows(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def test_it_shows_the_flip_and_the_change_in_the_figures(reticent, log):
    lines = rows(reticent("diff", log, "--set", "budget.chat_calls=1"))
    assert lines[1] == "Bo: Johnny, what is a zombie process?"
    assert lines[2].startswith("− pending (cooldown), then answer (waited) after 6")
    assert lines[3] == "+ silent (budget)"
    assert {"1 of 3 decisions flip", "Answers (LLM calls) 2 1 −1", "The bot's share 40.0% 25.0% −15.0%"} < set(lines)
    assert any(line.startswith("Longest wait 6") for line in lines)


def test_two_settings_files(reticent, log, tmp_path):
    (tmp_path / "old.toml").write_text("cooldown.seconds = 0")
    (tmp_path / "new.toml").write_text("cooldown.seconds = 60")
    [flip] = reticent(
        "diff", log, "--config", tmp_path / "old.toml", "--against", tmp_path / "new.toml", "--json"
    ).records
    assert [[decision["action"] for decision in flip[side]] for side in ("before", "after")] == [
        ["answer"],
        ["pending", "answer"],
    ]


def test_the_flips_are_exactly_where_two_replays_differ(reticent, tmp_path):
    log = write_lines(tmp_path / "long.jsonl", [JOHNNY, *chatter(1300, chats=20)])

    def courses(*options):
        found = {}
        for decision in reticent("replay", log, "--json", *options).records:
            found.setdefault(decision["message"], []).append(decision["action"])
        return found

    change = ("--set", "cooldown.seconds=40")
    before, after = courses(), courses(*change)
    flipped = sorted(flip["message"] for flip in reticent("diff", log, "--json", *change).records)
    assert flipped == sorted(message for message in before if before[message] != after[message]) != []


def test_on_a_live_log_a_slow_model_is_not_taken_for_the_settings_effect(reticent, tmp_path):
    late = TWO_QUESTIONS[3] | {"ts": START + 60}  # recorded as pending, since no outcome has come
    log = write_lines(tmp_path / "live.jsonl", [JOHNNY | {"speech": "reported"}, *TWO_QUESTIONS[1:3], late])
    assert reticent("replay", log, "--json").records[-1]["reason"] == "busy"
    assert "0 of 3 decisions flip" in rows(reticent("diff", log, "--set", "reaction.per_minute=1"))


def live_log(path, seed):
    """Replies that are slow, fail, or are echoed before their outcome."""
    chat, random, unreported = Chat(speech="reported"), Random(seed), 0
    for number in range(120):
        text = random.choice([*TEXTS, "and on Windows?", "thanks!"]).format(n=number)
        chat.say(random.choice(["Ada", "Bo", "Cy"]), text, after=random.choice([2, 9, 40]))
        if unreported < len(chat.prompts) and random.random() < 0.6:
            prompt, status = chat.prompts[unreported], random.choice(["delivered", "delivered", "failed"])
            if status == "delivered" and random.random() < 0.5:
                chat.bot_says("Shall I show you?", id=f"r{len(chat.events) + 1}", reply_to=prompt.reply_to)
            chat.report(status, "Shall I show you?", after=random.choice([1, 20]), prompt=prompt)
            unreported += 1
    chat.wait(3600)
    path.write_bytes(encode_lines(chat.events))
    return path


@pytest.mark.parametrize("seed", range(3))
def test_a_what_if_that_changes_nothing_is_the_live_run(reticent, tmp_path, seed):
    log = live_log(tmp_path / "live.jsonl", seed)
    what_if = reticent("replay", log, "--json", "--set", "images.per_day=1")
    assert "what-if" in what_if.stderr
    assert what_if.records == reticent("replay", log, "--json").records


def test_a_what_if_drops_the_replies_that_it_would_not_have_given(reticent, tmp_path):
    log = live_log(tmp_path / "live.jsonl", 0)
    decisions = reticent(
        "replay", log, "--json", "--set", 'bot.names=["Nobody"]', "--set", "budget.chat_calls=0"
    ).records
    assert {each["bot_share"] for each in decisions} == {0}


def test_it_needs_a_change(reticent, log):
    assert "--against" in reticent("diff", log, status=2).stderr
