"""Phrases that show what a message is doing, in English, Russian and Chinese. None is about any subject.

Every pattern reads the lower-case words of a text, with a space before each and none between Chinese characters.
"""

import re
from functools import cache
from typing import NamedTuple

from reticent.processors.languages import either
from reticent.processors.routing.words import OPENERS


class Cues(NamedTuple):
    # These open the message, after any fillers.
    going_on: re.Pattern[str]  # "and on Windows"
    asking: re.Pattern[str]  # "how do I", with no question mark
    acknowledging: re.Pattern[str]  # all of it: "ok got it"
    # These stand anywhere.
    requesting: re.Pattern[str]  # "shorter please"
    reporting: re.Pattern[str]  # trouble: "it says permission denied"
    to_the_room: re.Pattern[str]  # "who wants coffee"
    leaving: re.Pattern[str]  # "I'm off to lunch"


_ENGLISH = {
    "going_on": "and but or also plus except actually no nope (?:in|for|with|without)(?:_\\w+){1,2}$",
    "asking": """(?:what|how|where|when|why|which|who)s?(?!_an?_(?!\\w+_is)) (?:do|did)_(?:i|you|it)
        (?:is|are|does|can|could|should|would|will)_\\w+
        help tell show explain give make write rewrite translate summari[sz]e shorten simplify expand elaborate continue
        list describe compare convert define draw find check fix add remove change use try repeat say do go_on
        recommend suggest calculate keep_going another more again""",
    "acknowledging": "(?:got|did|fixed)_it makes_sense i_see will_do sounds_good fair_enough good_(?:one|to_know)",
    "requesting": """please pls plz you your youre u how_(?:to|do|can) i_(?:meant?|asked|said|wonder) examples? instead
        (?:need|want)_(?:it|that|help|more|to_know|an?_\\w*_?(?:way|version)) id_rather i_prefer (?:it|them)$""",
    "reporting": """errors? exception fatal warning denied invalid fail\\w* crash\\w* hangs stuck wrong incorrect
        it_(?!is\\b|was\\b|has_been|feels|looks|rain|snow)\\w+(?:s|ed) tried
        (?:it|that|this)_(?:\\w+_)?(?:says?|said|shows?|gives?|gave|prints?|returns?|asks|wants|throws|work\\w*)
        (?:\\w+nt|not)_(?:\\w+_)?(?:work\\w*|help\\w*|exist|found|find|understand|follow|get_it|run|start|open|what|right)
        (?:wont|cant)_(?:boot|load|build|compile|connect|install) is_(?:down|missing|empty) confused broken?
        no_(?:such|luck|change|effect|output) nothing_(?:happen|change)\\w* same_(?:thing|problem|result|issue)
        still_(?:nothing|no|not|the|there|get\\w*|\\w+nt) too_(?:long|short|complicated|vague|technical) i_feel""",
    "to_the_room": """any(?:one|body|1) every(?:one|body) guys folks yall you_all shall_we (?:are|do)_we
        lets(?!_try|_say|_use|_me|_you) who(?:s|_is)?_(?:wants|else|up|in|coming|going|joining|free|around|here)""",
    "leaving": """bye brb bbl afk gtg g2g cya ttyl good_?night see_(?:you|ya|u) talk_later
        (?:im|am)_(?:off|out|leaving|heading) off_to heading_(?:out|home|off) back_in be_(?:right_)?back
        (?:gotta|have_to|need_to)_(?:go|run|leave)$""",
}
_RUSSIAN = {
    "going_on": "а(?!_у_нас|_я_|_мы_) но или еще нет неа (?:для|без|на|под)_\\w+$",
    "asking": """как(?!_же|_хорошо|_я_|_то) что(?!_то) почему зачем где когда куда сколько можно давай
        помоги (?:под|рас|пере)?скажи покажи объясни поясни (?:на|пере|рас|о)пиши найди ответь проверь глянь посмотри
        переведи напомни пришли удали вычисли сделай дай приведи сократи упрости продолж(?:и|ай) повтори добавь убери
        исправь замени сравни перечисли нарисуй уточни \\w+уй как\\w+_из""",
    "acknowledging": "так_и_сделаю все_(?:понятно|ясно|получилось|работает)",
    "requesting": """пожалуйста плиз ты тебя тебе тво\\w+ можешь имела?_в_виду просила? примера?
        (?:по)?(?:подробнее|проще) нуж\\w+_(?:\\w+_)?(?:для|без|чтобы)""",
    "reporting": """ошибк\\w+ пишет выдает говорит ругается падает (?:по)?пробовала? неверно неправильно
        не_(?:\\w*работа(?:ет|ло|ют)|помог\\w+|получ\\w+|выходит|вышло|понял\\w?|понимаю|наход\\w+|найден\\w?)
        не_(?:то|так|могу_найти) непонятно не_\\w+[ае]тся ничего_не все_равно то_же_самое
        нет_(?:тако\\w+|прав|доступа) слишком пуст(?:о|ой|ая) мне_(?:\\w+_)?(?:плохо|страшно|одиноко)""",
    "to_the_room": """кто_(?:нибудь|нить|со_мной|идет|пойдет|хочет|будет|еще|за|на|сегодня)
        ребята? народ всем пойдем(?:те)? идем го""",
    "leaving": """пока$ до_(?:завтра|встречи|связи|вечера) спокойной я_(?:пошел|пошла|побежала?|ушел|ушла|спать)
        убегаю отойду""",
}
_CHINESE = {
    "going_on": "那(?!我|个|天) 但 可是 不过 还有 然后 如果 不是",
    "asking": "请(?![假客]) 用 继续",
    "acknowledging": "了 知道了",
    "requesting": """[你您] 帮我 给我 告诉我 解释 举个? 例子 详细 [简短单]一?点 再[来说讲写给] 换[一个成] [改写]成 翻译
        我是说 我的意思""",
    "reporting": """报错 错误 错了 失败 不对 不行 没用 不管用 没反应 找不到 [不没][看听太]?(?:懂|明白) 提示 显示
        试[了过] 没有这个 还是[不没一] 权限 太[长短难复]""",
    "to_the_room": "大家 各位 你们 有人 咱们 一起 谁[要想去来]",
    "leaving": "再见 拜拜 晚安 回见 明天见 [先我]走了 下班了 我先?去.{1,3}了",
}
_FILLERS = " ".join(word for word, kind in OPENERS.items() if kind in ("assent", "thanks", "reaction"))


@cache
def cues(only_english: bool) -> Cues:
    """Plain ASCII needs only the English phrases, which are several times faster to look for."""

    def phrases(kind: str) -> str:
        if only_english:
            return rf" {either(_ENGLISH[kind])}\b"
        return rf"(?: {either(f'{_ENGLISH[kind]} {_RUSSIAN[kind]}')}(?![a-zа-я])| ?{either(_CHINESE[kind])})"

    fillers = rf"(?: ?{either(f'{_FILLERS} so now then just теперь и')}(?![a-zа-я])){{0,3}}"
    openings = (phrases("going_on"), phrases("asking"), f"(?:{phrases('acknowledging')})?{fillers}$")
    return Cues(*(re.compile(fillers + each) for each in openings), *map(re.compile, map(phrases, Cues._fields[3:])))
