import pytest

from reticent.processors.aspects.answers import Quadruple
from reticent.processors.aspects.dialogue import Dialogue
from reticent.processors.aspects.spans import attributed, find, grounded
from reticent.schemas.events import Opinion
from tests.support.dialogue import dialogue

LINES = dialogue("Ada: anyone tried Poetry?", "Bo: yes, It is slow", "Cy: pip is slow with extras")


@pytest.mark.parametrize(
    ("span", "text", "found"),
    [
        ("it", "with a bit of luck", None),
        ("it", "IT's fine", "IT"),
        ("он", "сон и закон", None),
        ("он", "Он хлипкий", "Он"),
        ("好用", "它很好用啊", "好用"),
        ("Kindle", "买了Kindle啊", "Kindle"),
        ("C++", "I like c++, a lot", "c++"),
        ("“too slow.”", "far too\n slow", "too slow"),
        (".*", "anything", None),
        ("", "anything", None),
    ],
)
def test_a_span_is_found_as_whole_words_and_spelt_as_written(span, text, found):
    assert find(span, text) == found


@pytest.mark.parametrize(("entity", "opinion"), [("conda", "slow"), ("Poetry", "sluggish"), ("slow", "slow")])
def test_a_quadruple_with_an_invented_entity_or_opinion_is_dropped(entity, opinion):
    assert grounded([Quadruple(2, entity, None, opinion, "negative")], Dialogue(LINES)) == ()


@pytest.mark.parametrize("mention", ["that thing", "null", "pip", "it"])
def test_a_mention_that_is_not_in_the_line_or_is_the_name_itself_is_cleared(mention):
    assert grounded([Quadruple(3, "pip", mention, "slow", "negative")], Dialogue(LINES))[0].mention is None


def test_a_miscounted_line_is_corrected_and_repeats_count_once():
    claims = [Quadruple(line, "poetry", "it", "slow", "negative") for line in (1, 2, 99, -1)]
    assert grounded(claims, Dialogue(LINES)) == (Quadruple(2, "Poetry", "It", "slow", "negative"),)


def test_an_opinion_belongs_to_the_author_of_its_line():
    claims = [Quadruple(2, "Poetry", "It", "slow", "negative"), Quadruple(3, "pip", None, "slow", "negative")]
    assert attributed(grounded(claims, Dialogue(LINES)), LINES) == (
        Opinion("bo", "Poetry", "slow", "negative", "It", ("m2", "m1")),
        Opinion("cy", "pip", "slow", "negative", None, ("m3",)),
    )


def test_the_bot_may_be_judged_but_its_own_words_are_nobodys_opinion():
    lines = dialogue("Johnny: vim is great", "Ada: you are useless")
    useless = Quadruple(2, "Johnny", "you", "useless", "negative")
    assert grounded([Quadruple(1, "vim", None, "great", "positive"), useless], Dialogue(lines)) == (useless,)


@pytest.mark.parametrize("entity", ["it", "Bo"])
def test_a_pronoun_or_the_speakers_own_label_is_no_entity(entity):
    [quadruple] = grounded([Quadruple(2, entity, None, "slow", "negative")], Dialogue(LINES))
    assert attributed([quadruple], LINES) == ()


@pytest.mark.parametrize(("entity", "mention"), [("printer", "this printer"), ("office printer", "printer")])
def test_a_longer_or_shorter_form_of_the_name_is_no_mention(entity, mention):
    lines = dialogue("Ada: who uses the office printer?", "Bo: this printer is junk")
    assert grounded([Quadruple(2, entity, mention, "junk", "negative")], Dialogue(lines))[0].mention is None


def test_a_word_may_refer_back_to_the_overlap_but_an_opinion_voiced_there_is_not_counted_again():
    old, new = Quadruple(2, "Poetry", "It", "slow", "negative"), Quadruple(3, "pip", None, "slow", "negative")
    assert grounded([old, new], Dialogue(LINES, overlap=1)) == (old, new)
    assert grounded([old, new], Dialogue(LINES, overlap=2)) == (new,)


@pytest.mark.parametrize(
    ("said", "answered", "kept"),
    [
        ("the beach is a dump", ("the beach", None, "a dump"), ("beach", None, "dump")),
        ("The beach is a dump", ("The beach", None, "beach is a dump"), ("beach", None, "dump")),
        ("The Hague is dull", ("The Hague", None, "is dull"), ("The Hague", None, "dull")),
        ("Plan A? I hate it", ("Plan A", "it", "hate it"), ("Plan A", "it", "hate")),
        ("Ritz? that hotel is not very good", ("Ritz", "hotel", "good"), ("Ritz", "that hotel", "not very good")),
        ("Ritz? I think that it is also good", ("Ritz", "it", "good"), ("Ritz", "it", "good")),
        ("Веста? эта машина не шумная", ("Веста", "машина", "шумная"), ("Веста", "эта машина", "не шумная")),
        ("Kindle吗，这东西不太好用", ("Kindle", "东西", "好用"), ("Kindle", "这东西", "不太好用")),
    ],
)
def test_a_span_that_is_copied_too_long_or_too_short_is_brought_to_one_form(said, answered, kept):
    [quadruple] = grounded([Quadruple(1, *answered, "negative")], Dialogue(dialogue(f"Ada: {said}")))
    assert (quadruple.entity, quadruple.mention, quadruple.opinion) == kept
