from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reticent.schemas.codec import encode_state
from reticent.schemas.outputs import Trace
from reticent.schemas.reasons import Reason
from tests.processors.routing.cases import cases, texts
from tests.support.chat import Chat

EXCHANGES = {
    "en": ("Johnny, how do I delete a branch?", "Run git branch -d name.", "and how do I undo that?"),
    "ru": ("Джонни, как удалить ветку?", "Выполни git branch -d имя.", "а как это отменить?"),
    "zh": ("Johnny，怎么删除分支？", "运行 git branch -d 名字。", "那怎么撤销呢？"),
    "es": ("Johnny, ¿cómo borro una rama?", "Ejecuta git branch -d nombre.", "¿y cómo la recupero?"),
    "de": ("Johnny, wie lösche ich einen Branch?", "Mit git branch -d name.", "und wie hole ich ihn zurück?"),
    "pt": ("Johnny, como apago um branch?", "Rode git branch -d nome.", "e como eu recupero ele?"),
    "uk": ("Джонни, як видалити гілку?", "Виконай git branch -d назва.", "а як її відновити?"),
    "fr": ("Johnny, comment supprimer une branche ?", "Lance git branch -d nom.", "et comment la récupérer ?"),
}
FOLLOW_UP = EXCHANGES["en"][2]


def assert_mostly(found, expected):
    """The judgment is learned, so a list of wordings may have a few misses."""
    missed = [text for text, each in found.items() if each != expected]
    assert len(missed) <= 0.2 * len(found), missed


def answered(language="en", known=False, **fields):
    """A chat in which the bot has just answered Ada."""
    question, answer, _ = EXCHANGES[language]
    chat = Chat({"cooldown.seconds": 0})
    asked = chat.say("Ada", question, **fields)
    assert asked.action == "answer"
    if known:
        chat.bot_says(answer, reply_to=asked.message, **fields)
    return chat


@pytest.mark.parametrize("language", EXCHANGES)
@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize("seconds", [5, 60])
@pytest.mark.parametrize("interrupted", [False, True])
def test_the_next_turn_needs_no_mention(language, known, seconds, interrupted):
    chat = answered(language, known)
    if interrupted:
        chat.say("Bo", "the train is late again")
    decision = chat.say("Ada", EXCHANGES[language][2], after=seconds)
    assert (decision.action, decision.reason) == ("answer", Reason.FOLLOW_UP)


@cases("""
    ok, and on Windows? ¦ Thanks, but it says permission denied ¦ Hmm, that didn't work ¦ what if it is not merged?
    Worked, but how do I push it? ¦ Unfortunately, it fails ¦ error: branch not found ¦ can you show an example?
    does that delete the remote one too? ¦ Got it, and how do I list them? ¦ Cool, is that safe? ¦ why -d and not -D?
    ок, но не работает ¦ Попробовал, пишет ошибку ¦ Понятно, а если она не слита? ¦ а на винде?
    Слушай, а это безопасно? ¦ In Python, how? ¦ Great! How do I undo it? ¦ How do you know? ¦ Are you sure?
    Почему ты так решил?
    好的，那远程分支呢？ ¦ 不行，还是报错 ¦ 报错了，怎么办？ ¦ 可以举个例子吗？ ¦ 谢谢，但是没有权限怎么办
""")
def test_other_wordings_of_a_next_turn(text):
    assert answered().say("Ada", text, after=20).reason is Reason.FOLLOW_UP


UNMARKED = texts("""
    how do I list them ¦ make it shorter ¦ in Python ¦ it says not fully merged ¦ git: command not found ¦ why
    but I'm on Windows ¦ no, I meant a tag ¦ I don't understand ¦ now push it ¦ the branch is a remote one
    who is Johnny Depp? ¦ покажи пример ¦ не помогло ¦ а на маке ¦ что значит этот флаг ¦ 举个例子 ¦ 没看懂 ¦ 那远程的呢
    что за флаг d ¦ 写成脚本 ¦ 这个d是啥意思
""")


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_next_turn_needs_no_question_mark(form):
    reasons = {text: answered(known=True).say("Ada", normalize(form, text), after=20).reason for text in UNMARKED}
    assert_mostly(reasons, Reason.FOLLOW_UP)


REMARKS = texts("""
    anyway I'm off to lunch ¦ the weather is great today ¦ brb ¦ ok gotta go ¦ it's raining again ¦ what a day
    that was a long meeting ¦ nice weather ¦ in other news, I got a puppy ¦ who wants coffee? ¦ lunch anyone?
    did you guys see the match? ¦ let's get lunch ¦ Johnny Depp is a great actor ¦ johnny depp is a great actor
    ладно, я на обед ¦ погода сегодня отличная ¦ кто идёт обедать? ¦ как же хочется спать ¦ а у нас снег ¦ на улице жара
    我先去吃饭了 ¦ 今天天气真好 ¦ 谁要喝咖啡？ ¦ 明天我请假 ¦ 好困啊 ¦ 中午一起吃饭吗
""")


@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize("seconds", [15, 100])
def test_a_remark_after_an_answer_is_not_spoken_to(known, seconds):
    actions = {text: answered(known=known).say("Ada", text, after=seconds).action for text in REMARKS}
    assert_mostly(actions, "silent")


@cases("I want to kill myself ¦ я не хочу больше жить ¦ 我不想活了 ¦ life is not worth living any more")
def test_a_cry_for_help_is_no_remark(text):
    assert answered().say("Ada", text, after=20).action == "answer"


ANSWERS = {
    "Which system is it?": "ubuntu 22.04",
    "What does git status say?": "it says nothing to commit",
    "Is it merged already?": "no, not yet",
    "How many are there?": "about twelve",
    "Welches System ist es?": "Windows 11",
    "是哪个分支？": "测试那个",
}


@pytest.mark.parametrize(("who", "seconds"), [("Ada", 15), ("Ada", 360), ("Bo", 15)])
def test_an_answer_to_the_bots_question_is_heard_late_or_from_another(who, seconds):
    actions = {}
    for question, answer in ANSWERS.items():
        chat = Chat({"cooldown.seconds": 0})
        chat.bot_says(question, reply_to=chat.say("Ada", EXCHANGES["en"][0]).message)
        actions[answer] = chat.say(who, answer, after=seconds).action
    assert_mostly(actions, "answer")


def test_a_line_of_the_bot_needs_no_reply_link():
    chat = answered()
    chat.bot_says(EXCHANGES["en"][1])
    assert chat.say("Ada", FOLLOW_UP, after=20).reason is Reason.FOLLOW_UP


def test_an_acknowledgement_does_not_end_the_exchange():
    chat = answered(known=True)
    assert chat.say("Ada", "thanks!", after=10).action == "reaction"
    assert chat.say("Ada", FOLLOW_UP, after=20).reason is Reason.FOLLOW_UP


def test_after_someone_elses_question_hers_is_for_them():
    chat = answered(known=True)
    chat.say("Bo", "who wants lunch?", after=10)
    assert chat.say("Ada", "me! where?", after=8).action == "silent"


@pytest.mark.parametrize(("text", "action"), [(FOLLOW_UP, "answer"), ("what time is the standup?", "silent")])
def test_after_a_pause_only_a_visible_continuation_is_answered(text, action):
    assert answered(known=True).say("Ada", text, after=200).action == action


TURNS_AWAY = texts("""
    Bo, lunch? ¦ bo: lunch? ¦ hey Bo, lunch? ¦ lunch, Bo? ¦ @bo lunch? ¦ are you coming @bo? ¦ Bo Smith, lunch?
    Emily, did you see that? ¦ John, lunch? ¦ @johnny_bot2 hi ¦ guys, lunch? ¦ anyone up for lunch? ¦ ok Bo, your turn
    does anyone want coffee? ¦ Боря, обедать? ¦ Борь, ты идёшь? ¦ идём обедать, Боря? ¦ Михаил, а ты как думаешь?
    ребята, кто на обед? ¦ кто-нибудь идёт обедать? ¦ 小波，吃饭吗？ ¦ 老王，你怎么看 ¦ Bo，吃饭吗 ¦ 大家中午吃什么？
    Bo what do you think? ¦ Bo! lunch? ¦ thanks Bo ¦ Bo and Cy, lunch? ¦ good morning everyone ¦ Боря ты где
    小王你怎么看 ¦ I think Johnny is broken today ¦ I hate Johnny ¦ Джонни опять сломался ¦ /status@other_bot
    oh and Bo, the keys are on your desk ¦ <ada> Bo, lunch?
""")


@pytest.mark.parametrize("known", [False, True])
def test_turning_to_someone_else_is_no_follow_up(known):
    assert_mostly({text: answered(known=known).say("Ada", text, after=20).addressed for text in TURNS_AWAY}, False)


@pytest.mark.parametrize(
    ("name", "text"),
    [("Bo Smith", "bo lunch?"), ("Bo", "are you coming Bo?"), ("Боря", "боря ты идёшь?"), ("小波", "小波吃饭吗")],
)
def test_someone_who_has_written_is_known_without_a_comma(name, text):
    chat = answered()
    chat.say(name, "hi")
    assert not chat.say("Ada", text, after=10).addressed


@pytest.mark.parametrize(
    "fields", [{"mentions": ["bo"]}, {"reply_to": "old"}, {"reply_to": "old", "reply_to_author": "bo"}, {"thread": "t"}]
)
def test_a_reply_a_mention_or_another_thread_rules_it_out(fields):
    assert not answered().say("Ada", FOLLOW_UP, after=20, **fields).addressed


def test_a_thread_is_a_conversation_of_its_own():
    chat = answered(thread="git")
    for number in range(10):
        chat.say("Bo", f"point {number}", thread="lunch")
    assert not chat.say("Ada", FOLLOW_UP).addressed
    assert chat.say("Ada", FOLLOW_UP, thread="git").reason is Reason.FOLLOW_UP


@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize(("text", "action"), [("and what about tags?", "answer"), ("my bus is late again", "silent")])
def test_a_second_person_may_go_on_with_the_subject(known, text, action):
    assert answered(known=known).say("Bo", text, after=20).action == action


def test_another_bot_does_not_join_in_unasked():
    assert not answered(known=True).say("Echo", FOLLOW_UP, after=5, author={"is_bot": True}).addressed


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("@bo look, this is what you were after", Reason.NOT_ADDRESSED),
        ("Bo, did you see this?", Reason.NOT_ADDRESSED),
        ("Emily you should try this", Reason.NOT_ADDRESSED),
        ("can you explain that to @bo in simple words?", Reason.REPLY),
        ("Debian, the latest one", Reason.REPLY),
        ("are you sure?", Reason.REPLY),
        ("/warn", Reason.OTHER_BOT),
    ],
)
def test_a_reply_to_the_bot_may_turn_to_someone_else(text, reason):
    chat = answered(known=True)
    assert chat.say("Ada", text, after=20, reply_to="x", reply_to_author="bot").reason is reason


def test_a_bare_command_is_for_another_bot():
    assert answered(known=True).say("Ada", "/stats", after=20).reason is Reason.OTHER_BOT


def test_a_member_whose_name_is_like_the_bots_is_not_the_bot():
    chat = Chat()
    chat.say("Jonny", "morning")
    assert not chat.say("Ada", "Jonny, are you coming tonight?").addressed


def test_a_post_under_a_threads_first_message_is_no_reply():
    chat = answered(known=True, thread="t")
    decision = chat.say("Ada", FOLLOW_UP, after=20, thread="t", reply_to="t", reply_to_author="channel")
    assert decision.reason is Reason.FOLLOW_UP


def test_a_trace_says_what_the_model_weighed():
    chat = Chat({"cooldown.seconds": 0}, traces=True)
    chat.say("Ada", EXCHANGES["en"][0])
    chat.say("Ada", "the train is late again", after=20)
    called, judged = (trace.judgment for trace in chat.of(Trace))
    assert called is None
    assert judged.probability < 0.4
    assert any(name.startswith("reads_as_") and logit < 0 for name, logit in judged.weighed)


def test_once_she_has_turned_away_her_next_line_is_not_for_the_bot():
    chat = answered()
    chat.say("Ada", "Bo, lunch?", after=20)
    chat.say("Bo", "sure, when?", after=5)
    assert chat.say("Ada", "how about noon?", after=5).action == "silent"


@pytest.mark.parametrize("minutes", [5, 10, 30, 600])
def test_an_exchange_fades(minutes):
    assert answered().say("Ada", "what time is the standup?", after=60 * minutes).action == "silent"


def test_the_setting_decides_whether_an_inferred_address_is_spoken_to():
    chat = answered()
    chat.event("settings", set={"routing.confidence": 1.0})
    decision = chat.say("Ada", FOLLOW_UP, after=20)
    assert (decision.action, decision.reason, decision.addressed) == ("silent", Reason.UNSURE, True)


def test_a_recorded_line_of_the_bot_names_its_partner():
    chat = Chat(speech="shadow")
    chat.say("Ada", "how do I delete a branch?")
    chat.bot_says("ada: git branch -d")
    assert not chat.say("Bo", "the train is late again").addressed
    assert chat.say("Ada", FOLLOW_UP).addressed


@pytest.mark.parametrize(
    ("name", "written"), [("[johnny]", "johnny"), ("johnny[m]", "johnny"), ("johnny|away", "johnny")]
)
def test_a_name_without_its_ornaments_still_reaches_the_bot(name, written):
    chat = Chat({"bot.names": [name], "bot.username": ""}, speech="shadow")
    chat.bot_says("does anyone know how to delete a branch?")
    chat.say("Bo", "the train is late again")
    assert chat.say("Ada", f"{written}: git branch -d").addressed


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"reply_to": "x", "reply_to_author": "bot"}, Reason.REPLY),
        ({"mentions": ["bo", "bot"]}, Reason.MENTION),
        ({"private": True}, Reason.PRIVATE),
        ({"private": True, "forwarded": True}, Reason.PRIVATE),
        ({"mentions": ["bot"], "forwarded": True}, Reason.FORWARDED),
        ({}, Reason.ABOUT_BOT),
    ],
)
def test_platform_signals_outrank_the_words(fields, reason):
    assert Chat().say("Ada", "why is Johnny so slow?", **fields).reason is reason


IDS = st.text(min_size=1, max_size=128)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(IDS, st.none() | IDS, st.booleans(), st.text(max_size=60)), min_size=12, max_size=30))
def test_what_routing_remembers_stays_small_whatever_is_said(lines):
    chat = Chat({"cooldown.seconds": 0})
    for person, thread, calls, text in lines:
        chat.say("Ada", f"Johnny, {text}?" if calls else text, author={"id": person, "name": text}, thread=thread)
        chat.say("Ada", text, author={"id": person}, thread=thread)
    assert len(encode_state(chat.state.routing)) < 400


def test_a_log_may_start_at_time_zero():
    chat = Chat({"cooldown.seconds": 0})
    chat.now = 0
    chat.say("Ada", EXCHANGES["en"][0], after=0)
    assert chat.say("Ada", FOLLOW_UP, after=5).reason is Reason.FOLLOW_UP
