import re

from hypothesis import given, settings
from hypothesis import strategies as st

from reticent.processors.context import Candidates, fit, with_material, wording
from reticent.processors.context.quoting import cut, estimate_tokens, tokens_of
from reticent.schemas.material import Document, Material
from reticent.schemas.state import Line
from tests.support.prompts import prompt

PROMPT = prompt()
FIXED_WORDS = 120  # tokens of headings, which the budget leaves out


def line(id, text):
    return Line(id, PROMPT.ts - 5000, "bo", "Bo", text, len(text))


def lines(name, sizes):
    return [line(f"{name}{number}", f"{name} " * size) for number, size in enumerate(sizes, 1)]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(max_size=40), st.integers(1, 200), st.integers(30, 300))
def test_a_cut_keeps_both_ends_and_says_how_much_is_missing(piece, times, tokens):
    text = f"start{piece * times}end"
    shown = cut(text, tokens)
    assert tokens_of(shown) <= tokens
    if shown != text:
        start, missing, end = re.fullmatch(r"(.*) \[… ([\d,]+) characters cut …\] (.*)", shown, re.DOTALL).groups()
        assert text.startswith(start) and text.endswith(end) and start and end
        assert len(start) + int(missing.replace(",", "")) + len(end) == len(text)


sizes = st.lists(st.integers(1, 600), max_size=30)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(2500, 6000), st.integers(1, 9000), sizes, sizes, sizes, st.lists(st.integers(1, 9000), max_size=3))
def test_everything_together_keeps_to_the_budget(tokens, parent, newest, matches, period, files):
    documents = tuple(Document("file", "a.log", "лог\n" * size) for size in files)
    material = Material((line("q", "why?"),), line("p", "p " * parent), documents=documents, passages=documents)
    found = {"newest": lines("new", newest), "matches": lines("old", matches), "period": lines("then", period)}
    previous = {each.id: "unseen" for group in found.values() for each in group}
    fitted = fit(Candidates(material, previous=previous, **found), PROMPT, tokens)
    assert estimate_tokens(with_material(PROMPT, fitted).user) <= tokens + FIXED_WORDS


def test_what_the_question_is_about_comes_before_any_background():
    material = Material((line("q", "why?"),), line("p", "trace " * 400))
    fitted = fit(Candidates(material, newest=lines("new", [10] * 99), matches=lines("old", [10] * 99)), PROMPT, 1000)
    assert fitted.parent == material.parent
    assert {each.id for each in fitted.background} >= {"new1", "new2", "old1", "old2"}


def test_with_no_budget_the_target_and_the_start_and_end_of_its_parent_remain():
    material = Material((line("q", "q" * 4000),), line("p", "start" + "." * 900 + "end"))
    fitted = fit(Candidates(material, newest=lines("new", [1])), PROMPT, 0)
    assert (fitted.asked, fitted.background) == (material.asked, ())
    assert re.fullmatch(r"start\.+ \[… 408 characters cut …\] \.+end", fitted.parent.text)


def test_a_gap_is_marked_only_where_a_message_is_left_out():
    found = [line("5", "five"), line("4", "four"), line("1", "one")]
    order, previous = {"1": 1, "4": 4, "5": 5}, {"5": "4", "4": "3"}
    fitted = fit(Candidates(Material((line("q", "why?"),)), newest=found, previous=previous, order=order), PROMPT, 99)
    rows = with_material(PROMPT, fitted).user.split("\n\n")[1].splitlines()[1:]
    assert [row.split('"')[3] if '"' in row else row for row in rows] == ["one", wording.GAP, "four", "five"]
