"""Chinese."""

from reticent.processors.languages.language import (
    HAN,
    Claims,
    Grammar,
    Judgment,
    Language,
    Openers,
    Opinions,
    Past,
    People,
    Requests,
    Words,
    either,
)

_WORDS = Words(
    openers=Openers(
        assent="好 好的 好吧 嗯 是的 对 对的 明白 懂了 行 收到 了解",
        denial="不 不是 不行 没 没有 还是",
        thanks="谢谢 多谢 感谢 太好了 不错",
        reaction="哦 噢 啊 哈哈 呃 额 咦 等等 奇怪",
        link="那 那么 但 但是 可是 不过 还有 然后 所以 而且 如果 另外",
        asking="怎么 什么 为什么 为啥 哪 如何 谁",
        inverted="能 可以 是不是 有没有",
        self="我 我们",
        you="你 您 试试",
        pointer="这 这个 那个 它",
        greeting="请问 你好",
        room="大家 各位 你们 有人 兄弟们 朋友们",
    ),
    you="你 您",
    self="我",
    pointers="这 那 它 这个 那个",
    third_person="他 她",
    room="大家 各位 你们 有人 兄弟们 朋友们 谁",
    thanks="谢 谢谢 多谢 感谢",
    question=r"[吗呢]|怎么|什么|啥|如何|多少|哪[个里些]|(?P<verb>.)不(?P=verb)|有没有",
)

_PEOPLE = People(
    not_names="",
    # A name has at most three characters, and none that does a job in a sentence.
    not_name_shape=r"(?=.{4}).*[\u3400-\U0010ffff]"
    r"|.*(?:[了的吗呢吧啊哦噢嗯呀哇唉哎好不没是对行我你这那还再先就也但可谢哈等看试懂请问错"
    r"很太真有在么果后外实次如]|明白|抱歉|奇怪|厉害|收到|原来|当然|另|刚才|顺便|总之|首|例|麻烦|糟|救命|注意)",
    hails="嘿 喂 对了",
    to_the_room="大家|各位|你们|有人|有没有人",
    familiar_name=r"[小老阿]\w(?=[你您])",
)


def _grammar() -> Grammar:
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
        lead_in=rf"(?:{lead_in} ?)*+",
        complete=r"(?:[吗呢吧啊呀嘛]|怎么[看办样做弄]|是什么|什么意思|(?<![问叫])一下|看看|谢谢你?|谢了|辛苦了|帮帮我)$",
        governs="",
        predicate=rf"(?:他|她|它|{adverb}){{,5}}{state}|又.*了$",
        appeal=r"[你您]|请|帮我",
        plain_call=r"(?!.*(?:很|不在|[了过的]$))|.*(?:[你您我请帮谢吗呢吧啥哪几谁怎?]|什么|如何|多少|一下)",
        tags="啊 呀 哥 姐 酱",
        bot_words="机器人 機器人",
    )


_OPINIONS = Opinions(
    pronouns="它 他 她 它们 这 那 这个 那个",
    the_bot="机器人 这个机器人",
    second_person="[你您]",
    dialogue=(("小金", "雅乐水壶很安静"), ("小刘", "我五月买了一个"), ("小马", "我的坏了，它不结实")),
    praise=Judgment(1, "雅乐水壶", None, "很安静"),
    complaint=Judgment(3, "雅乐水壶", "它", "不结实"),
    demonstratives="这 那 这个 那个",
    modifiers="不 很 太 挺 真 非常",
)

_NOTICES = {
    "source": "来源：{document}",
    "failed": "我现在无法回答，请稍后再问。",
    "budget": "我的额度暂时用完了，请稍后再问。",
    "image_limit": "我暂时还不能再画一张。",
    "admins_only": "只有本群的管理员可以这样做。",
    "muted": "静音 {minutes} 分钟。发送 /unmute 可以叫我回来。",
    "mute_usage": "请说明时长，最多 30 天：/mute 30m、/mute 2h 或 /mute 1d。",
    "unmuted": "我回来了。",
    "preset": "模式：{preset}。",
    "preset_usage": "请选择一个：/preset quiet、/preset normal 或 /preset lively。",
    "status": "模式：{preset}。我的发言占比：{share:.0%}。间隔：{cooldown:.0f} 秒。排队中：{waiting}。",
    "still_muted": "还要静音 {minutes} 分钟。",
    "why": "决定：{action}。层：{layer}。原因：`{reason}`。",
    "why_waited": "此前等待的原因：`{reason}`。",
    "why_usage": "请用 /why 回复一条最近的消息。",
    "correction_usage": "请用 /wrong 或 /missed 回复相应的消息。",
    "corrected": "已记录：应为 `{action}`。下次重新训练时我会学习。",
    "memory": "我在本群记得的关于你的事：",
    "fact": "- {text}（消息 {message}，{days} 天前）",
    "no_memory": "我在本群不记得任何关于你的事。",
    "forgotten": "我已删除在本群记得的关于你的一切。",
    "help": "提到我或回复我，我就会回答。\n\n用 /why 回复消息：我为什么发言或沉默\n"
    "/memory、/forget：查看或删除我记得的关于你的事\n"
    "/status、/mute 30m、/unmute、/preset、/wrong、/missed：仅限管理员",
    "help_reminders": "/remind 10m 喝茶、/reminders、/unremind：设置、查看或取消提醒",
    "cost": "本群迄今的 LLM 花费：{cost:f}。",
    "cut": "✂️ 回答在这里被截断了。",
    "tool_done": "我已运行 `{tool}`，但没能写出回答。",
    "tool_unknown": "⚠️ `{tool}` 没有返回结果，不确定它是否已执行。我不会重试。",
    "tool_unavailable": "⚠️ `{tool}` 目前不可用。",
    "reminder": "⏰ 提醒：{text}",
    "reminder_late": "这条提醒迟到了：原定时间是 {time}。",
    "reminder_set": "⏰ 已设置提醒：{time}。",
    "reminder_cancelled": "{time} 的提醒已取消。",
    "reminder_limit": "提醒未设置：数量已达上限。用 /reminders 查看，用 /unremind 取消一条。",
    "reminders": "你在本群的提醒：",
    "no_reminders": "你在本群没有提醒。",
    "remind_usage": "请说明时间（一年以内）和内容（最多 {characters} 字）："
    "/remind 10m 喝茶 或 /remind 2030-01-31 14:00 交房租。",
    "unremind_usage": "请给出 /reminders 显示的编号：/unremind 2。",
}

_PAST = Past(
    catch_up="错过了?(?:什么|啥|哪些)|总结|概括|汇总|回顾|(?:聊|讨论|发生)了?些?(?:什么|啥)",
    since="自从 从 自",
    onward="以来 到现在 至今 开始 起",
    days=("今天 今早 今日", "昨天 昨晚 昨日", "前天"),
    weekdays=tuple(f"(?:周|星期|礼拜){day}" for day in ("一", "二", "三", "四", "五", "[六末]", "[日天]")),
    units=("分钟", "个?小时", "天", "个?(?:周|星期|礼拜)(?![一二三四五六日天末])", "个?月"),
    several="几 两 一 三 四",
    before="最近 过去 上 这 本 前(?!天)",
    after="以?前 以?内",
)

_REQUESTS = Requests(
    comfort="请先用几句体贴的话安慰我。",
    warmth="请先对我说几句热情、愉快的话。",
    answer="然后用我这条消息的语言回答。",
    caution="请用我这条消息的语言，以一句简短、平静的话回答。只拒绝会造成伤害的请求。",
    safety="请用我这条消息的语言温和地回答，不要提供任何可能伤害我的内容。"
    "问我现在是否安全，并劝我拨打急救电话或联系信任的人。",
)

LANGUAGE = Language(
    code="zh",
    script=HAN,
    words=_WORDS,
    people=_PEOPLE,
    grammar=_grammar(),
    claims=Claims(),
    opinions=_OPINIONS,
    units="秒分小天",
    notices=_NOTICES,
    past=_PAST,
    requests=_REQUESTS,
)
