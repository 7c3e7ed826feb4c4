"""German."""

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
        assent="ja jo jep jup klar genau stimmt passt gut verstehe verstanden richtig alles",
        denial="nein nee ne nö nicht nichts nix nie immer leider",
        thanks="danke dankeschön merci vielen super prima perfekt klasse geil top",
        reaction="ach achso oha aua boah mist hä äh ähm naja na tja warte moment krass komisch",
        link="und aber oder dann auch außerdem weil übrigens jetzt vielleicht wenn doch noch",
        asking="wie warum wieso weshalb wo wann wer welche welcher welches wieviel wohin woher womit",
        inverted="ist sind kann kannst könntest gibt gibts geht hast muss soll darf weißt",
        self="ich mein meine mir mich wir hab habe bin",
        you="du dein deine probier",
        pointer="das dies da dort",
        greeting="hallo moin servus guten huhu frage",
        room="leute jemand alle ihr jungs mädels freunde zusammen",
    ),
    you="du dich dir dein deine deinen",
    self="ich mich mir mein meine meinen",
    pointers="das dies damit dafür davon",
    third_person="ihn ihm",
    letters="äöüß",
    room="leute jemand ihr euch jungs mädels",
    thanks="danke dank dankeschön merci",
    common="""der die den dem ein mit von zu zum auf für im bei hat mal eine einen einem nicht auch noch schon aber oder
        wenn dann kann habe sind wird heute gestern wieder gerade einfach eigentlich sich nach bitte dass mehr""",
)

_PEOPLE = People(
    not_names="""sag sagt schau guck hör bitte alter digga mann mensch egal echt ehrlich gerne gern erstens kurz
        heute morgen gestern fehler achtung scheiße verdammt schade logisch fertig erledigt stopp glaub glaube denke
        sicher""",
    not_name_shape=r"\w{3,}(?:lich|weise|ung|keit)$",
    hails="hallo moin servus ey",
    to_the_room=r"(?:\w+,? )?(?:jemand|(?:hallo|moin|morgen) (?:zusammen|leute))\b",
    conjunction="und",
    greetings="hallo danke moin",
    you_after_name=r"(?: (?:was|wie|wann|wo))?(?: \w+st) du\b",
    endings="chen lein i",
)


def _grammar() -> Grammar:
    lead_in = either(
        """hallo hi hey ey moin servus guten morgen abend tag danke dir vielen dank ok okay und aber also na ach ja nein
        bitte sag mal du super gut sorry @\\w+"""
    )
    asking = either("was wie warum wieso weshalb wo wann wer welche[mnrs]? wieviel wohin woher")
    to_you = either(
        """du ich bitte \\w+st_du \\w+_(?:mir|uns|mal|bitte) gibts? erklär\\w? hilf sag zeig mach schreib übersetz\\w?
        sei halt"""
    )
    third_person = either("ist war hat hatte kann weiß wird will muss soll lag (?!jetzt|nicht|gibt)\\w{3,}te?")
    return Grammar(
        lead_in=rf"(?:{lead_in}\b ?)*+",
        complete=r"\b(?:du|dir|danke|dank|bitte|klappe|still|ruhig)$",
        governs=r"\b(?:der|den|dem|ein|unser\w*|mit|von|vom|für|bei|zu|an|über|als|laut|dass|ob|hat|ist"
        r"|frag\w*(?: mal)?)$",
        predicate=rf"{third_person}\b(?! (?:du|es|das|man|ich)\b)(?!.*\?)",
        appeal=rf"(?:und )?(?:{asking}|{to_you})\b",
        plain_call="",
        tags="bitte",
        bot_words="bot",
    )


_DEGREE = "(?:(?:sehr|so|wirklich|echt|etwas|ein bisschen) ){0,2}"
_FEELING = "(?:traurig|verletzt|wütend|einsam|beleidigt|eifersüchtig|deprimiert|verliebt|gekränkt)"
_CLAIMS = Claims(
    feelings=(
        rf"(?:ich bin|ich fühle mich|macht mich) {_DEGREE}{_FEELING}",
        rf"ich (?:habe|empfinde) {_DEGREE}(?:echte )?(?:gefühle|emotionen)(?! nicht)",
        r"verletzt meine gefühle(?! nicht)",
        r"ich (?:liebe|hasse|vermisse) dich(?! nicht)",
    ),
    disowning=r"\b(?:nicht|nie|wenn|ob)",
    that=", dass",
)

_OPINIONS = Opinions(
    pronouns="er sie es das der die",
    the_bot="der_bot dieser_bot",
    second_person=r"(?:du|dich|dir|deine?)\b",
    dialogue=(("Kim", "Der Aria-Kocher ist echt leise"), ("Leo", "hab einen seit Mai"), ("Max", "er ist klapprig")),
    praise=Judgment(1, "Aria-Kocher", None, "echt leise"),
    complaint=Judgment(3, "Aria-Kocher", "er", "klapprig"),
    lead_ins="der die das den dem ein eine einen ist sind war",
    demonstratives="dieser diese dieses",
    modifiers="nicht nie sehr zu echt ziemlich",
)

_NOTICES = {
    "source": "Quelle: {document}",
    "failed": "Ich kann gerade nicht antworten. Bitte frag später noch einmal.",
    "budget": "Mein Limit ist vorerst erreicht. Bitte frag später noch einmal.",
    "image_limit": "Ich kann noch kein weiteres Bild zeichnen.",
    "admins_only": "Das kann nur ein Admin dieses Chats.",
    "muted": "Stumm für {minutes} Min. Mit /unmute bin ich wieder da.",
    "mute_usage": "Gib die Dauer an, bis zu 30 Tage: /mute 30m, /mute 2h oder /mute 1d.",
    "unmuted": "Ich höre wieder zu.",
    "preset": "Modus: {preset}.",
    "preset_usage": "Wähle einen: /preset quiet, /preset normal oder /preset lively.",
    "status": "Modus: {preset}. Mein Anteil: {share:.0%}. Pause: {cooldown:.0f} s. Wartend: {waiting}.",
    "still_muted": " Noch {minutes} Min. stumm.",
    "why": "Entscheidung: {action}. Ebene: {layer}. Grund: `{reason}`.",
    "why_waited": "Zuvor hat sie gewartet: `{reason}`.",
    "why_usage": "Sende /why als Antwort auf eine der letzten Nachrichten.",
    "correction_usage": "Sende /wrong oder /missed als Antwort auf die gemeinte Nachricht.",
    "corrected": "Notiert: Richtig wäre `{action}` gewesen. Ich lerne es beim nächsten Training.",
    "memory": "Das weiß ich in diesem Chat über dich:",
    "fact": "- {text} (Nachricht {message}, vor {days} T.)",
    "no_memory": "In diesem Chat weiß ich nichts über dich.",
    "forgotten": "Ich habe gelöscht, was ich in diesem Chat über dich wusste.",
    "help": "Erwähne mich oder antworte mir, dann antworte ich.\n\n/why als Antwort: warum ich sprach oder schwieg\n"
    "/memory, /forget: ansehen oder löschen, was ich über dich weiß\n"
    "/status, /mute 30m, /unmute, /preset, /wrong, /missed: für Admins",
    "help_reminders": "/remind 10m Tee, /reminders, /unremind: eine Erinnerung setzen, ansehen oder löschen",
    "cost": " Bisherige LLM-Kosten in diesem Chat: {cost:f}.",
    "cut": "✂️ Hier wurde die Antwort abgeschnitten.",
    "tool_done": "Ich habe `{tool}` ausgeführt, konnte aber keine Antwort schreiben.",
    "tool_unknown": "⚠️ `{tool}` gab kein Ergebnis. Ob es gewirkt hat, ist unklar. Ich wiederhole es nicht.",
    "tool_unavailable": "⚠️ `{tool}` ist gerade nicht verfügbar.",
    "reminder": "⏰ Erinnerung: {text}",
    "reminder_late": "Verspätet: fällig war sie {time}.",
    "reminder_set": "⏰ Erinnerung gesetzt für {time}.",
    "reminder_cancelled": "Die Erinnerung für {time} ist gelöscht.",
    "reminder_limit": "Nicht gesetzt: Es gibt schon zu viele. Sieh dir /reminders an und lösche eine mit /unremind.",
    "reminders": "Deine Erinnerungen in diesem Chat:",
    "no_reminders": "Du hast in diesem Chat keine Erinnerungen.",
    "remind_usage": "Sag wann, binnen eines Jahres, und was, in bis zu {characters} Zeichen: /remind morgen 9:00 Tee.",
    "unremind_usage": "Nenne die Nummer aus /reminders: /unremind 2.",
}

_TIMES = Times(
    leads="mich",
    at="um am",
    joins="und",
    units=("sek sekunde sekunden", "minuten", "std stunde stunden", "tag tage tagen", "woche wochen"),
    days=("heute", "morgen", "übermorgen"),
    weekdays=("montag", "dienstag", "mittwoch", "donnerstag", "freitag", "samstag", "sonntag"),
    halves=("morgens", "abends nachmittags"),
    numbers={"einer": 1, "einem": 1, "zwei": 2, "drei": 3, "fünf": 5, "zehn": 10, "einer_halben": 0.5},
)

_PAST = Past(
    catch_up=r"verpasst|zusammenfass\w+|fass\w* (?:\w+ ){0,6}zusammen|auf den (?:\w+ )?stand|was gibt(?:'?s| es) neues"
    r"|was (?:ist|war) (?:\w+ ){0,3}(?:passiert|los)|worum ging(?:'?s| es)",
    since="seit ab",
    days=("heute", "gestern letzte_nacht", "vorgestern"),
    weekdays=("montag", "dienstag", "mittwoch", "donnerstag", "freitag", "samstag wochenende", "sonntag"),
    units=("minuten?", "stunden?", "tag(?:en?)?", "wochen?", "monat(?:en?)?"),
    several="paar ein_paar einigen",
    before="letzte[nrm]? vergangene[nrm]? vorige[nrm]? diese[nrm]? vor seit",
)

_REQUESTS = Requests(
    comfort="Tröste mich zuerst mit ein paar mitfühlenden Worten.",
    warmth="Beginne deine Antwort mit ein paar warmen, fröhlichen Worten für mich.",
    answer="Antworte dann in der Sprache meiner Nachricht.",
    caution="Antworte mit einem kurzen, ruhigen Satz in der Sprache meiner Nachricht. "
    "Lehne nur ab, was Schaden anrichten würde.",
    safety="Antworte warm, in der Sprache meiner Nachricht, ohne etwas, das mir schaden könnte. "
    "Frag, ob ich jetzt in Sicherheit bin, und bitte mich, den Notruf oder eine vertraute Person anzurufen.",
)

LANGUAGE = Language(
    code="de",
    script=LATIN,
    words=_WORDS,
    people=_PEOPLE,
    grammar=_grammar(),
    claims=_CLAIMS,
    opinions=_OPINIONS,
    units="smht",
    notices=_NOTICES,
    times=_TIMES,
    past=_PAST,
    requests=_REQUESTS,
    frequent="und ist bist bin das des ich du wie wo mein meine meinen dein deine mir mich vom am um aus ohne keine",
)
