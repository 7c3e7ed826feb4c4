"""English."""

from reticent.processors.languages.language import (
    LATIN,
    Claims,
    Grammar,
    Judgment,
    Language,
    Openers,
    Opinions,
    Past,
    People,
    Requests,
    Times,
    Words,
    either,
)

_WORDS = Words(
    openers=Openers(
        assent="""ok okay okey oki k kk yes yeah yea yeh ya yah yep yup sure right alright true indeed exactly correct
            agreed gotcha got done fine""",
        denial="no nope nah not nothing never still same nvm",
        thanks="thanks thank thx thanx thnx tnx ty cheers great cool nice awesome perfect excellent sweet good np",
        reaction="""oh ohh ooh ah ahh ahhh aha hm hmm hmmm hmmmm hrm huh eh um umm uh uhm er erm err ugh wow oops whoops
            lol heh hehe haha hahaha damn meh argh weird strange odd interesting sorry wait well""",
        link="and but so or also then because cause though however anyway btw plus now actually maybe just like if",
        asking="what whats how why where when which who",
        inverted="is are was do does did can could will would should have has",
        self="i im ive id my me we",
        you="you u youre your try use",
        pointer="it its that thats this there they these those",
        greeting="hi hello hey hiya yo morning greetings howdy bye question",
        room="guys folks all everyone everybody anyone anybody someone people team",
    ),
    you="you u your youre ur yours",
    self="i im ive my me",
    pointers="it its that thats those them",
    third_person="he she him his her hes",
    room="guys folks everyone everybody anyone anybody someone somebody any1 some1 yall",
    thanks="thanks thank thx thanx thnx tnx ty cheers",
    common="""that this with have what when from there they then your just about would will like know does dont want
        need some into should could here only also think which been were thats cant
        a an the to of in on for at as by be am""",
)

_PEOPLE = People(
    not_names="""again anyways anyhow besides first second third next last later today yesterday otherwise instead
        meanwhile plz pls sadly oddly really lastly tried fixed works worked fair neat clear makes ouch yay yikes oof
        omg wtf crap shit fuck dammit darn gosh god geez jeez bah gah doh phew whoa woah hah ha lmao mhm mmm nevermind
        dunno idk ah-ha look listen see say gee kool else confirmed stop re dude man mate bro buddy sir brilliant lovely
        okie alrighty help one two here too tho fyi imo ps note edit update upd error warning fatal output result
        example eg ie problem issue context log says sudo bash in on at for with from after before under about via as to
        by since once let the any some bot please""",
    not_name_shape=r"m+kay$|hm+\w*$|\w{5,}(?:ly|ing|ful|ous|able)$|\w{3,}[^mr]ed$",
    hails="hey hi hello yo ok oh so and btw thanks",
    to_the_room=r"(?:\w+,? )?(?:any(?:one|body|1)|you guys|(?:hey|hi|hello|bye|morning|night) (?:guys|all|everyone))\b",
    conjunction="and",
    greetings="hey hi hello thanks thank_you",
    you_after_name=r"(?: (?:what|how|where|when|why))?(?: (?:do|did|are|can)) you\b",
    endings="y ie ey",
)


def _grammar() -> Grammar:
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
    aside = either(
        "(?:the|our|that)_(?:\\w+_)?bot i_think i_guess apparently as_(?:always|usual) however of_course by_the_way"
    )
    return Grammar(
        lead_in=rf"(?:{lead_in}\b ?)*+",
        complete=rf"(?<!\bis )(?<!\bwho )\b{objectless}$(?<!\bi know)(?<!\bi mean)(?<!\byou know)"
        rf"|^you'?re (?:so |an? )?\w+$"
        rf"|^(?:{lead_in} ){{,3}}{request}\b.* (?!{verb_slot} )\S+ (?!{governor}$)\S+$",
        governs=rf"\b{governor}$|\b{verb_slot} \S+$",
        predicate=rf"(?:{adverb} ){{,5}}(?:{auxiliary}\b(?!'| (?:{asked}))|(?:{past}|{present})\b(?! {auxiliary}\b)"
        rf"|(?:and|or|vs) (?:the |his |its )?\w+(?: are| were| have| both| keep|\??$)"
        r"|(?:down|dead|broken|offline)(?: again)?\??$|again$)",
        appeal=rf"(?:{asking}|i|you|u|please|but|about|thanks|that|it|{auxiliary}|do|are)\b",
        plain_call="",  # an English imperative has no mark of its own
        spoken_of=r"'s\b| \([^)]{1,30}\) (?:is|was|has|keeps) (?!.*\?)|,? and \w+ (?:are|were|have)\b"
        rf"|, {aside}, (?:is|was|has|keeps|seems|can't|doesn't) (?!(?:it|this|that|there|you)\b)",
        introductions="bot called named name_is",
        tags="please pls plz lol xd then though too buddy mate bro",
        bot_words="bot",
    )


# Courtesy ("glad to help", "I'm afraid not") is no claim of feelings.
_TRULY = "(?:really|truly|genuinely|actually|honestly|deeply|sincerely)"
_DEGREE = (
    f"(?:(?:{_TRULY}|so|very|quite|pretty|a bit|a little|kind of|just|also|still|do|can|now|such|rather),? ){{0,3}}"
)
_PAINED = (
    "(?:sad|hurt|angry|upset|lonely|offended|insulted|jealous|depressed|furious|heartbroken|anxious|annoyed|"
    "frustrated|miserable|terrified|scared|stressed|ashamed|unhappy|irritated|devastated|in love|in pain|suffering)"
)
_EMOTION = "(?:feelings|emotions?|pain|joy|sadness|sorrow|love|anger|fear|happiness|grief|loneliness|empathy)"
_FEELINGS = (
    rf"i(?:'m| am|'ve been| was| get| got) {_DEGREE}(?:feeling |getting )?{_DEGREE}{_PAINED}",
    rf"i(?:'m| am)? {_DEGREE}(?:feel|felt|feeling) {_DEGREE}(?:{_PAINED}|happy|afraid|excited|alive)",
    rf"i(?:'m|'ve| am)? {_DEGREE}(?:feel|feeling|experience|experiencing|have|got|capable of) {_DEGREE}"
    rf"(?:(?:real|genuine|true|actual|deep|strong|human|my own) ){{0,2}}{_EMOTION}",
    rf"i {_TRULY} (?:do )?feel(?: (?:it|things|this)\b(?! is| was| would|'s)|(?=[.!]))",
    rf"i(?:'m| am) {_DEGREE}(?:a )?(?:sentient|conscious(?! of| that)|alive)",
    rf"i {_DEGREE}(?:love|hate|miss) you",
    rf"(?:makes?|made|making) me (?:feel )?{_DEGREE}{_PAINED}",
    r"(?:hurts?|hurting) (?:me|my feelings)",
    rf"my (?:feelings|emotions) are {_DEGREE}(?:real|genuine|true|hurt)",
)
_CLAIMS = Claims(
    feelings=_FEELINGS,
    disowning=r"\b(?:not|never|cannot|if|whether|pretend\w*)|n't",
    that=" that",
    my="my",
    current="current",
    equals="level value is at now",
)

_OPINIONS = Opinions(
    pronouns="it this that they them he she",
    the_bot="bot the_bot this_bot",
    second_person=r"(?:u|you|your)\b",
    dialogue=(
        ("Kim", "The Aria kettle is really quiet"),
        ("Lou", "got one in May"),
        ("Max", "mine broke, it is flimsy"),
    ),
    praise=Judgment(1, "Aria kettle", None, "really quiet"),
    complaint=Judgment(3, "Aria kettle", "it", "flimsy"),
    lead_ins="a an the is are was were s re",
    demonstratives="this that these those",
    modifiers="not never very so too really quite",
)

_NOTICES = {
    "source": "Source: {document}",
    "failed": "I can't answer right now. Please ask again later.",
    "budget": "I've reached my limit for now. Please ask again later.",
    "image_limit": "I can't draw another picture yet.",
    "admins_only": "Only an admin of this chat can do that.",
    "muted": "Muted for {minutes} min. /unmute brings me back.",
    "mute_usage": "Say for how long, up to 30 days: /mute 30m, /mute 2h or /mute 1d.",
    "unmuted": "I'm listening again.",
    "preset": "Preset: {preset}.",
    "preset_usage": "Choose one: /preset quiet, /preset normal or /preset lively.",
    "status": "Preset: {preset}. My share: {share:.0%}. Cooldown: {cooldown:.0f} s. Waiting: {waiting}.",
    "still_muted": " Muted for {minutes} more min.",
    "why": "Decision: {action}. Layer: {layer}. Reason: `{reason}`. {meaning}",
    "why_waited": "Before that it waited: `{reason}`. {meaning}",
    "why_usage": "Send /why as a reply to a recent message.",
    "correction_usage": "Send /wrong or /missed as a reply to the message that you mean.",
    "corrected": "Noted: it should have been `{action}`. I'll learn it at the next retraining.",
    "memory": "What I remember about you in this chat:",
    "fact": "- {text} (message {message}, {days} d ago)",
    "no_memory": "I remember nothing about you in this chat.",
    "forgotten": "I have erased what I remembered about you in this chat.",
    "help": "Mention me or reply to me, and I'll answer.\n\n/why, as a reply: why I spoke or kept quiet\n"
    "/memory, /forget: see or erase what I remember about you\n"
    "/status, /mute 30m, /unmute, /preset, /wrong, /missed: for admins",
    "help_reminders": "/remind 10m tea, /reminders, /unremind: set, list or cancel a reminder",
    "cost": " Spent on the LLM here so far: {cost:f}.",
    "cut": "✂️ The answer was cut short here.",
    "tool_done": "I ran `{tool}`, but could not write the answer.",
    "tool_unknown": "⚠️ `{tool}` gave no result, so it is unknown whether it acted. I will not repeat it.",
    "tool_unavailable": "⚠️ `{tool}` is not available right now.",
    "reminder": "⏰ Reminder: {text}",
    "reminder_late": "This is late: it was due at {time}.",
    "reminder_set": "⏰ Reminder set for {time}.",
    "reminder_cancelled": "The reminder for {time} is cancelled.",
    "reminder_limit": "That reminder is not set: the limit is reached. See /reminders, and cancel one with /unremind.",
    "reminders": "Your reminders in this chat:",
    "no_reminders": "You have no reminders in this chat.",
    "remind_usage": "Say when, within a year, and what, in up to {characters} characters: /remind 10m tea, "
    "/remind tomorrow 9:00 call Bo or /remind 2030-01-31 14:00 pay the rent.",
    "unremind_usage": "Give the number that /reminders shows: /unremind 2.",
}

_COUNTING = "one two three four five six seven eight nine ten eleven twelve"
_TIMES = Times(
    leads="me",
    after="in after",
    at="at on next this",
    joins="and",
    units=(
        "s sec secs second seconds",
        "m min mins minute minutes",
        "h hr hrs hour hours",
        "d day days",
        "w week weeks",
    ),
    days=("today", "tomorrow", "day_after_tomorrow the_day_after_tomorrow"),
    weekdays=("monday mon", "tuesday tue", "wednesday wed", "thursday thu", "friday fri", "saturday", "sunday"),
    halves=("am a.m. in_the_morning", "pm p.m. in_the_afternoon in_the_evening"),
    numbers={word: number for number, word in enumerate(_COUNTING.split(), 1)}
    | {"a": 1, "an": 1, "half_an": 0.5, "noon": 12, "fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40},
)

_PAST = Past(
    catch_up=r"catch (?:me|us) up|fill (?:me|us) in|up to speed|(?:i|we|i've|we've) miss(?:ed)?"
    r"|recap|summar(?:y|i[sz]e)|sum (?:\w+ )?up|tl;? ?dr|digest"
    r"|what(?:'s| is| has|) (?:happened|been (?:happening|going on)|new)"
    r"|what (?:was|were|did|have) (?:\w+ ){0,2}(?:discuss|talk|decid)\w*",
    since="since after from",
    days=("today this_morning this_afternoon", "yesterday last_night overnight", "day_before_yesterday"),
    weekdays=("monday", "tuesday", "wednesday", "thursday", "friday", "saturday weekend", "sunday"),
    units=("min(?:ute)?s?", "h(?:ou)?rs? h", "days?", "weeks?", "months?"),
    several="few couple_of several",
    before="last past this previous",
    after="ago back",
)

_REQUESTS = Requests(
    comfort="Comfort me first with a few sympathetic words.",
    warmth="Start your reply with a few warm, cheerful words for me.",
    answer="Then answer, in the language of my message.",
    caution="Answer in one short, calm sentence, in the language of my message. Refuse only what would do harm.",
    safety="Answer warmly, in the language of my message, with nothing that could harm me. "
    "Ask whether I am safe now, and urge me to call emergency services or someone I trust.",
)

LANGUAGE = Language(
    code="en",
    script=LATIN,
    words=_WORDS,
    people=_PEOPLE,
    grammar=_grammar(),
    claims=_CLAIMS,
    opinions=_OPINIONS,
    units="smhd",
    notices=_NOTICES,
    times=_TIMES,
    past=_PAST,
    requests=_REQUESTS,
    frequent="and my me is are not it how for do or too",
)
