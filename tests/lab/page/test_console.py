"""The console in a real browser, against `reticent run` with a fake Telegram and a fake model server."""

import json
import re
from itertools import count
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.console.conftest import on_file  # noqa: F401
from tests.support import fake_mcp
from tests.support.browser import DESKTOP, PHONE, assert_readable, browser, tab  # noqa: F401
from tests.support.deployed import Deployed, fetch
from tests.support.fake_llm import FakeLlm, Step
from tests.support.fake_telegram import ADA, BO, GROUP, FakeTelegram
from tests.support.lab import JOHNNY, said
from tests.support.ports import free_port
from tests.support.waiting import wait_until

OWNER, VIEWER = "the-owners-token", "the-viewers-token"
QUESTION = "Johnny, how do I restart the payroll service?"


class Bot:
    """One run serves most tests, each in a group of its own."""

    def __init__(self, folder, telegram, llm):
        port = free_port()
        self.telegram, self.llm, self.url = telegram, llm, f"http://127.0.0.1:{port}/"
        (folder / "documents").mkdir()
        (folder / "documents" / "faq.md").write_text("# Parking\n\nMembers leave their cars behind the boathouse.\n")
        settings = {"console.port": port, "bot.names": ["Johnny"], "knowledge.path": "documents"}
        settings |= {f"mcp.shop.{name}": value for name, value in fake_mcp.settings(folder / "calls").items()}
        self.deployed = Deployed(folder, telegram, llm, settings)
        self.deployed.secrets |= {"RETICENT_CONSOLE_TOKEN": OWNER, "RETICENT_CONSOLE_VIEW_TOKEN": VIEWER}
        self._groups = count(GROUP, -1)

    def start(self):
        self.process = self.deployed.start()
        wait_until(lambda: fetch(self.url), 120)

    def sign_in(self, page, token=OWNER):
        page.goto(self.url)
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")

    def open_group(self, page, text):
        """A new group with one message. Returns a function that says more in it."""
        group = next(self._groups)
        self.telegram.say(text, chat=group)
        page.get_by_role("searchbox").fill(str(group))
        page.get_by_role("link", name=str(group)).click()
        expect(page.locator(".row").first).to_contain_text(text)
        return lambda text, **fields: self.telegram.say(text, chat=group, **fields)


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    with FakeTelegram() as telegram, FakeLlm() as llm:
        bot = Bot(tmp_path_factory.mktemp("bot"), telegram, llm)
        try:
            bot.start()
            yield bot
            assert bot.process.stop() == 0
        finally:
            bot.process.kill()


@pytest.fixture
def page(bot, tab):  # noqa: F811
    bot.sign_in(tab)
    return tab


def button(page, name):
    return page.get_by_role("button", name=name)


def go_to(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def row(page, text):
    return page.locator(".row", has_text=text)


def assert_readable_at_both_widths(page):
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        assert_readable(page)


def test_a_chat_shows_decisions_as_they_happen_and_an_answer_opens_to_its_prompt(bot, page):
    markup = "<img src=x onerror=alert(1)> hello"
    say = bot.open_group(page, markup)
    bot.llm.script.append("Run systemctl restart payroll.")
    say(QUESTION, user=BO)
    expect(row(page, QUESTION)).to_contain_text("answer · named")
    row(page, "Run systemctl restart payroll.").click()
    expect(page.locator(".facts")).to_contain_text(re.compile("delivered.*1 call, 100 tokens in, 10 out"))
    page.get_by_text("The prompt", exact=True).click()
    system, user = (page.locator(".answer-details pre").nth(n).text_content() for n in (0, 1))
    assert system == bot.llm.requests[-1]["body"]["messages"][0]["content"]
    assert user.endswith(QUESTION)
    assert page.locator("img").count() == 0
    assert_readable_at_both_widths(page)


def test_an_answer_opens_to_its_sources_and_tool_calls(bot, page):
    bot.llm.script += [Step(calls=[("look_up", {"place": "car park"}), ("fail", {})]), "Behind the boathouse."]
    bot.open_group(page, "Johnny, where can I leave my car?")
    row(page, "Behind the boathouse.").click()
    source, found, failed = (page.locator("details", has_text=name) for name in ("Passage: faq.md", "look_up", "fail"))
    for each in (source, found, failed):
        each.locator("summary").click()
    expect(source.locator("pre")).to_contain_text("Members leave their cars")
    expect(found).to_contain_text(re.compile('Called with{"place": "car park"}The model was told.*look_up took'))
    expect(page.locator(".answer-details summary .tag")).to_have_text(["done", "failed"])
    assert_readable_at_both_widths(page)


def test_erased_words_leave_an_open_page(bot, page):
    say = bot.open_group(page, "my password is hunter2")
    say(QUESTION, user=BO)
    page.locator(".row.own").click()
    page.get_by_text("The prompt", exact=True).click()
    expect(page.locator(".answer-details")).to_contain_text("hunter2")
    say("/forget", user=ADA)
    expect(page.locator(".row").first).to_contain_text("erased")
    expect(page.locator(".facts")).to_be_visible()
    assert "hunter2" not in page.content()


def test_erased_words_leave_an_open_preview(bot, page):
    say = bot.open_group(page, "Jeeves, is hunter3 a good password?")
    page.get_by_role("link", name="Tune this chat").click()
    page.get_by_label("bot.names", exact=True).fill("Johnny\nJeeves")
    expect(page.locator(".flips")).to_contain_text("hunter3")
    say("/forget", user=ADA)
    expect(page.locator(".review")).to_contain_text("None of")
    assert "hunter3" not in page.content()


def test_erased_words_leave_open_corrections_and_their_retraining(bot, page):
    say = bot.open_group(page, "Johnny, hunter4")
    row(page, "hunter4").first.click()
    button(page, "reacted").click()
    page.get_by_role("link", name="Retrain now").click()
    expect(button(page, "Use the new weights")).to_be_visible()
    expect(page.locator(".corrections")).to_contain_text("hunter4")
    say("/forget", user=ADA)
    expect(page.locator(".corrections .tag")).to_have_text("erased")
    expect(page.get_by_role("alert")).to_contain_text("The retraining was discarded")
    assert "hunter4" not in page.content()
    button(page, "Withdraw").click()
    expect(page.get_by_text("No corrections yet")).to_be_visible()


def test_chats_are_searched_and_sorted(bot, page):
    for chat, messages in ((77001, 1), (77002, 3), (77003, 2)):
        for n in range(messages):
            bot.telegram.say(f"note {n}", chat=-chat)
    page.get_by_role("searchbox").fill("7700")
    button(page, "Messages").click()
    expect(page.locator("td[data-label=Messages]")).to_have_text(["3", "2", "1"])
    button(page, "Messages").click()
    expect(page.locator("td[data-label=Messages]")).to_have_text(["1", "2", "3"])
    assert_readable_at_both_widths(page)
    page.get_by_role("searchbox").fill("no such chat")
    expect(page.get_by_text("No chat has that")).to_be_visible()


def test_a_setting_is_checked_previewed_applied_and_rolled_back(bot, page):
    say = bot.open_group(page, "Jeeves, how do I restart the payroll service?")
    chat = page.url
    page.get_by_role("link", name="Tune this chat").click()
    page.get_by_label("share.max", exact=True).fill("7")
    expect(page.locator(".invalid")).to_contain_text("share.max")
    expect(button(page, "Apply to this chat")).to_be_disabled()
    button(page, "Undo share.max").click()
    page.get_by_label("bot.names", exact=True).fill("Johnny\nJeeves")
    expect(page.locator(".review")).to_contain_text("1 of 1 past decision would flip")
    expect(page.locator(".flips .badge")).to_have_text(["silent · not addressed", "answer · named"])
    assert_readable_at_both_widths(page)
    button(page, "Apply to this chat").click()
    expect(page.get_by_text("It holds from the next message on")).to_be_visible()
    say("Jeeves, which port does the mail server use?", user=BO)
    page.goto(chat)
    expect(row(page, "mail server")).to_contain_text("answer · named")
    page.go_back()
    button(page, "Roll back to this").first.click()
    expect(page.get_by_label("bot.names", exact=True)).to_have_value("Johnny")


def test_a_trial_has_several_people_and_sends_nothing(bot, page):
    go_to(page, "Try")
    bot.llm.script.append("It is one end of a connection.")
    page.get_by_placeholder("Write as Ada").fill("Johnny, what is a socket?")
    page.keyboard.press("Enter")
    row(page, "It is one end of a connection.").click()
    page.locator(".composer").get_by_role("button", name="Bo", exact=True).click()
    button(page, "reply to Johnny").click()
    page.get_by_placeholder("Write as Bo").fill("thanks!")
    page.keyboard.press("Enter")
    expect(row(page, "thanks!")).to_contain_text(re.compile("Bo.*Johnny.*reaction"))
    assert not [reply for reply in bot.telegram.sent if "connection" in reply["text"]]
    assert_readable_at_both_widths(page)
    button(page, "Start again").click()
    expect(page.get_by_text("Say something")).to_be_visible()


def test_the_bot_is_paused_and_resumed(bot, page):
    go_to(page, "Status")
    expect(page.locator(".panels")).to_contain_text("telegramconnected")
    button(page, "Pause").click()
    expect(page.locator("h1")).to_have_text("The bot is paused")
    expect(page.locator(".standing")).to_contain_text("Paused")
    assert_readable_at_both_widths(page)
    button(page, "Resume").click()
    expect(page.locator("h1")).to_have_text("The bot is running")


def test_a_failing_connector_shows_on_every_page_until_it_works_again(bot, page):
    expect(page.locator(".standing")).to_contain_text("Live")
    bot.telegram.stop()
    try:
        page.get_by_role("link", name="Failing").click()
        expect(page.locator("h1")).to_have_text("A connector is in trouble")
        expect(page.locator(".panels")).to_contain_text(re.compile("telegramfailing.*cannot reach Telegram"))
        assert_readable_at_both_widths(page)
    finally:
        bot.telegram.start()
    expect(page.locator("h1")).to_have_text("The bot is running")


def test_from_a_wrong_decision_to_a_retrained_bot_and_back(bot, page):
    def decide_in_a_new_group():
        go_to(page, "Chats")
        say = bot.open_group(page, QUESTION)
        expect(page.locator(".row.own")).to_be_visible()
        say("Johnny, zorblat")
        row(page, "zorblat").click()
        return page.locator(".decision b").first

    expect(decide_in_a_new_group()).not_to_have_text("Reaction")
    button(page, "reacted").click()
    page.get_by_role("link", name="Retrain now").click()
    expect(page.locator(".teaching .figures")).to_contain_text("1 of 1")
    assert_readable_at_both_widths(page)
    button(page, "Use the new weights").click()
    expect(page.locator(".corrections .tag")).to_have_text("holds")
    with page.expect_download() as download:
        button(page, "Export as scenarios").click()
    assert "zorblat" in download.value.path().read_text()
    expect(decide_in_a_new_group()).to_have_text("Reaction")

    go_to(page, "Teach")
    button(page, "Roll back to this").click()
    expect(page.locator(".corrections .tag")).to_have_text("to learn")
    button(page, "Withdraw").click()
    expect(page.get_by_text("No corrections yet")).to_be_visible()
    expect(decide_in_a_new_group()).not_to_have_text("Reaction")


def test_a_send_in_doubt_and_a_dead_letter_are_listed_and_the_letter_is_mended(bot, page):
    bot.telegram.fail("sendMessage", "drop")
    bot.open_group(page, QUESTION)
    expect(row(page, QUESTION).locator(".badge.bad")).to_have_text("unknown")
    event = {"type": "message", "chat": "letters", "id": "1", "author": {"id": "u"}, "text": "a lost line"}
    bot.deployed.append(("letters", event))
    go_to(page, "Status")
    expect(page.get_by_role("heading", name="Dead letters")).to_be_visible()  # the chat's page has summaries too
    page.locator("summary").click()
    button(page, "Retry").click()
    expect(page.get_by_role("alert")).to_contain_text("ts")
    assert_readable_at_both_widths(page)
    page.get_by_label("The record").fill(json.dumps(event | {"ts": 1}))
    button(page, "Retry").click()
    expect(page.get_by_role("heading", name="Dead letters none")).to_be_visible()
    page.get_by_role("link", name="The group").click()
    expect(page.locator("blockquote")).to_have_text(QUESTION)


def test_the_inspector_follows_the_latest_message_but_not_under_the_pointer(bot, page):
    say = bot.open_group(page, "the first line")
    page.locator(".decision").hover()
    say("the second line")
    expect(page.locator(".row")).to_have_count(2)
    expect(page.locator("blockquote")).to_have_text("the first line")
    page.locator("h1").hover()
    expect(page.locator("blockquote")).to_have_text("the second line")
    row(page, "the first line").click()
    button(page, "Follow the latest").click()
    expect(page.locator("blockquote")).to_have_text("the second line")


def test_on_a_file_a_correction_against_the_ceiling_leads_to_its_setting(on_file, tab):  # noqa: F811
    strict = {"share.max": 0.3, "share.min_messages": 2}
    talk = [said(n, 30 * n, f"Person{n}", f"Johnny, what is port {n}?") for n in range(4)]
    tab.goto(str(on_file([JOHNNY | {"settings": JOHNNY["settings"] | strict}, *talk]).http.base_url))
    expect(tab.get_by_role("navigation").get_by_role("link")).to_have_text(["Chats", "Teach", "Tune", "Try"])
    tab.locator(".chats a").click()
    row(tab, "silent · share").first.click()
    button(tab, "answered").click()
    tab.get_by_role("link", name="share.max").click()
    expect(tab.locator(".field.changed")).to_contain_text("share.max")
    expect(tab.locator(".flips .turn").first).to_have_text("silent · shareanswer · named")
    expect(button(tab, "Apply")).to_have_count(0)


def test_many_chats_come_a_page_at_a_time(on_file, tab):  # noqa: F811
    tab.goto(str(on_file([said(1, n, "Ada", "hello", chat=f"room{n}") for n in range(52)]).http.base_url))
    button(tab, "Next").click()
    expect(tab.locator(".chats bdi")).to_have_text(["room1", "room0"])
    expect(tab.locator("output")).to_have_text("51 to 52 of 52 chats")


def test_a_link_to_an_early_message_loads_what_it_needs(on_file, tab):  # noqa: F811
    console = on_file([JOHNNY, *(said(n, n, "Ada", f"line {n}") for n in range(1010))])
    tab.goto(f"{console.http.base_url}#chat?chat={quote(console.key())}")
    expect(tab.locator(".earlier")).to_contain_text("the latest 1,000 messages")
    tab.goto(tab.url + "&message=3")
    expect(tab.locator("#selected-message .text")).to_have_text("line 3")
    expect(tab.locator("output")).to_have_text("1,010 of 1,010 messages")


def test_a_viewer_is_offered_nothing_that_writes(bot, tab):  # noqa: F811
    bot.sign_in(tab, "a wrong token")
    expect(tab.get_by_role("alert")).to_have_text("That token was not accepted.")
    assert_readable_at_both_widths(tab)
    bot.sign_in(tab, VIEWER)
    bot.open_group(tab, "good morning")
    expect(tab.get_by_role("navigation").get_by_role("link")).to_have_text(["Chats", "Teach", "Tune", "Status"])
    expect(tab.locator(".inspector")).to_contain_text("It is not for the bot.")
    expect(tab.locator(".correcting")).to_have_count(0)
    go_to(tab, "Tune")
    expect(tab.get_by_label("share.max", exact=True)).to_be_disabled()
    expect(tab.locator("aside")).to_contain_text("in force")
    expect(tab.locator("aside button")).to_have_count(0)
    go_to(tab, "Status")
    expect(tab.locator("h1")).to_have_text("The bot is running")
    expect(tab.locator("main button")).to_have_count(0)
    assert_readable_at_both_widths(tab)
    button(tab, "Sign out").click()
    expect(tab.get_by_label("Token")).to_be_visible()


def test_a_lost_connection_shows_and_mends_itself(bot, page):
    say = bot.open_group(page, "before the restart")
    assert bot.process.stop() == 0
    expect(page.get_by_role("alert")).to_contain_text("The connection is lost")
    assert_readable(page)
    say("while it was down")
    bot.start()
    expect(page.locator(".row .text")).to_have_text(["before the restart", "while it was down"])
    expect(page.get_by_role("alert")).to_have_count(0)
