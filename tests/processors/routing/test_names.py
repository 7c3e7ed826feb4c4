from unicodedata import normalize

import pytest

from reticent.processors.routing.names import Names
from reticent.schemas.events import Author, Message
from reticent.schemas.reasons import Reason
from reticent.schemas.settings import Bot
from reticent.streams.settings.models import load_models
from tests.processors.routing.cases import cases

BOT = Bot(
    username="johnny_bot", names=("Johnny", "Джонни", "Маша", "Маш", "Алёна", "Петя", "小明", "ジョニー", "Mr Robot")
)
KINDS = load_models().addressing.kinds
NAMES = Names(BOT, KINDS)


def spot(text, names=NAMES, **fields):
    return names.spot(Message(chat="c", id="1", ts=0, author=Author("ada"), text=text, **fields))


@cases("""
    @johnny_bot help ¦ 😀 @johnny_bot help ¦ 😀@JOHNNY_BOT help ¦ is it down, @Johnny_Bot? ¦ (@johnny_bot) ¦ @Johnny hi
    thanks @johnny_bot. ¦ 请问@johnny_bot怎么重启 ¦ `ls` fails, @johnny_bot why? ¦ see https://a.example/x @johnny_bot
    /status@johnny_bot ¦ /status@Johnny_Bot now ¦ cc:@johnny_bot ¦ ok.@johnny_bot help ¦ @bo/@johnny_bot help
    ＠johnny_bot help
""")
def test_the_handle_is_a_mention(text):
    assert spot(text).reason is Reason.MENTION


@cases("""
    ops@johnny_bot.example ¦ write to johnny@example.org ¦ johnny.smith@example.org ¦ mail johnny+bots@example.org
    @johnny_bot2 hi ¦ @johnny_bot_dev hi ¦ @not_johnny_bot hi ¦ @johnny_bot@social.example hi ¦ @johnny_bot.example
    https://t.me/johnny_bot ¦ t.me/johnny_bot ¦ https://example.org/@johnny_bot?x=1 ¦ www.example.org/?q=johnny
    https://example.org/a,johnny,b ¦ johnny.example.org is up ¦ example.org/@johnny_bot ¦ /home/johnny ¦ johnny.py
    `@johnny_bot help` ¦ run ```send("Johnny, hi")``` ¦ ``a ` @johnny_bot`` ¦ #johnny ¦ USER=johnny ¦ > Johnny, why?
    Johnnycake, anyone? ¦ bigjohnny, hi ¦ johnny5, hi ¦ johnny-five, hi ¦ johnny_walker: hi ¦ Машина сломалась
    Ромашка, привет ¦ Машу рукой ¦ @Джонни2 привет ¦ johnny_bot.log is huge
""")
def test_a_name_inside_something_else_is_nothing(text):
    call = spot(text)
    assert (call.reason, call.text) == (None, text)


@cases("""
    Johnny Depp is a great actor ¦ johnny depp is a great actor ¦ Johnny Cash, what a voice ¦ Johnny B. Goode rocks
    Johnny Walker or Jack Daniels? ¦ Johnny Depp's new film is out ¦ johnny cash died in 2003 ¦ Johnny O'Neil called
    johnny depp movies are great ¦ Johnny van Doorn is Dutch ¦ hey, Johnny Depp won ¦ my cousin Johnny is visiting
    Джонни Депп отличный актёр ¦ Джонни Депп снялся в новом фильме? ¦ Маша Иванова, зайди ¦ Маша Петренко придёт?
    Маша и Медведь лучший мультик ¦ 小明·德普是个好演员 ¦ 小明德普是个好演员 ¦ Johnny Depp是个好演员 ¦ 李小明，你来一下
""")
def test_someone_elses_name_is_no_call(text):
    assert spot(text).reason in (None, Reason.ABOUT_BOT)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("listed_form", ["NFC", "NFD"])
@pytest.mark.parametrize("name", ["Алёна", "Андрей", "José", "조니"])
def test_composed_and_decomposed_letters_are_the_same(name, listed_form, form):
    names = Names(Bot(names=(normalize(listed_form, name),)), KINDS)
    call = spot(normalize(form, f"{name}, налей чай"), names)
    assert (call.reason, call.text) == (Reason.NAMED, "налей чай")


def test_a_verbatim_span_is_counted_in_the_text_as_it_came():
    text = normalize("NFD", "ёёёёёёёё: Johnny, why?")
    assert spot(text, verbatim=((0, 16),)).reason is Reason.NAMED
    assert spot(text, verbatim=((18, 24),)).reason is None


def test_a_name_in_a_block_of_code_or_a_verbatim_span_is_nothing():
    assert spot("```\n@johnny_bot help\n```").reason is None
    assert spot("😀 Johnny, help", verbatim=((2, 14),)).reason is None
    assert spot("x = 1 @johnny_bot why?", verbatim=((0, 5),)).reason is Reason.MENTION


@cases("""
    Johnny, why? ¦ JOHNNY HELP ¦ johnny: hi ¦ Johnny ¦ Johnny? ¦ Johnny! ¦ Johnny how do I undo that ¦ Johnny ^^
    hey johnny can you check this ¦ what do you think, Johnny? ¦ what do you think Johnny ¦ thanks Johnny
    ok, Johnny, and now? ¦ Johnny is it safe to reboot? ¦ Johnny does this work ¦ Johnny is docker running?
    Johnny did you see the log ¦ Johnny tell me a joke ¦ Johnny need help ¦ how do I install docker Johnny?
    The build broke. Johnny what now? ¦ can you help Johnny? ¦ good morning Johnny ¦ 😀 Johnny help ¦ Johnny - why?
    tell me Johnny how does it work ¦ Johnny what's a monad ¦ Johnny and how do I undo it? ¦ Johnny you are wrong
    Johnny windows won't boot ¦ mr  robot, hi ¦ Johnny, is the server broken? ¦ **Johnny**, help ¦ Johnny...help
    Johnny please explain ¦ Johnny my build failed ¦ Johnny thoughts? ¦ Johnny, Bo is asking about backups
    I have a question for you Johnny ¦ Johnny.how do I restart it? ¦ Johnny briefly explain DNS ¦ Johnny, "why"?
    shut up Johnny ¦ you're useless Johnny ¦ Johnny got a minute? ¦ Джонни хватит
    Маш, помоги ¦ маша помоги ¦ Алена, привет ¦ АЛЁНА как дела ¦ Пётя, привет ¦ а ты что думаешь Джонни
    Джонни как поднять сервис ¦ эй Джонни подскажи команду ¦ спасибо Джонни ¦ Джонни ты сломался? ¦ Джонни привет
    скажи Джонни как это работает ¦ как это исправить Джонни? ¦ Джонни, сломался сервер ¦ Джонни у меня упал сервер
    Джонни открой окно ¦ Джонни можешь помочь ¦ Джонни а почему небо синее ¦ Джонни что такое докер ¦ Маш а где логи
    Джонни сервер упал что делать ¦ Джонни не подскажешь время ¦ Джонни кто это сделал? ¦ Джонни — помоги
    小明，怎么重启？ ¦ 小明帮我看看 ¦ 小明你好 ¦ 请问小明这个怎么弄 ¦ 你觉得呢小明 ¦ 小明今天天气怎么样 ¦ 谢谢小明
    小明在吗 ¦ 小明讲个笑话 ¦ 这个怎么弄，小明？ ¦ Johnny帮我看看 ¦ 你好Johnny ¦ 小明说说你的看法 ¦ 小明服务器挂了怎么办
    我想问一下小明怎么重启服务 ¦ 小明重启服务 ¦ ジョニー教えて ¦ ねえジョニー、元気？ ¦ ありがとうジョニー
    Johnny What is a mutex? ¦ Johnny Explain recursion ¦ Johnny Bot, hi ¦ Johnny can't you just list them?
    Johnny docker is down ¦ Johnny, who is Johnny Depp? ¦ Bo and Johnny, any ideas? ¦ Johnny and Bo: any ideas?
    Question for Johnny: why? ¦ <bo> Johnny, why? ¦ Джонни Посоветуй фильм ¦ 这个报错是什么意思小明
    hey Johnny got any tips? ¦ ну-ка Джонни объясни
""")
def test_a_vocative_is_a_call(text):
    assert spot(text).reason is Reason.NAMED


@cases("""
    I think Johnny is broken today ¦ Johnny is broken ¦ Johnny is down again? ¦ Johnny's answer was wrong
    Johnny said it would work ¦ Johnny keeps repeating itself ¦ Johnny just crashed ¦ lol Johnny doesn't get it
    did you ask Johnny? ¦ what do you think of Johnny? ¦ ask Johnny ¦ I hate Johnny ¦ who broke Johnny?
    have you tried Johnny ¦ how do I mute Johnny? ¦ is Johnny down? ¦ why is Johnny so slow ¦ Johnny can't count
    Johnny and Bo are both wrong ¦ our bot, Johnny, is down ¦ Johnny, the bot, is down ¦ just type "Johnny, help"
    yeah, Johnny was useless yesterday ¦ Bo, Johnny told me that too ¦ ask Johnny how to do it ¦ Johnny did it again
    we should replace Johnny ¦ Johnny will know ¦ thanks to Johnny it works ¦ does Johnny know Python? ¦ Johnny sucks
    Джонни опять сломался ¦ по-моему Джонни сегодня тупит ¦ Джонни, кажется, завис ¦ спроси у Джонни ¦ спроси Джонни
    Джонни вчера сказал то же самое ¦ Джонни не работает ¦ что ты думаешь про Джонни? ¦ Маша уже ответила
    кто сломал Джонни? ¦ Джонни — это наш бот ¦ Джонни какой-то странный ¦ а Джонни умеет рисовать? ¦ Джонни тупой
    напиши «Джонни, помоги» ¦ как отключить Джонни? ¦ у Джонни проблемы
    小明又坏了 ¦ 我觉得小明今天坏了 ¦ 小明的回答不对 ¦ 你问问小明 ¦ 小明说可以 ¦ 小明怎么不说话了 ¦ 小明是不是挂了
    lol, Johnny again ¦ 小明总是答非所问 ¦ 这个小明真笨 ¦ 小明今天好像有问题 ¦ 小明星来了 ¦ ジョニーは壊れている
    Johnny (the bot) is down ¦ Johnny = best bot ¦ по-моему, Маша сломалась ¦ а Джонни вообще живой? ¦ 小明也不知道
    Алёна какой-то бред пишет ¦ 小明今天没说话 ¦ Johnny misread my question
""")
def test_talk_about_the_bot_is_no_call(text):
    call = spot(text)
    assert (call.reason, call.text) == (Reason.ABOUT_BOT, text)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Johnny, why?", "why?"),
        ("what do you think, Johnny?", "what do you think?"),
        ("hey Johnny can you help", "hey can you help"),
        ("@johnny_bot ^^", "^^"),
        ("Johnny", ""),
        ("Johnny @johnny_bot", ""),
        ("/mute@johnny_bot 1h", "/mute 1h"),
        ("小明，怎么重启？", "怎么重启？"),
        ("Johnny, why is Johnny slow?", "why is Johnny slow?"),
    ],
)
def test_the_call_is_cut_out_of_the_text(text, left):
    assert spot(text).text == left


def test_a_command_for_another_bot_is_not_ours_whatever_follows():
    assert spot("/status@other_bot").reason is Reason.OTHER_BOT
    assert spot("/ask@johnny_bot2 Johnny, hi").reason is Reason.OTHER_BOT


def test_a_bot_without_names_is_never_named():
    assert spot("Johnny, @johnny_bot, hi", Names(Bot(), KINDS)).reason is None


@pytest.mark.parametrize("name", ["c++", "[bot]", "R2.D2", "|trey|", "İpek", "Straße", "🤖", "Ёжик", "จอห์นนี่"])
def test_any_name_can_be_called(name):
    assert spot(f"{name}, help", Names(Bot(names=(name,)), KINDS)).reason is Reason.NAMED


@cases("""
    oye Johnny qué hora es ¦ Johnny ayúdame con esto ¦ gracias Johnny ¦ ¿qué opinas, Johnny? ¦ Johnny wie spät ist es
    sag mal Johnny kannst du rechnen ¦ danke Johnny ¦ Johnny me explica isso ¦ oi Johnny tudo bem? ¦ valeu Johnny
    Джонни підкажи рецепт ¦ дякую Джонни ¦ Джонни що таке докер
""")
def test_a_vocative_is_a_call_in_the_other_languages(text):
    assert spot(text).reason is Reason.NAMED


@cases("""
    creo que Johnny está roto ¦ pregúntale a Johnny ¦ Johnny dijo que no ¦ Johnny hat das gestern gesagt
    frag doch mal Johnny ¦ ich glaube Johnny ist kaputt ¦ o Johnny tá fora do ar ¦ pergunta pro Johnny
    Johnny errou de novo ¦ Джонни знову зламався ¦ спитай у Джонни
""")
def test_talk_about_the_bot_is_no_call_in_the_other_languages(text):
    assert spot(text).reason is Reason.ABOUT_BOT


@cases("""
    Jonny, what time is it? ¦ johny how do I zip a folder ¦ Jhonny, help ¦ Johnnyyy help me ¦ Johnnie, are you there?
    what do you think, Jonny? ¦ Джони, подскажи рецепт ¦ Джонничка, подскажи рецепт ¦ Машо, підкажи рецепт
    Машенька, помоги ¦ Петю, допоможи ¦ bot, what time is it? ¦ hey bot can you translate this ¦ бот, сколько времени?
    机器人，现在几点？ ¦ robô, que horas são? ¦ Bot, wie spät ist es? ¦ Johnny 🤖 what time is it? ¦ Johnny🤖, help
""")
def test_a_misspelt_inflected_or_generic_name_is_a_call(text):
    assert spot(text).reason is Reason.NAMED


@cases("""
    John, lunch? ¦ Jenny, lunch? ¦ Ronny, lunch? ¦ Миша, обедать? ¦ Jonny said he is late ¦ the bot is broken
    bot traffic doubled last week ¦ both, I think ¦ robot vacuum broke again ¦ бот опять сломался ¦ ботинки промокли
    扫地机器人又坏了 ¦ @bot help ¦ `bot, hi`
""")
def test_a_word_that_is_only_like_a_name_is_no_call(text):
    assert spot(text).reason is None


@pytest.mark.parametrize(
    "name", ["Johnny 🤖", "🤖 Johnny", "[johnny]", "johnny|away", "Johnny Bot", "johnny_bot", "Johnny2"]
)
def test_a_decorated_name_is_called_without_its_decoration(name):
    call = spot("Johnny, what time is it?", Names(Bot(names=(name,)), KINDS))
    assert (call.reason, call.text) == (Reason.NAMED, "what time is it?")
