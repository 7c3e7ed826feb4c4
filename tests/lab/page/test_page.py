"""The HTML page, in a real browser with no network."""

import json
import re

import pytest

from reticent.lab import page as page_module
from tests.support.browser import browser  # noqa: F401
from tests.support.chatter import chatter, write_lines
from tests.support.lab import CONVERSATION, JOHNNY, TWO_QUESTIONS, said


@pytest.fixture
def visit(browser, reticent, tmp_path):  # noqa: F811
    context = browser.new_context(offline=True, viewport={"width": 1440, "height": 900})
    page, problems, requests = context.new_page(), [], []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    out = tmp_path / "replay.html"

    def visit(log, *options, change=str):
        log = write_lines(tmp_path / "log.jsonl", log) if isinstance(log, list | tuple) else log
        reticent("replay", log, "--html", out, *options)
        out.write_text(change(out.read_text(encoding="utf-8")), encoding="utf-8")
        page.goto(out.as_uri(), timeout=120_000)
        return page

    yield visit
    context.close()
    assert (problems, requests) == ([], [out.as_uri()])


def texts(page):
    return page.locator(".row .said p:last-child").all_text_contents()


def test_it_shows_each_decision_with_its_reason_and_its_path(visit):
    page = visit(TWO_QUESTIONS)
    assert page.text_content("h1") == "Johnny heard 3 messages and answered 2."
    assert page.locator("#figures dd").all_text_contents()[:2] == ["33%", "40%"]
    first, second, third = page.locator(".verdict").all_text_contents()
    assert (first, second) == ("silent · not addressed", "answer · named")
    assert third.startswith("pending · cooldown→answer · 6")
    page.click(".row >> nth=1")
    page.keyboard.press("ArrowDown")
    assert page.text_content("#inspector .holds").startswith("●cooldown.seconds4 / 10")


def test_filters(visit):
    page = visit(CONVERSATION)
    page.click("#actions .reaction")
    assert texts(page) == ["спс", "спасибо!", "thanks!"]
    page.fill("#search", "СПАСИБО")
    assert texts(page) == ["спасибо!"]
    page.fill("#search", "no such words")
    assert page.is_visible("#nothing")
    page.click("#clear")
    page.click("#layers >> text=bot loop")
    assert texts(page) == ["Unknown command. Did you mean /help?"]


def test_the_plots_show_the_replays_values_and_choose_a_range(visit, reticent, tmp_path):
    page = visit([JOHNNY, *chatter(120)])
    page.select_option("#chat", label="c2")
    decisions = reticent("replay", tmp_path / "log.jsonl", "--json", "--chat", "c2").records
    arrivals = list({decision["message"]: decision for decision in reversed(decisions)}.values())
    last = max(arrivals, key=lambda decision: int(decision["message"]))
    inked = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.filter(Boolean).length"
    assert [canvas.evaluate(inked) > 500 for canvas in page.locator("canvas").all()] == [True] * 5
    box = page.locator("#plots").bounding_box()
    right, middle = box["x"] + box["width"] - 2, box["y"] + 100
    page.mouse.click(right, middle)
    assert page.text_content("#inspector h2").endswith(f"#{last['message']}")
    shown = list(map(float, page.locator(".legend.stacked b").all_text_contents()))
    assert shown == pytest.approx([*last["state"].values(), *last["pseudo_markers"].values()], abs=0.06)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, middle)
    page.mouse.up()
    assert int(page.text_content("#shown").split()[0]) == pytest.approx(len(arrivals) / 2, abs=3)


def test_chat_text_stays_text(visit):
    markup = '</script><script>document.title="run"</script><!--<img src=x onerror=alert(1)> $data &amp;'
    page = visit([said(markup, 0, markup, markup, chat=markup)], "--bot", markup[:40])
    assert texts(page) == [markup]
    assert page.text_content("blockquote") == page.text_content("#chat option") == markup
    assert (page.title(), page.locator("img").count(), page.locator("script").count()) == ("Reticent replay", 0, 2)


def test_an_empty_log_makes_a_working_page(visit):
    page = visit([JOHNNY])
    page.click("#plots")
    assert page.text_content("#shown") == "0 of 0 messages"


def test_100_000_messages_scroll_and_filter_with_few_nodes(visit):
    def multiply(html):
        """The page's own rows again and again, since folding so many would only make the test slow."""
        packed = re.search(r'type="application/json">(.*?)</script>', html)[1]
        data = json.loads(packed)
        data["rows"] = [[*row[:4], f"line {n}.", *row[5:]] for n, row in enumerate(data["rows"] * 500)]
        return html.replace(packed, json.dumps(data))

    page = visit([JOHNNY, *chatter(200, chats=1)], change=multiply)
    assert page.text_content("#shown") == "100,000 of 100,000 messages"
    page.evaluate("document.getElementById('conversation').scrollTop = 1e9")
    page.wait_for_selector("text=line 99999.")
    assert page.locator("*").count() < 1000
    page.fill("#search", "line 54321.")
    assert texts(page) == ["line 54321."]


def test_a_log_too_long_for_a_page_is_refused(reticent, tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "MAX_MESSAGES", 10)
    assert "--since" in reticent("replay", CONVERSATION, "--html", tmp_path / "out.html", status=2).stderr
    assert not (tmp_path / "out.html").exists()
