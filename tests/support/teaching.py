"""One lesson for a running bot, from the correction to the rollback. It is the same embedded and on Kafka."""

from tests.support.fake_telegram import ADA, BO, GROUP
from tests.support.waiting import wait_until

THANKS = "@johnny_bot grazie zio"


def teach_restart_prune_and_roll_back(bot, telegram):
    def actions(*chats):
        """Each chat is new, and on Kafka they fall on different partitions."""
        said = {(str(chat), str(telegram.say(THANKS, chat=chat)["message_id"])) for chat in chats}

        def decided():
            found = [each["action"] for each in bot.decisions() if (each["chat"], each["message"]) in said]
            return len(found) == len(said) and set(found)

        return wait_until(decided)

    telegram.admins[GROUP] = [ADA]
    with bot.running():
        telegram.say(THANKS, user=BO)
        [answer] = telegram.wait_for_sent(1)
        wait_until(lambda: bot.events("outcome"))
        telegram.say("/wrong reaction", reply_to=answer["message_id"])
        wait_until(lambda: bot.events("correction"))
        assert [each["status"] for each in bot.command("corrections", "list", "--json").records] == ["learnable"]
        saved = bot.folder / "fixes.scenario"
        saved.write_text(bot.command("corrections", "export").stdout)
        bot.command("check", saved, "--store", bot.config, status=1, config=False)

        assert "Nothing was changed" in bot.command("retrain", "--dry-run").stdout
        assert actions(-1) == {"answer"}
        assert "Version 1 is in force" in bot.command("retrain").stdout
        assert actions(-2, -3, -4, -5) == {"reaction"}
        bot.command("check", saved, "--store", bot.config, config=False)
        assert "nothing new" in bot.command("retrain").stdout
    bot.assert_replays_exactly()

    bot.command("prune", "--yes")
    with bot.running():
        assert actions(-6, -7) == {"reaction"}
        assert "from 1 correction  (in force)" in bot.command("weights", "show").stdout
        bot.command("weights", "rollback")
        assert actions(-8, -9) == {"answer"}
        assert "nothing to roll back" in bot.command("weights", "rollback", status=2).stderr
        bot.command("weights", "rollback", 1)
        assert actions(-10) == {"reaction"}
    bot.assert_replays_exactly()
    bot.command("rebuild", "--check")
