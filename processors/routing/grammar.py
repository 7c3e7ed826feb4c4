"""What the words on either side of a name say about its role, in English, Russian and Chinese.

Every pattern reads lower-case text with ё as е, and one clause with no punctuation but a final question mark.
Repeats are bounded or possessive, so that no text can make a pattern backtrack for long.
"""

import re
from functools import cache
from typing import NamedTuple


class Grammar(NamedTuple):
    lead_in: re.Pattern[str]  # all that stands before the name, and leaves it at the head of its clause: "hey"
    complete: re.Pattern[str]  # a clause before the name that has no place left for it: "what do you think"
    governs: re.Pattern[str]  # a clause before the name that needs it: "what do you think of"
    predicate: re.Pattern[str]  # words after the name that make it their subject: "is broken"
    appeal: re.Pattern[str]  # words after the name that are surely said to someone: "can you"
    plain_call: re.Pattern[str]  # what else may follow a call at the head of a clause


def either(words: str) -> str:
    """A pattern for any of these words. An underscore stands for a space."""
    return "(?:" + "|".join(words.split()).replace("_", " ") + ")"


@cache
def english() -> Grammar:
    lead_in = either(
        """hey+ hi+ hello+ hiya heya howdy yo oi dear morning evening night good gm gn bye goodbye welcome back ok
        okay k so and but now well oh+ ah+ hm+ um+ uh+ lol haha wow yes yeah yep yup no nope sure right alright cool
        great nice one job work perfect please pls plz thanks thank_you thankyou thx thanx thnx tnx ty np hehe or
        cheers many a_lot sorry btw also anyway then actually wait look listen come_on c'?mon excuse_me there again
        quick question(?:_for)? @\\w+"""
    )
    subject = either("i you u we they he she it this that there these those my our your any\\w* some\\w+")
    auxiliary = either("is was has had does did can could will would should might must may wo ca cannot") + "(?:n'?t)?"
    adverb = either("just always never still also even already often sometimes kinda now here bot itself \\w+[^p ]ly")
    past = either(
        """said told gave got(?!_(?:an?|any)_.*\\?) went broke took made thought knew wrote sent kept ate found
        forgot lost won fell saw came left became began ran spoke understood mis(?:understood|read|took) meant
        hung froze beat caught gone (?!need|feed|speed|proceed|embed)\\w{2,}ed"""
    )
    no_verb = either("does was has thanks cheers yes pls its lets thats whats hows wheres whos theres thoughts ideas")
    present = rf"(?!{no_verb}\b)\w+[^\Wsui]s"
    state = either(f"\\w+(?:ed|en|ing) {adverb} a an not so too very down up dead back on off out slow wrong right be")
    asked = rf"{subject}\b(?! again| ?$)|(?!{state}\b)\w+ .*\?"
    asking = either("how what why where when who which whats hows")
    verb_slot = either(
        "i we you u they to who can could should will would please let'?s just not don'?t \\w+one \\w+ly"
    )
    objectless = either(
        """think mean reckon say suggest recommend agree know do doing help there here sure ok okay it that this me us
        you u too now then again please pls much today tonight though right wrong anyway instead already yet welcome
        thanks thx up great good fine works worked sense idea ideas thoughts lot"""
    )
    governor = either(
        """about of to with from for by at on in like than as and or the a an our my your their is was are be it'?s
        that'?s \\w+'s without via not if ask tell ping call use try mute ban kick fix restart named \\w+ed \\w+ing"""
    )
    request = either(f"{asking} can could would will do does is are any please help tell show explain thanks thank")
    return Grammar(
        lead_in=re.compile(rf"(?:{lead_in}\b ?)*+"),
        complete=re.compile(
            rf"(?<!\bis )(?<!\bwho )\b{objectless}$(?<!\bi know)(?<!\bi mean)(?<!\byou know)"
            rf"|^you'?re (?:so |an? )?\w+$"
            rf"|^(?:{lead_in} ){{,3}}{request}\b.* (?!{verb_slot} )\S+ (?!{governor}$)\S+$"
        ),
        governs=re.compile(rf"\b{governor}$|\b{verb_slot} \S+$"),
        predicate=re.compile(
            rf"(?:{adverb} ){{,5}}(?:{auxiliary}\b(?!'| (?:{asked}))|(?:{past}|{present})\b(?! {auxiliary}\b)"
            rf"|(?:and|or|vs) (?:the |his |its )?\w+(?: are| were| have| both| keep|\??$)"
            r"|(?:down|dead|broken|offline)(?: again)?\??$|again$)"
        ),
        appeal=re.compile(rf"(?:{asking}|i|you|u|please|but|about|thanks|that|it|{auxiliary}|do|are)\b"),
        plain_call=re.compile(""),  # an English imperative has no mark of its own
    )


@cache
def russian() -> Grammar:
    lead_in = either(
        """эй хей привет\\w* здравствуй(?:те)? здорово добр\\w+ утро день вечер ночи спокойной пока слушай слышь смотри
        кстати а и но ну(?:-ка)? так ок окей ладно да нет ага о ой ох эх хм+ спасибо спс благодарю большое пожалуйста
        плиз извини прости дорог(?:ой|ая) уважаем(?:ый|ая) молодец давай вопрос тогда еще @\\w+"""
    )
    you = either("ты тебя тебе тобой вы вас вам тво\\w+ \\w+(?:ешь|ишь)(?:ся)?")
    asking = either("как что че чо почему зачем где когда кто куда откуда сколько как(?:ой|ая|ое|ие|ую) чем можно")
    adverb = either(
        """опять снова сегодня вчера уже еще все всегда никогда вообще совсем тоже же ж вроде похоже кажется видимо
        просто только сам сама не нам мне нас меня тут там у_нас теперь сейчас что-то как-то какой-то какая-то такой
        такая очень постоянно иногда часто реально явно ничего это так что_ли бот хорошо плохо долго быстро \\w+ьно"""
    )
    third_person = either(
        """(?!привет|хватит|совет|ответ\\b|может(?!_\\w+ть\\b)|канал|интернет)\\w+(?:[аеиоуыя]л[аи]?|ет|ит)(?:ся|сь)?
        \\w+(?<!как)(?:ый|ая) завис\\w* сдох\\w* умер\\w* лег\\w? помог помогла мог"""
    )
    described = either("прав права неправ тупой плохой крутой лучший хороший сломан\\w? бот нет жив живой")
    imperative = either(
        """помоги (?:под|рас|пере)?скажи покажи объясни поясни напиши найди ответь проверь глянь посмотри переведи
        напомни пришли удали вычисли сделай дай \\w+(?:йте|ите|ьте|ись|йся|[аяуо]й) \\w{2,}[бвгджзкмнпрстчш]и
        \\w+[вднрс]ь(?<!л[ао]сь)"""
    )
    takes_object = either(
        """у к с со о об про от для без на за в из по над чем как и или наш\\w* этот эта это спроси\\w* позови\\w*
        попроси знаешь любишь помнишь видишь используешь \\w+(?:ть|л[аи]?)"""
    )
    closing = either("ты думаешь считаешь скажешь дела помоги подскажи скажи расскажи пожалуйста спасибо тебе")
    return Grammar(
        lead_in=re.compile(rf"(?:{lead_in}\b ?)*+"),
        complete=re.compile(
            rf"\b{closing}$|^(?:{lead_in} ){{,3}}{asking} .*\b(?:это|мне|делать)\b(?: \w+ть)?$"
            rf"|(?:\b{you}|^(?:{lead_in} ){{,3}}(?:{asking} \w+ть|{imperative}))\b.* (?!{takes_object}$)\S+$"
        ),
        governs=re.compile(""),  # with free word order, anything may
        predicate=re.compile(
            rf"(?:{asking} (?=опять|снова|всегда))?(?:{adverb} ){{,5}}"
            rf"(?:{described}|(?!{imperative}\b|{asking}\b){third_person})\b(?!.*\bты\b)|(?:и|или) \w+ \w+(?:ли|ют|ят)"
        ),
        appeal=re.compile(rf"(?:(?!и ){lead_in} ){{,3}}(?:{you}|{asking}|{imperative}|я)\b(?!-то)"),
        plain_call=re.compile(
            rf"(?:(?!и ){lead_in}|у меня|мне|нуж\w+|есть|хочу|хватит)\b"
            rf"|.*(?:\b(?:{closing}|{you}|не могу|что делать)\b|\?$)"
        ),
    )


@cache
def chinese() -> Grammar:
    lead_in = either(
        """你好 您好 嘿 嗨 喂 哈喽 哎 诶 请问 请教 请 我?想请?问(?:一下|问)? 麻烦 谢谢你? 多谢 感谢 早上好 早安?
        晚上好 晚安 好的 那么? 对了 亲爱的 hi hey"""
    )
    adverb = either(
        """今天 昨天 最近 刚才 刚刚? 现在 好像 似乎 是不是 怎么 为什么 为啥 又 也 都 还是? 已经 总是 老是 一直 可能
        应该 其实 根本 这个?机器人"""
    )
    state = either(
        """的 了 过 总是 老是 坏 挂 崩 死 卡[了住] 掉线 宕机 抽风 罢工 出(?:问题|错|故障|bug) 有(?:问题|bug|点)
        说(?![说一个下话]) 告诉(?:过|我们?[了说]) 回[答复](?:得|的|错|了) 答错
        不(?:说话|回|理|行|好用|工作|靠谱|在|太|会|懂|能用|错) 没(?:有?反应|回|用|说) 不?知道(?!.*[吗你?])
        很 真(?!的) 太 挺 好[笨傻蠢烦用]
        比 是(?:个|一个|机器人|谁) 就是 只是 被 [和跟与] 帮(?:了|过|不) 给(?:的|了) 变"""
    )
    return Grammar(
        lead_in=re.compile(rf"(?:{lead_in} ?)*+"),
        complete=re.compile(
            r"(?:[吗呢吧啊呀嘛]|怎么[看办样做弄]|是什么|什么意思|(?<![问叫])一下|看看|谢谢你?|谢了|辛苦了|帮帮我)$"
        ),
        governs=re.compile(""),
        predicate=re.compile(rf"(?:他|她|它|{adverb}){{,5}}{state}|又.*了$"),
        appeal=re.compile(r"[你您]|请|帮我"),
        plain_call=re.compile(r"(?!.*(?:很|不在|[了过的]$))|.*(?:[你您我请帮谢吗呢吧啥哪几谁怎?]|什么|如何|多少|一下)"),
    )
