"""Small classes of words that shape a conversation, in English, Russian and Chinese. None is about any subject.

The model sees only the classes, so what it learns from English logs carries over to the other two languages.
"""

import re
from unicodedata import normalize

_OPENERS = {
    "assent": """ok okay okey oki k kk yes yeah yea yeh ya yah yep yup sure right alright true indeed exactly correct
        agreed gotcha got done fine да ага угу ок окей ладно хорошо понял поняла понятно ясно верно точно конечно
        готово 好 好的 好吧 嗯 是的 对 对的 明白 懂了 行 收到 了解""",
    "denial": "no nope nah not nothing never still same nvm нет неа не ничего 不 不是 不行 没 没有 还是",
    "thanks": """thanks thank thx thanx thnx tnx ty cheers great cool nice awesome perfect excellent sweet good np
        спасибо спс благодарю отлично круто супер класс 谢谢 多谢 感谢 太好了 不错""",
    "reaction": """oh ohh ooh ah ahh ahhh aha hm hmm hmmm hmmmm hrm huh eh um umm uh uhm er erm err ugh wow oops whoops
        lol heh hehe haha hahaha damn meh argh weird strange odd interesting sorry wait well о ой ох ах ого хм хмм эм
        ну блин странно извини прости стоп погоди подожди хаха ахах 哦 噢 啊 哈哈 呃 额 咦 等等 奇怪""",
    "link": """and but so or also then because cause though however anyway btw plus now actually maybe just like if
        а и но или так тогда еще значит потому кстати теперь может просто если
        那 那么 但 但是 可是 不过 还有 然后 所以 而且 如果 另外""",
    "asking": """what whats how why where when which who как что почему зачем где когда какой какая какие кто куда
        сколько 怎么 什么 为什么 为啥 哪 如何 谁""",
    "inverted": "is are was do does did can could will would should have has можно можешь разве 能 可以 是不是 有没有",
    "self": "i im ive id my me we я у мне мой моя мы 我 我们",
    "you": "you u youre your try use ты тебе вы попробуй 你 您 试试",
    "pointer": "it its that thats this there they these those это этот там оно он она они 这 这个 那个 它",
    "greeting": "hi hello hey hiya yo morning greetings howdy bye question привет здравствуйте эй вопрос 请问 你好",
    "room": """guys folks all everyone everybody anyone anybody someone people team всем ребят ребята народ коллеги
        друзья парни девочки 大家 各位 你们 有人 兄弟们 朋友们""",
}
OPENER_KINDS = tuple(_OPENERS)
OPENERS = {word: kind for kind, listed in _OPENERS.items() for word in listed.split()}


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


ROOM = word_set(_OPENERS["room"] + " somebody any1 some1 yall кто 谁") - {"all", "team", "people"}
YOU = word_set("you u your youre ur yours ты тебя тебе твой твоя твое вы вас вам 你 您")
SELF = word_set("i im ive my me я меня мне мой моя 我")
POINTERS = word_set("it its that thats those them это этого этим его ее их там так 这 那 它 这个 那个")
THIRD = word_set("he she him his her hes он она ему ей 他 她")
THANKS = word_set("thanks thank thx thanx thnx tnx ty cheers спасибо спс благодарю 谢 谢谢 多谢 感谢")
_COMMON = word_set(
    """that this with have what when from there they then your just about would will like know does dont want need some
    into should could here only also think which been were thats cant если чтобы когда только тоже есть надо можно
    этот меня тебя было будет"""
)

READ_CHARS = 200
_MAX_STEMS = 10
HAN_START = "\u3400"
_HAN = f"{HAN_START}-\u9fff"
_HAN_OPENERS = sorted((word for word in OPENERS if word >= HAN_START), key=lambda word: (-len(word), word))
_WORDS = re.compile("|".join([f"[^\\W_{_HAN}]+", *_HAN_OPENERS, "[^\\W_]"])).findall
_HAN_QUESTION = re.compile("[？吗呢]|怎么|什么|啥|如何|多少|哪[个里些]|(.)不\\1|有没有").search  # often has no mark
_HAN_PAIRS = re.compile(f"[{_HAN}]{{2}}").findall
_ASCII_WORDS = bytes(code if code < 128 and chr(code).isalnum() else ord(" ") for code in range(256)).lower()


def composed(text: str) -> str:
    """Some keyboards and files spell й or é as a letter and a mark."""
    return normalize("NFC", text)


def is_question(text: str) -> bool:
    return "?" in text or (not text.isascii() and _HAN_QUESTION(text) is not None)


def words(text: str) -> list[str]:
    """Lower-case words without apostrophes. A Chinese character is a word, unless it is part of an opener."""
    text = text[:READ_CHARS]
    if text.isascii():  # the same result, several times faster
        return text.encode().translate(_ASCII_WORDS, b"'").decode().split()
    return _WORDS(composed(text).lower().replace("ё", "е").replace("'", "").replace("’", ""))


def stems(text: str, its_words: list[str]) -> set[str]:
    """Pieces of the words that carry a subject, to look for in other lines."""
    found = [word[:5] for word in its_words if len(word) > 3 and word not in _COMMON]
    if not text.isascii():
        found += _HAN_PAIRS(text[:READ_CHARS])
    return set(found[:_MAX_STEMS])
