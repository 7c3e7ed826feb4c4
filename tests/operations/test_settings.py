import re
import tomllib

from reticent.schemas import overrides
from reticent.schemas.deployment import Deployment
from reticent.schemas.settings import Settings
from reticent.streams.settings.file import load_settings
from tests.support.deployed import Deployed
from tests.support.waiting import wait_until


def in_force(bot):
    return overrides.flatten(tomllib.loads(bot.command("settings", "show").stdout))


def test_init_writes_every_setting_at_its_default_and_overwrites_nothing(offline, tmp_path):
    offline.command("init", path := tmp_path / "new.toml", config=False)
    assert load_settings(path).settings == {}
    assert "exists already" in offline.command("init", path, config=False, status=2).stderr
    path.write_text(re.sub(r"^# (?=\w+ = |\[chats|cooldown\.)", "", path.read_text(), flags=re.MULTILINE))
    file = load_settings(path)
    assert overrides.behaviour(file.settings) == Settings()
    written = overrides.flatten(tomllib.loads(path.read_text()))
    assert written.keys() >= {*overrides.defaults(Settings), *overrides.defaults(Deployment)}
    assert file.chats


def test_apply_and_rollback_change_a_running_bot(telegram, tmp_path):
    def reason_for(text):
        message = str(telegram.say(text)["message_id"])
        return wait_until(lambda: [d["reason"] for d in bot.decisions() if d["message"] == message])[0]

    bot = Deployed(tmp_path, telegram, settings={"stale.seconds": 200})
    with bot.running():
        assert "Nothing to apply" in bot.command("settings", "apply").stdout
        bot.configure({"llm.model": "another"})
        assert bot.command("settings", "apply").stdout.startswith("Restart the bot for llm.model: ")
        bot.configure({"access.chats": ["another"], "chats.7.cooldown.seconds": 3})
        bot.command("settings", "apply")
        assert reason_for("good morning") == "not_served"
        assert in_force(bot) == {"stale.seconds": 200, "access.chats": ["another"], "chats.7.cooldown.seconds": 3}

        bot.configure({"share.max": 7})
        assert "share.max" in bot.command("settings", "apply", status=2).stderr
        bot.configure({"share.max": 0.2})
        bot.command("settings", "apply")
        bot.command("settings", "rollback")
        bot.command("settings", "rollback")
        assert in_force(bot) == {"stale.seconds": 200}
        assert reason_for("good evening") == "not_addressed"
        assert "no earlier revision" in bot.command("settings", "rollback", status=2).stderr
        assert "share.max = 0.2" in bot.command("settings", "show", "--history").stdout
        bot.command("settings", "rollback", 3)
        assert in_force(bot)["share.max"] == 0.2
    assert all("telegram:4242" in logged["sources"] for logged in bot.events("configuration"))
    assert telegram.url not in bot.command("export", "events").stdout
    bot.assert_replays_exactly()
