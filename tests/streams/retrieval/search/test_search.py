import sqlite3

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from reticent.streams.retrieval.search import TextIndex, terms_of, words_of

OTHERS = ["lunch is at noon", "обед будет в полдень", "中午吃饭", "das Essen ist fertig"]


def index_of(*texts):
    index = TextIndex(sqlite3.connect(":memory:"), "texts")
    index.put(enumerate(map(terms_of, texts)))
    return index


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("I booked two halls", "booking a HALL"),
        ("Ada's laptop", "ada"),
        ("забронировала залы", "о зале"),
        ("ёлку привезут завтра", "елка"),
        ("я замовила ключі", "замовити"),
        ("після зустрічі", "перед зустріччю"),
        ("у п’ятницю", "п'ятниця"),
        ("reservamos las habitaciones", "habitacion"),
        ("die Häuser am See", "Haus"),
        ("in der Straße", "strassen"),
        ("compramos os ingressos", "comprar ingresso"),
        ("我们订了三楼的会议室", "会议室在哪"),
        ("用nginx做代理", "Nginx"),
        ("ＡＢＣ１２３", "abc123"),
        ("会議室を予約しました", "予約"),
        ("จองห้องประชุมแล้ว", "ประชุม"),
    ],
)
def test_a_word_is_found_in_any_of_its_forms(written, asked):
    assert [hit.id for hit in index_of(written, *OTHERS).search(asked, 1)] == [0]


def test_a_rare_word_outranks_a_common_one():
    index = index_of("the hall", "the key", "the door", "the roof", "hall key", "a wall", "a floor")
    assert index.search("the hall key", 1)[0].id == 4


def test_a_search_stays_within_its_range_of_ids():
    index = index_of(*["hall"] * 6)
    assert sorted(hit.id for hit in index.search("hall", 9, range(2, 4))) == [2, 3]
    assert index.containing([*words_of("halls")], 2, range(5)) == [4, 3]


def test_a_text_can_be_replaced_and_removed():
    index = index_of("hall", "hall")
    index.put([(0, terms_of("garden"))])
    index.remove([1])
    index.merge()
    assert (index.search("hall", 9), index.containing([*words_of("garden")], 9)) == ([], [0])


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text())
@example('hall" OR "x* NEAR(a b) terms: ^ -')
@example("' ’ \u0301 \u0345 ‿ _ \x00")
def test_any_text_is_only_words_and_finds_itself(text):
    assert [hit.id for hit in index_of(text).search(text, 1)] == ([0] if terms_of(text) else [])
