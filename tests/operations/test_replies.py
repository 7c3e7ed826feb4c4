import json
from base64 import b64encode

from tests.support.fake_llm import PIXEL, Step
from tests.support.fake_telegram import BO
from tests.support.waiting import wait_until


def test_pictures_go_both_ways_memory_holds_and_a_failure_gets_one_sign(bot, telegram, llm):
    bot.configure({"llm.vision_model": "eyes", "llm.image_model": "brush", "images.generate": True, "share.max": 1})
    llm.script += ["A fern.\n[MEMORY: works as a florist]", Step(image=PIXEL), "Weekly."]
    llm.default = Step(status=401)
    with bot.running():
        telegram.say(caption="Johnny, I work as a florist. What plant is this?", photo=telegram.photo(PIXEL))
        telegram.wait_for_sent(1)
        telegram.say("Johnny, draw a picture of a cat in a hat", user=BO)
        telegram.wait_for_sent(2)
        telegram.say("Johnny, how often should I water it?")
        telegram.wait_for_sent(3)
        for question in ("Johnny, what is a socket?", "Johnny, who wrote Hamlet?"):
            telegram.say(question, user=BO)
        wait_until(lambda: sorted(outcome["status"] for outcome in bot.events("outcome")).count("failed") == 2)
        seen, drawn, remembered, sign = telegram.wait_for_sent(4)
    asked = [json.dumps(body) for body in llm.bodies]
    assert [body["model"] for body in llm.bodies[:3]] == ["eyes", "brush", "fake"]
    assert b64encode(PIXEL).decode() in asked[0]
    assert not [body for body in asked if telegram.token in body or telegram.url in body]
    assert ["works as a florist" in body for body in asked[2:]] == [True, False, False]
    assert (seen["text"], drawn["file"][1], remembered["text"]) == ("A fern.", PIXEL, "Weekly.")
    assert ("can't answer" in sign["text"], len(telegram.sent)) == (True, 4)
    bot.assert_replays_exactly()
