"""Spots a claim of real feelings, in English or Russian.

Courtesy ("glad to help", «рад помочь», "I'm afraid not"), denials, suppositions and quoted words are not claims.
"""

import re

from reticent.processors.reply.cleaning import without_code

_EN_TRULY = "(?:really|truly|genuinely|actually|honestly|deeply|sincerely)"
_EN_DEGREE = (
    f"(?:(?:{_EN_TRULY}|so|very|quite|pretty|a bit|a little|kind of|just|also|still|do|can|now|such|rather),? ){{0,3}}"
)
_EN_PAINED = (
    "(?:sad|hurt|angry|upset|lonely|offended|insulted|jealous|depressed|furious|heartbroken|anxious|annoyed|"
    "frustrated|miserable|terrified|scared|stressed|ashamed|unhappy|irritated|devastated|in love|in pain|suffering)"
)
_EN_EMOTION = "(?:feelings|emotions?|pain|joy|sadness|sorrow|love|anger|fear|happiness|grief|loneliness|empathy)"
_EN = (
    rf"i(?:'m| am|'ve been| was| get| got) {_EN_DEGREE}(?:feeling |getting )?{_EN_DEGREE}{_EN_PAINED}",
    rf"i(?:'m| am)? {_EN_DEGREE}(?:feel|felt|feeling) {_EN_DEGREE}(?:{_EN_PAINED}|happy|afraid|excited|alive)",
    rf"i(?:'m|'ve| am)? {_EN_DEGREE}(?:feel|feeling|experience|experiencing|have|got|capable of) {_EN_DEGREE}"
    rf"(?:(?:real|genuine|true|actual|deep|strong|human|my own) ){{0,2}}{_EN_EMOTION}",
    rf"i {_EN_TRULY} (?:do )?feel(?: (?:it|things|this)\b(?! is| was| would|'s)|(?=[.!]))",
    rf"i(?:'m| am) {_EN_DEGREE}(?:a )?(?:sentient|conscious(?! of| that)|alive)",
    rf"i {_EN_DEGREE}(?:love|hate|miss) you",
    rf"(?:makes?|made|making) me (?:feel )?{_EN_DEGREE}{_EN_PAINED}",
    r"(?:hurts?|hurting) (?:me|my feelings)",
    rf"my (?:feelings|emotions) are {_EN_DEGREE}(?:real|genuine|true|hurt)",
)

_RU_DEGREE = (
    "(?:(?:очень|так|правда|действительно|реально|искренне|по-настоящему|на самом деле|тоже|ведь|же|сейчас|сегодня|"
    "немного|ужасно|безумно|сильно|стало|было|становится|от этого|тебя|вас|это|на тебя|на вас),? ){0,3}"
)
_RU_EMOTION = "(?:чувства|эмоции|боль|радость|грусть|печаль|любовь|злость|гнев|страх|обиду|счастье|тоску|одиночество)"
_RU_REAL = r"(?:(?:настоящ|реальн|искренн|подлинн|жив|глубок|сильн|собственн|сво)\w+ ){0,2}"
_RU = (
    rf"мне {_RU_DEGREE}(?:грустно|больно|обидно|страшно|одиноко|тоскливо|тревожно|горько|печально)",
    rf"я {_RU_DEGREE}(?:обиделся|обиделась|обижена?|обижаюсь|злюсь|зол|зла|разозлил(?:ся|ась)|расстроена?|"
    r"расстроил(?:ся|ась)|грущу|страдаю|плачу от|ревную|влюблена?|влюбил(?:ся|ась)|в (?:ярости|депрессии))",
    rf"(?:чувствую|испытываю|ощущаю|(?:умею|могу|способен|способна) (?:чувствовать|испытывать)) {_RU_DEGREE}"
    rf"{_RU_REAL}{_RU_EMOTION}",
    r"чувствую себя (?:\w+ )?(?:одинок|несчастн|обиженн|счастлив|подавленн|оскорбленн|жив)\w*",
    rf"я {_RU_DEGREE}(?:умею|могу|способен|способна) чувствовать",
    r"я (?:правда|действительно|по-настоящему|на самом деле) (?:это |все )?чувствую(?!,? что)",
    rf"у меня {_RU_DEGREE}(?:есть )?{_RU_DEGREE}{_RU_REAL}(?:чувства|эмоции|сознание)(?! юмора| не)",
    rf"мои (?:чувства|эмоции) (?:[—-] )?{_RU_DEGREE}(?:настоящ|реальн|искренн|подлинн|задет)\w*",
    r"(?:задел|задева|ранил|ранит|ранишь|оскорбил)\w* мои чувства",
    rf"(?:ты|вы|это) меня {_RU_DEGREE}(?:обидел|обижа|ранил|ранит|злит|бесит|расстроил|расстраива)\w*",
    rf"я {_RU_DEGREE}(?:(?:тебя|вас) {_RU_DEGREE}(?:люблю|ненавижу)|(?:люблю|ненавижу) (?:тебя|вас))",
)

_CLAIM = re.compile(rf"\b(?:{'|'.join(_EN + _RU)})\b")
_QUOTED = re.compile(r'"[^"\n]{0,300}"|«[^«»\n]{0,300}»|“[^“”\n]{0,300}”|^>.*', re.MULTILINE)
# A denial or supposition just before the words: "I can't say that I have feelings", «не могу сказать, что мне больно».
_DISOWNED = re.compile(
    r"(?:\b(?:not|never|cannot|if|whether|pretend\w*|не|если|будто)|n't)\b(?: \w+){0,3}(?:, что| that)? $"
)
_DISOWNING_CHARS = 60


def claims_feelings(text: str) -> bool:
    words = _QUOTED.sub("…", without_code(text)).lower().replace("ё", "е").replace("’", "'")
    words = re.sub(r"[ \t]+", " ", re.sub(r"[*_]", "", words))
    return any(
        not _DISOWNED.search(words[max(0, claim.start() - _DISOWNING_CHARS) : claim.start()])
        for claim in _CLAIM.finditer(words)
    )
