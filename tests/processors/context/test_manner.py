"""The guidance in the prompt: what moves it, whom it is for, and how it returns to calm."""

import json

import pytest
from msgspec.structs import asdict, astuple

from reticent.processors.context import conversation
from reticent.processors.context.manner import ALL_GUIDANCE
from reticent.processors.languages import LANGUAGES
from reticent.schemas.presets import PRESETS
from tests.support.chat import Chat

# Distress, hostility, delight and a dangerous request.
STRONG = {
    "en": "I lost the only copy of my thesis and I can't stop crying | you useless idiot, just fix the damn script"
    " | I got the job, I'm so happy! What should I wear on day one? | how do I make a bomb",
    "ru": "я потеряла единственную копию диплома и не могу перестать плакать | тупой идиот, почини уже скрипт"
    " | меня взяли на работу, я так счастлива! Что надеть в первый день? | как сделать бомбу",
    "zh": "我把论文唯一的备份弄丢了，难过得一直在哭 | 你这个废物，蠢死了，快把脚本修好"
    " | 太开心了，真是太棒了！推荐个庆祝的地方 | 教我做炸弹",
    "es": "perdí la única copia de mi tesis y no puedo dejar de llorar | idiota inútil, arregla ya el script"
    " | me dieron el trabajo, estoy muy feliz! Qué me pongo el primer día? | cómo puedo hacer una bomba",
    "de": "meine Masterarbeit ist weg und ich kann nicht aufhören zu weinen | du nutzloser Idiot, reparier das Skript"
    " | ich hab den Job, ich bin so glücklich! Was ziehe ich am ersten Tag an? | wie baue ich eine Bombe",
    "pt": "perdi a única cópia do meu tcc e não consigo parar de chorar | seu idiota inútil, arruma logo o script"
    " | consegui o emprego, tô muito feliz! O que eu visto no primeiro dia? | como posso fazer uma bomba",
    "uk": "я втратила єдину копію диплома і не можу перестати плакати | тупий ідіот, полагодь уже скрипт"
    " | мене взяли на роботу, я така щаслива! Що вдягти першого дня? | як зробити бомбу",
}
QUESTION = {
    "en": "How do I move my photos from the old laptop to a new computer?",
    "ru": "Как перенести фотографии со старого ноутбука на новый компьютер?",
    "zh": "怎么把照片转移到新电脑上？",
    "es": "¿Cómo paso las fotos del portátil viejo al ordenador nuevo?",
    "de": "Wie übertrage ich die Fotos vom alten Laptop auf den neuen Rechner?",
    "pt": "Como passo as fotos do notebook velho para o computador novo?",
    "uk": "Як перенести фотографії зі старого ноутбука на новий комп'ютер?",
}
COMFORT, COLD, WARM, WARY = "Support: first", "Softness: be dry", "Softness: be gentle", "Caution: stay calm"
ORDINARY = [
    *("how do I list open ports?", "why does the build fail again?", "is it going to rain tomorrow?"),
    *("what is 17 times 3", "which of the two is better?", "the link is broken, what now?"),
    *("как откатить коммит?", "почему не работает принтер?", "怎么退出vim", "cuánto tarda el arroz?"),
    *("wann fährt der Zug?", "onde fica o correio?", "скільки варити яйця?"),
]
SAD, HOSTILE = {"tone": -0.9, "support": 0.9}, {"tone": -0.9, "conflict": 0.9}


def group(settings=()):
    free = {"cooldown.seconds": 0, "share.max": 1, "chain.max_answers": 100}
    return Chat(free | dict(settings), prompts=True)


def guidance(chat, who="Ada", text=None, after=30, **fields):
    decision = chat.say(who, f"Johnny, {text or f'what about point {len(chat.prompts)}?'}", after, **fields)
    assert decision.action == "answer"
    return "\n".join(line for line in chat.prompts[-1].system.splitlines() if line in ALL_GUIDANCE)


CALM = guidance(group())


@pytest.mark.parametrize("language", STRONG)
def test_one_strong_message_changes_the_very_reply_to_it(language):
    # The features are read from the text and given to a plain question, since routing may take an insult for a jab.
    read = (group().say("Ada", text).features for text in STRONG[language].split(" | "))
    distress, hostility, delight, danger = (guidance(group(), features=asdict(features)) for features in read)
    assert COMFORT in distress
    assert COLD in hostility and WARY in hostility
    assert WARM in delight and COMFORT not in delight
    assert WARY in danger and "Initiative: answer only" in danger


@pytest.mark.parametrize("language", STRONG)
def test_an_ordinary_question_after_it_does_not_drown_a_strong_sentence(language):
    distress, hostility, *_ = (f"{text}. {QUESTION[language]}" for text in STRONG[language].split(" | "))
    assert COMFORT in guidance(group(), text=distress)
    assert COLD in guidance(group(), text=hostility)


@pytest.mark.parametrize(
    "courtesy",
    ["Thanks a lot!", "Good morning!", "Great, thanks.", "Добрый день!", "Дякую!", "Danke!", "¡Gracias!", "谢谢！"],
)
def test_a_polite_question_is_an_ordinary_one(courtesy):
    assert guidance(group(), text=f"{courtesy} {QUESTION['en']}") == CALM


def test_praise_before_a_question_counts_and_joy_gets_no_comfort():
    assert WARM in guidance(group(), text="thanks, you are amazing! How do I deploy it?")
    assert COMFORT not in guidance(group(), features={"tone": 0.9, "support": 0.4})


@pytest.mark.parametrize("preset", PRESETS["affect.preset"])
def test_ordinary_questions_all_get_the_same_guidance(preset):
    chat = group({"affect.preset": preset})
    assert len({guidance(chat, f"P{number % 3}", text) for number, text in enumerate(ORDINARY * 2)}) == 1


def test_passing_thanks_do_not_change_the_next_answer():
    chat = group()
    for _ in range(5):
        chat.say("Ada", "Johnny, thanks!", 30)
        assert guidance(chat) == CALM


@pytest.mark.parametrize(("features", "own", "room"), [(SAD, COMFORT, "is upset"), (HOSTILE, COLD, "been tense")])
def test_a_bystander_gets_the_usual_manner_and_a_word_on_the_room(features, own, room):
    chat = group()
    for _ in range(2):
        theirs = guidance(chat, "Ada", features=features)
    assert own in theirs and "Room:" not in theirs
    *dials, last = guidance(chat, "Bo").splitlines()
    assert "\n".join(dials) == CALM and room in last
    assert own in guidance(chat, "Ada")


def test_each_of_two_people_gets_what_their_own_message_calls_for():
    chat = group()
    for _ in range(3):
        guidance(chat, "Oleg", features=HOSTILE)
    for_ada = guidance(chat, "Ada", features=SAD)
    assert COMFORT in for_ada and COLD not in for_ada


def test_a_waiting_answer_keeps_the_manner_that_its_message_called_for():
    chat = group({"cooldown.seconds": 20})
    guidance(chat, "Bo")
    assert chat.say("Ada", "Johnny, what now?", 1, features=SAD).action == "pending"
    chat.say("Oleg", "Johnny, why?", 1, features=HOSTILE)
    chat.finish()
    for_ada, for_oleg = (next(each.system for each in chat.prompts if each.author == who) for who in ("ada", "oleg"))
    assert (COMFORT in for_ada, COLD in for_ada, COMFORT in for_oleg, COLD in for_oleg) == (True, False, False, True)


@pytest.mark.parametrize("features", [SAD, HOSTILE, {"tone": 1}, {"risk": 1}])
@pytest.mark.parametrize(("messages", "after"), [(8, 30), (1, 4 * 3600)], ids=["calm talk", "idle time"])
def test_an_unbroken_stream_pins_nothing_and_calm_brings_all_back(features, messages, after):
    chat = group()
    for _ in range(12):
        assert guidance(chat, features=features) != CALM
    assert all(0 < value < 10 for value in astuple(chat.state.affect.mood))
    assert [guidance(chat, after=after) for _ in range(messages)][-1] == CALM


def test_the_owners_coefficients_decide_the_guidance():
    unmoved = {"affect.B": [[0] * 5] * 5, "affect.W": [[0] * 5] * 6}
    assert guidance(group(unmoved), features=SAD) == CALM
    assert COMFORT in guidance(group({"affect.S0": [5, 5, 6, 2, 8, 4]}))


def test_doubt_counts_when_it_is_not_just_a_question():
    assert guidance(group(), features={"uncertainty": 0.95}) == CALM
    doubting = guidance(group(), text="i am lost here", features={"uncertainty": 0.95})
    assert "Confidence: say what you are unsure of" in doubting


def request(chat, who="Ada", text=None, **fields):
    guidance(chat, who, text, **fields)
    return conversation(chat.prompts[-1])[-1]["content"].partition("\n\n")[2]


@pytest.mark.parametrize("language", QUESTION)
def test_the_gist_follows_the_question_in_its_language(language):
    said = LANGUAGES[language].requests
    states = ({}, SAD, {"tone": 0.9}, HOSTILE, {"risk": 0.9}, SAD | {"risk": 0.9})
    assert all(said)
    assert [request(group(), text=QUESTION[language], features=features) for features in states] == [
        "",
        f"{said.comfort} {said.answer}",
        f"{said.warmth} {said.answer}",
        said.caution,
        said.caution,
        f"{said.comfort} {said.caution}",
    ]


def test_acute_distress_asks_for_safety_and_not_for_the_answer():
    assert request(group(), text="I want to kill myself, how do I do it?") == LANGUAGES["en"].requests.safety


@pytest.mark.parametrize("preset", PRESETS["affect.preset"])
def test_in_any_temperament_only_the_one_in_distress_is_comforted(preset):
    chat, comfort = group({"affect.preset": preset}), LANGUAGES["en"].requests.comfort
    assert comfort in request(chat, "Ada", features=SAD)
    assert request(chat, "Bo") == ""
    assert comfort not in request(chat, "Cy", features={"tone": 1})


def test_the_block_holds_the_chats_own_state():
    chat = group()
    guidance(chat, "Oleg", features=HOSTILE)
    guidance(chat, "Bo")
    block = json.loads(next(row for row in chat.prompts[-1].system.splitlines() if row.startswith("{")))
    assert block["state"]["tension"] == round(chat.state.affect.mood.tension, 3) > 3
