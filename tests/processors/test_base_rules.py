"""The five results that the defaults must give."""

from tests.support.chat import Chat


def verdict(decision):
    return decision.action, decision.layer, decision.reason


def test_a_message_that_is_not_for_the_bot_gets_silence():
    decision = Chat().say("Ada", "это вообще не боту")
    assert verdict(decision) == ("silent", "routing", "not_addressed")
    assert not decision.addressed


def test_a_bot_that_wrote_most_of_the_window_stays_silent():
    chat = Chat()
    for number in range(2):
        chat.say("Bo", f"сообщение {number}")
    replies = [chat.bot_says(f"ответ {number}") for number in range(7)]
    decision = chat.say("Ada", "а тут?", after=60, reply_to=replies[-1].message)
    assert verdict(decision) == ("silent", "suppress", "share")
    assert decision.addressed
    assert decision.bot_share == 0.7


def test_thanks_gets_a_reaction():
    chat = Chat()
    reply = chat.bot_says("Перезапустите сервис.")
    decision = chat.say("Ada", "спс", reply_to=reply.message)
    assert verdict(decision) == ("reaction", "reaction", "low_value")
    assert decision.emoji


def test_a_question_in_cooldown_waits_and_is_then_answered():
    chat = Chat()
    reply = chat.bot_says("Перезапустите сервис.")
    decision = chat.say("Ada", "ещё вопрос", after=2, reply_to=reply.message)
    assert verdict(decision) == ("pending", "pacing", "cooldown")
    chat.finish()
    assert chat.final(decision).action == "answer"
    assert chat.final(decision).ts >= reply.ts + 10


def test_an_addressed_question_is_answered_on_arrival():
    assert verdict(Chat().say("Ada", "Джонни, как поднять systemd-сервис?")) == ("answer", "routing", "named")
