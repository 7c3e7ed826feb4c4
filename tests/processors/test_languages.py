from string import Formatter
from typing import get_args

import pytest

from reticent.processors.languages import LANGUAGES, language_of
from reticent.processors.reply.feelings import claims_feelings
from reticent.schemas.settings import Language
from tests.support.chat import Chat


def slots(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_the_setting_takes_every_language_that_has_a_file():
    assert set(get_args(Language)) == set(LANGUAGES)


@pytest.mark.parametrize("code", LANGUAGES)
def test_a_notice_uses_no_value_that_the_english_one_lacks(code):
    english = LANGUAGES["en"].notices
    assert all(slots(text) <= slots(english[name]) for name, text in LANGUAGES[code].notices.items())


@pytest.mark.parametrize("code", LANGUAGES)
def test_the_bot_answers_a_command_in_its_language(code):
    chat = Chat({"bot.language": code}, speech="reported")
    chat.say("Ada", "/unmute", author={"is_admin": True})
    assert chat.notices == [LANGUAGES[code].notices["unmuted"]]


@pytest.mark.parametrize("code", LANGUAGES)
def test_a_dialogue_is_told_by_its_language(code):
    assert language_of(" ".join(text for _, text in LANGUAGES[code].opinions.dialogue)).code == code


@pytest.mark.parametrize(
    ("claim", "denial"),
    [
        ("Estoy muy triste por eso.", "No tengo sentimientos."),
        ("Ich bin wirklich traurig.", "Ich habe keine Gefühle."),
        ("Fiquei muito triste com isso.", "Não tenho sentimentos."),
        ("Мені дуже сумно.", "Я не відчуваю емоції."),
    ],
)
def test_a_claim_of_feelings_is_told_from_its_denial(claim, denial):
    assert (claims_feelings(claim), claims_feelings(denial)) == (True, False)
