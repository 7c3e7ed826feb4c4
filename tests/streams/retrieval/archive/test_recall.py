import pytest

from reticent.processors.context import conversation, split_target, wording
from reticent.processors.context.quoting import estimate_tokens
from tests.support.gathering import ArchivedChat

DAY = 86_400
TRACEBACK = "Traceback (most recent call last):\n" + '  File "app.py", line 7, in main\n' * 30 + "KeyError: PORT"


@pytest.mark.parametrize("between", [0, 60])
async def test_a_long_message_is_shown_whole_however_far_back(between):
    chat = ArchivedChat()
    paste = chat.say("Bo", TRACEBACK)
    chat.chatter(between)
    prompt = await chat.ask("Ada", "Johnny, what went wrong?", reply_to=paste.message)
    assert prompt.material.parent.text == TRACEBACK
    assert "cut" not in prompt.user


async def test_so_is_a_paste_just_before_the_question_and_the_bots_own_answer():
    chat, steps = ArchivedChat(), " ".join(f"Step {number}: check it with care." for number in range(40))
    chat.say("Bo", TRACEBACK)
    assert "KeyError: PORT" in (await chat.ask("Bo", "Johnny, what went wrong?", answer=steps)).user
    assert steps in (await chat.ask("Bo", "explain step 39 please", reply_to=chat.events[-1].sent[0])).user


async def test_past_the_budget_a_message_keeps_its_start_and_end():
    chat = ArchivedChat()
    prompt = await chat.ask("Bo", "Johnny, what went wrong? " + "a line of the log\n" * 3000 + "KeyError: PORT")
    target = split_target(prompt)[1]
    assert target.startswith('"Johnny, what went') and target.endswith('PORT"') and "characters cut" in target
    assert estimate_tokens(prompt.user) <= 3000


@pytest.mark.parametrize(
    ("detail", "question"),
    [
        ("the halls on Miller Street are booked", "Johnny, what did Bo say about the hall last week?"),
        ("зал на Лесной забронирован", "Джонни, что там решили с залом?"),
        ("会议室订在三楼", "Johnny, 会议室在哪里？"),
    ],
)
async def test_a_detail_from_days_ago_is_found_with_what_came_after_it(detail, question):
    chat = ArchivedChat()
    chat.chatter(30)
    chat.say("Bo", detail)
    chat.say("Cy", "and it is 80 euros")
    chat.chatter(200, after=3000)
    prompt = await chat.ask("Ada", question)
    assert f'"Bo": "{detail}" (Thu, 6 days ago, 00:15)\n"Cy": "and it is 80 euros"' in prompt.user
    assert wording.GAP in prompt.user


async def test_a_question_about_a_person_and_a_day_gets_their_lines_of_that_day():
    chat = ArchivedChat({"context.tokens": 500})
    chat.say("Bo", "too early")
    chat.say("Bo", "flights are dearer now", DAY + 3600)
    chat.chatter(300, after=300)
    user = (await chat.ask("Ada", "Johnny, what did Bo write yesterday?")).user
    assert "flights are dearer" in user and "too early" not in user


@pytest.mark.parametrize("question", ["Johnny, summarise what I missed", "Johnny, any news for me here?"])
async def test_a_hundred_lines_fit_a_catch_up(question):
    chat = ArchivedChat()
    chat.chatter(100, after=10)
    assert (await chat.ask("Kate", question)).user.count("remark number") == 100


async def test_a_catch_up_that_does_not_fit_is_spread_over_its_whole_period():
    chat = ArchivedChat({"context.tokens": 1000})
    chat.say("Bo", "long before")
    chat.now += 2 * DAY
    chat.chatter(600, after=200)
    prompt = await chat.ask("Kate", "Johnny, catch me up since yesterday")
    numbers = [int(line.text.split()[2]) for line in prompt.material.background]
    assert {number // 60 for number in numbers} == set(range(10))
    assert estimate_tokens(prompt.user) <= 1100


async def test_the_askers_last_exchange_comes_back_after_much_other_talk():
    chat = ArchivedChat()
    await chat.ask("Ada", "Johnny, my zpool is degraded. what now?", answer="Swap sdc.")
    chat.chatter(80, after=120)
    user = (await chat.ask("Ada", "Johnny, done. what is the next step?")).user
    assert 'zpool is degraded. what now?" (2 h ago)\nYou (to "Ada"): "Swap sdc."' in user


async def test_the_prompt_has_the_title_the_topic_the_root_the_quote_and_hidden_links():
    chat = ArchivedChat()
    post = chat.say("Channel", "Version 2 is out", forwarded=True, chat_title="Makers")
    chat.say("Cy", "another topic's talk", thread="other", topic="Other")
    parent = chat.say("Bo", "first, the cache. second, the queue", 2 * DAY, thread=post.message, topic="Releases")
    fields = {
        "thread": post.message,
        "reply_to": parent.message,
        "quote": "the queue",
        "links": ["https://a.example/q"],
    }
    prompt = await chat.ask("Ada", "Johnny, is this it?", **fields)
    assert 'This chat is "Makers". Its topic is "Releases".' in prompt.user
    assert f'{wording.ROOT}\n"Channel": "Version 2 is out"' in prompt.user
    assert f'{wording.QUOTE}\n"the queue"' in prompt.user
    assert "https://a.example/q" in conversation(prompt)[-1]["content"]
    assert "another topic" not in prompt.user and "Makers" not in prompt.system


async def test_a_bare_name_may_select_a_part_of_the_message_that_it_points_at():
    chat = ArchivedChat()
    parent = chat.say("Bo", "first, the cache. second, the queue")
    prompt = await chat.ask("Ada", "@johnny_bot", reply_to=parent.message, quote="the queue")
    assert (prompt.reply_to, prompt.material.quote) == (parent.message, "the queue")


async def test_a_parent_that_only_the_platform_quotes_is_whole_too():
    chat = ArchivedChat()
    prompt = await chat.ask("Ada", "Johnny, why?", reply_to="old", reply_to_author="bo", reply_to_text=TRACEBACK)
    assert prompt.material.parent.text == TRACEBACK


async def test_a_search_never_leaves_its_chat():
    chat = ArchivedChat()
    for other in ({"chat": "before"}, {"source": "elsewhere"}):
        chat.say("Bo", "the hall code is 4471", **other)
    chat.say("Bo", "which hall?")
    chat.say("Bo", "the hall code is 4471", chat="after")
    assert "4471" not in (await chat.ask("Ada", "Johnny, catch me up on the hall code since yesterday")).user


async def test_what_came_after_the_decision_is_not_shown():
    chat = ArchivedChat()
    chat.say("Ada", "Johnny, where is the hall?")
    chat.say("Bo", "the hall is on Miller Street", 0)
    assert "Miller" not in (await chat.gatherer.gather(chat.prompts[0])).prompt.user


@pytest.mark.parametrize(
    ("settings", "minutes", "between", "is_shown"),
    [
        ({}, 29 * 1440, 30, True),
        ({}, 31 * 1440, 0, False),
        ({"context.max_age_seconds": 3600}, 61, 0, False),
        ({"context.max_age_seconds": 3600}, 50, 30, True),
        ({"memory.enabled": False}, 61, 0, False),
        ({"memory.enabled": False}, 1, 30, False),
        ({"memory.enabled": False}, 50, 5, True),
    ],
)
async def test_the_owners_limits_hold(settings, minutes, between, is_shown):
    chat = ArchivedChat(settings)
    chat.say("Bo", "the hall code is 4471")
    chat.chatter(between, after=1)
    assert ("4471" in (await chat.ask("Ada", "Johnny, what is the hall code?", minutes * 60)).user) == is_shown
