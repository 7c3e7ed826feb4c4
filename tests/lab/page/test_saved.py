"""The saved page, in a real browser with no network."""

import json
import re

import pytest
from playwright.sync_api import expect

from reticent.lab.page import saved
from reticent.lab.replay.feature_labels import LABELS
from tests.support.browser import PHONE, assert_readable, browser, is_wholly_seen, tab  # noqa: F401
from tests.support.chatter import START, chatter, write_lines
from tests.support.lab import CONVERSATION, JOHNNY, TWO_QUESTIONS, said

FOLLOW_UP = (
    JOHNNY,
    said(1, 0, "Ada", "Johnny, how do I list open ports?"),
    said(2, 4, "Johnny", "Run ss -ltnp to list the open ports.", author={"id": "bot"}, reply_to="1"),
    said(3, 30, "Ada", "and how do I list only the open UDP ports?"),
)


@pytest.fixture
def visit(tab, reticent, tmp_path):  # noqa: F811
    out, requests = tmp_path / "replay.html", set()
    tab.context.set_offline(True)
    tab.on("request", lambda request: requests.add(request.url.partition("#")[0]))

    def visit(log, *options, change=str):
        log = write_lines(tmp_path / "log.jsonl", log) if isinstance(log, list | tuple) else log
        reticent("replay", log, "--html", out, *options)
        out.write_text(change(out.read_text(encoding="utf-8")), encoding="utf-8")
        tab.goto(out.as_uri())
        return tab

    yield visit
    assert requests == {out.as_uri()}


def texts(page):
    return page.locator(".row .text")


def chip(page, name):
    return page.locator(".filters").get_by_role("button", name=name)


def selected(page):
    return page.locator(".inspector .id")


def point(page, share):
    """On the plots, that far from the first message to the last."""
    box = page.locator(".chart.bare .u-over").bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*point(page, start))
    page.mouse.down()
    page.mouse.move(*point(page, end))
    page.mouse.up()


def test_it_shows_each_decision_with_its_reason_and_its_path(visit):
    page = visit(TWO_QUESTIONS)
    expect(page.locator("h1")).to_have_text("Johnny heard 3 messages and answered 2.")
    expect(page.locator(".figures dd")).to_contain_text(["33%", "40%"])
    expect(page.locator(".verdict")).to_contain_text(["not for the bot", "answer · named", "cooldownanswer · 6"])
    page.click(".row >> nth=2")
    expect(page.locator(".deciding")).to_contain_text("cooldown.secondsvalue 4, limit 10")
    expect(page.locator(".decision h2")).to_contain_text(["Pending", "After 6"])


def test_a_guess_shows_what_the_model_weighed(visit):
    page = visit(FOLLOW_UP)
    page.click(".row >> nth=2")
    expect(page.locator(".judgment h3")).to_contain_text(re.compile(r"\d+% for the bot"))
    assert page.locator(".judgment .meter").count() > 2
    for feature in page.locator(".judgment [title]").all():
        expect(feature).to_have_text(LABELS[feature.get_attribute("title")])
    expect(page.locator(".judgment [title]")).to_have_count(page.locator(".judgment .meter").count())


def test_the_counts_follow_the_search_and_a_reason_shows_as_a_filter(visit):
    page = visit(CONVERSATION)
    chip(page, "reaction").click()
    expect(texts(page)).to_contain_text(["спс", "спасибо!", "thanks!"])
    expect(chip(page, "reaction")).to_have_text(f"reaction {texts(page).count()}")
    page.get_by_role("searchbox").fill("СПАСИБО")
    expect(texts(page)).to_have_text(["спасибо!"])
    expect(chip(page, "reaction")).to_have_text("reaction 1")
    page.get_by_role("searchbox").fill("no such words")
    page.get_by_role("button", name="Show all messages").click()
    page.get_by_role("button", name="bot loop").click()
    expect(texts(page)).to_have_text(["Unknown command. Did you mean /help?"])
    chip(page, "End the filter bot loop").click()
    expect(page.locator("output")).to_have_text("43 of 43 messages")


def test_the_filter_by_person_is_exact(visit):
    namesake = said(4, 30, "Bo", "another Bo", author={"id": "other"})
    page = visit(
        [JOHNNY, said(1, 0, "Bo", "mine"), said(2, 9, "Ada", "reboot"), said(3, 20, "DeployBot", "x"), namesake]
    )
    page.get_by_label("Person").select_option(label="Bo (bo)")
    expect(texts(page)).to_have_text(["mine"])


def test_filters_outlast_another_chat_a_click_on_a_plot_and_a_reload(visit):
    page = visit([JOHNNY, *chatter(90), said("x", 95, "Eve", "only here", chat="c0")])
    page.get_by_label("Person").select_option(label="Eve")
    page.get_by_label("Chat").select_option(label="c1")
    expect(page.get_by_label("Person").locator(":checked")).to_have_text("eve (not here)")
    page.get_by_label("Person").select_option(label="Ada")
    page.get_by_role("searchbox").fill("disk")
    page.mouse.click(*point(page, 0))
    expect(page.locator(".inspector")).to_contain_text("The filters hide this message")
    expect(page).to_have_url(re.compile("message="))
    before = page.locator("main").inner_text()
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value("disk")
    expect(page.locator("main")).to_have_text(before, use_inner_text=True)


def test_a_range_is_a_filter_of_its_own_and_escape_ends_it(visit):
    page = visit([JOHNNY, *chatter(120)])
    for end in (lambda: page.keyboard.press("Escape"), chip(page, "Clear filters").click):
        drag(page, 0.5, 1)
        expect(chip(page, "End the filter 00:0")).to_be_visible()
        assert 40 < int(page.text_content("output").split()[0]) < 80
        assert len(set(page.locator(".row .where").all_text_contents())) == 3
        end()
        expect(page.locator("output")).to_have_text("120 of 120 messages")
        expect(page.get_by_label("Chat")).to_have_value("")


def test_the_plots_show_the_replays_values_and_one_line_alone_leads_to_its_peak(visit, reticent):
    page = visit(CONVERSATION)
    arrivals = list({d["message"]: d for d in reversed(reticent("replay", CONVERSATION, "--json").records)}.values())
    last, peak = arrivals[0], max(reversed(arrivals), key=lambda decision: decision["state"]["tension"])
    page.mouse.click(*point(page, 1))
    expect(selected(page)).to_have_text(f"#{last['message']}")
    shown = list(map(float, page.locator(".entries b").all_text_contents()))
    assert shown == pytest.approx([*last["state"].values(), *last["pseudo_markers"].values()], abs=0.006)

    height_of_red = """canvas => {
      const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const isRed = (n) => data[4 * n] > 200 && data[4 * n + 1] < 90 && data[4 * n + 3] > 128;
      return new Set([...Array(data.length / 4).keys()].filter(isRed).map((n) => Math.floor(n / width))).size;
    }"""
    among_six = page.locator("canvas").nth(1).evaluate(height_of_red)
    page.get_by_role("button", name="tension").click()
    page.get_by_role("button", name="highest").click()
    expect(selected(page)).to_have_text(f"#{peak['message']}")
    expect(page.get_by_role("button", name="tension")).to_have_text(f"tension {peak['state']['tension']:.3f}")
    assert page.locator("canvas").nth(1).evaluate(height_of_red) > 1.3 * among_six > 0


def test_the_plot_gives_the_ceiling_that_applied(visit):
    lowered = {"type": "settings", "chat": "c", "ts": START + 20, "set": {"share.max": 0.3}}
    page = visit([*TWO_QUESTIONS, lowered, said(4, 900, "Cy", "good night")])
    page.click(".row >> nth=0")
    expect(page.locator(".legend.share")).to_contain_text("share.max 50%")
    page.click(".row >> nth=3")
    expect(page.locator(".legend.share")).to_contain_text("share.max 30%")


def test_a_guess_is_shown_against_its_own_lower_ceiling(visit):
    page = visit(FOLLOW_UP, "--set", "share.inferred_max=0.05", "--set", "share.min_messages=1")
    page.locator(".layers").get_by_role("button", name="share").click()
    expect(page.locator(".deciding")).to_contain_text("share.inferred_max")
    limit = float(page.locator(".deciding b").last.text_content())
    expect(page.locator(".legend.share")).to_contain_text(f"share.inferred_max {100 * limit:g}%")


def test_the_keyboard_alone_does_everything(visit):
    page = visit(CONVERSATION)
    for key, message in (("ArrowDown", "#5"), ("End", "#43"), ("Home", "#1"), ("PageDown", "#11")):
        page.keyboard.press(key)
        expect(selected(page)).to_have_text(message)
        assert is_wholly_seen(page.locator("#selected-message"))
    for control in (chip(page, "answer"), page.locator(".layers").get_by_role("button", name="named")):
        control.press("Enter")
        expect(control).to_have_attribute("aria-pressed", "true")
        expect(control).to_be_focused()
    chip(page, "Clear filters").press("Enter")
    expect(chip(page, "answer")).to_be_focused()
    page.get_by_label("skip idle time").press("Tab")
    expect(page.get_by_role("slider")).to_be_focused()
    for key in ("Home", "ArrowRight"):
        page.keyboard.press(key)
    expect(selected(page)).to_have_text("#2")
    page.keyboard.down("Shift")
    for message in ("#3", "#4"):
        page.keyboard.press("ArrowRight")
        expect(selected(page)).to_have_text(message)
    page.keyboard.up("Shift")
    expect(page.locator("output")).to_have_text("3 of 43 messages")
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_on_a_phone_what_was_tapped_comes_into_view(visit):
    page = visit(TWO_QUESTIONS)
    page.set_viewport_size(PHONE)
    expect(page.locator(".inspector")).to_be_hidden()
    assert texts(page).last.evaluate("text => text.scrollHeight <= text.clientHeight && text.clientWidth > 280")
    page.click(".row >> nth=2")
    assert is_wholly_seen(page.locator(".deciding"))
    assert_readable(page)
    page.get_by_role("button", name="Close").click()
    page.get_by_role("slider").scroll_into_view_if_needed()
    page.mouse.click(*point(page, 0))
    expect(selected(page)).to_have_text("#1")
    assert is_wholly_seen(page.locator(".decision"))


def test_long_names_and_texts_cut_neither_the_verdict_nor_the_author(visit):
    title, name = "The long title of a chat " * 4, "Bartholomew " * 10
    page = visit(
        [
            JOHNNY,
            said(0, 0, "Cy", "hello", chat="other"),
            said(1, 10, name, "Johnny, how do I list open ports?", chat=title),
            said("9" * 30, 14, "Adalbert", "Johnny, why is this so long? " * 100, chat=title, reply_to="1"),
        ]
    )
    page.click(".row >> nth=2")
    for width in (1024, 1200, 1440):
        page.set_viewport_size({"width": width, "height": 768})
        for part in (".deciding", ".inspector .id", "#selected-message .author", "#selected-message .verdict"):
            assert is_wholly_seen(page.locator(part)), (width, part)


def test_days_are_divided_and_a_changed_text_is_marked(visit):
    edit = {"type": "edit", "chat": "c", "id": "1", "ts": START + 5, "text": "new words"}
    delete = {"type": "delete", "chat": "c", "id": "3", "ts": START + 86_500}
    page = visit(
        [
            JOHNNY,
            said(1, 0, "Ada", "old"),
            edit,
            said(2, 9, "Bo", "long " * 900),
            said(3, 86_400, "Cy", "secret"),
            delete,
        ]
    )
    expect(page.locator(".day")).to_have_text([re.compile("1 January 2026"), re.compile("2 January 2026")])
    expect(texts(page)).to_contain_text(["editednew words", "cutlong", "erased"])
    assert "secret" not in page.locator("#data").text_content()


def test_all_text_is_readable_in_both_themes(visit):
    page = visit(CONVERSATION)
    for action in ("answer", "reaction", "pending", "silent"):
        chip(page, action).click()
        assert_readable(page)
    page.get_by_role("button", name="Use the dark theme").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_chat_text_stays_text(visit):
    markup = '</script><script>document.title="run"</script><!--<img src=x onerror=alert(1)> {data} &amp;'
    page = visit([said(markup, 0, markup, markup, chat=markup)], "--bot", markup[:40])
    for place in (".row .text", ".row .author", "blockquote", ".heading .title"):
        expect(page.locator(place)).to_have_text(markup)
    assert (page.title(), page.locator("img").count(), page.locator("script").count()) == ("Reticent replay", 0, 2)


def test_an_empty_log_and_a_wrong_address_make_a_working_page(visit):
    page = visit([JOHNNY])
    page.goto(page.url + "#?chat=7&message=x&from=a&to=b&action=none&line=none")
    expect(page.locator("output")).to_have_text("0 of 0 messages")
    expect(page.get_by_text("The log holds no messages")).to_be_visible()
    expect(chip(page, "Clear filters")).to_be_visible()


def test_only_the_chosen_part_of_a_log_is_in_the_page(visit):
    page = visit([*TWO_QUESTIONS, said(1, 20, "Cy", "elsewhere", chat="d")], "--chat", "c", "--since", START + 5)
    expect(page.locator("output")).to_have_text("2 of 2 messages")
    assert not re.search("good morning|elsewhere", page.locator("#data").text_content())


def test_100_000_messages_scroll_and_filter_with_few_nodes(visit):
    def multiply(html):
        """The page's own rows again and again, since folding so many would only make the test slow."""
        packed = re.search(r'type="application/json">(.*?)</script>', html)[1]
        data = json.loads(packed)
        rows = enumerate(data["rows"] * 500)
        data["rows"] = [[*row[:2], str(n), START + n, f"line {n}.", *row[5:]] for n, row in rows]
        return html.replace(packed, json.dumps(data))

    page = visit([JOHNNY, *chatter(200, chats=1)], change=multiply)
    expect(page.locator("output")).to_have_text("100,000 of 100,000 messages")
    page.get_by_role("listbox").evaluate("list => list.scrollTop = 1e9")
    expect(texts(page).last).to_have_text("line 99999.")
    assert page.locator("*").count() < 1000
    page.get_by_role("searchbox").fill("line 54321.")
    expect(texts(page)).to_have_text(["line 54321."])


def test_a_log_too_long_for_a_page_is_refused(reticent, tmp_path, monkeypatch):
    monkeypatch.setattr(saved, "MAX_MESSAGES", 10)
    assert "--since" in reticent("replay", CONVERSATION, "--html", tmp_path / "out.html", status=2).stderr
    assert not (tmp_path / "out.html").exists()
