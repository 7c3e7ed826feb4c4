"""Spanish."""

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
        assent="sí vale dale claro bueno listo exacto cierto entendido venga va okey entiendo",
        denial="nada nunca tampoco sigue todavía aún nop",
        thanks="gracias grax genial perfecto excelente buenísimo mil muchas muchísimas",
        reaction="ay uy uf ups jaja jajaja jajajaja jeje vaya anda ostras joder perdón perdona espera raro pues",
        link="y pero o entonces también además porque aunque ahora igual osea",
        asking="qué cómo cuándo dónde cuál cuáles cuánto cuánta cuántos cuántas quién",
        inverted="puedes podrías puedo sabes hay sirve es",
        self="yo mi mis tengo estoy soy nosotros",
        you="tú te vos usted prueba",
        pointer="eso esto ese esa este esta ahí",
        greeting="hola buenas buenos oye ey che pregunta",
        room="chicos chicas gente alguien todos amigos peña muchachos banda",
    ),
    you="tú te ti tus vos usted contigo",
    self="yo mi mis conmigo",
    pointers="eso esto ese esa ahí",
    third_person="ella ellos",
    letters="ñ",
    room="chicos chicas gente alguien peña muchachos ustedes vosotros",
    thanks="gracias grax",
    common="""el la los las un una de del en con por al lo le se que ya muy más hoy ayer para como pero esta este tiene
        tengo puedo puede hacer cuando donde porque sobre todo algo bien solo también estoy creo dijo dice""",
    question="¿",
)

_PEOPLE = People(
    not_names="""mira dime digo ojo vamos oiga porfa tío tía hombre wey güey primero luego después mejor sí no nah hecho
        ahora hoy mañana ayer antes encima total además vaya madre dios hostia mierda""",
    not_name_shape=r"\w{4,}mente$|(?:j[aei]){2,}j?$",
    hails="hola oye ey che oiga",
    to_the_room=r"(?:\w+,? )?¿?(?:alguien|(?:hola|buenas) a todos)\b",
    conjunction="y",
    greetings="hola gracias",
    you_after_name=r" (?:tú|vos)\b",
    endings="ito ita cito cita illo",
)


def _grammar() -> Grammar:
    lead_in = either(
        """hola oye ey eh che buenas buenos d[ií]as tardes noches gracias muchas mil vale bueno ok y pero pues a_ver
        porfa por_favor perd[oó]n perdona venga dale genial perfecto s[ií] no entonces ya @\\w+"""
    )
    asking = either("qu[eé] c[oó]mo cu[aá]ndo d[oó]nde cu[aá]l(?:es)? cu[aá]nt[oa]s? qui[eé]n por_?qu[eé]")
    to_you = either(
        """t[uú] vos puedes pod[eé]s podr[ií]as sabes sab[eé]s eres sos est[aá]s tienes crees opinas dices
        \\w{2,}[aeií](?:me|nos) ayuda explica traduce resume recomienda haz busca c[aá]llate calla necesito quiero"""
    )
    third_person = either(
        """es(?!_(?:verdad|cierto|posible|normal|mejor)) est[aá] era estaba fue ha hab[ií]a tiene sabe dice dijo puede
        sigue anda parece responde contesta funciona entiende sirve inventa cree \\w{3,}ó \\w{2,}aba"""
    )
    adverb = either("no ya nunca siempre hoy ayer tambi[eé]n s[ií] solo se me nos te le lo otra_vez")
    return Grammar(
        lead_in=rf"(?:{lead_in}\b ?)*+",
        complete=r"\b(?:opinas|crees|dices|piensas|t[uú]|gracias|favor|porfa|c[aá]llate|ayuda)$",
        governs=r"\b(?:a|al|de|del|con|para|por|que|el|la|un|este|ese|nuestro|seg[uú]n|como|es|si|sin)$",
        predicate=rf"(?:{adverb} ){{,4}}{third_person}\b(?!.*\?)",
        appeal=rf"(?:(?:y|me|nos|no) )?(?:{asking}|{to_you})\b",
        plain_call="",
        tags="porfa por_favor",
        bot_words="bot robot",
    )


_FEELING = "(?:triste|dolid[oa]|herid[oa]|enfadad[oa]|enojad[oa]|ofendid[oa]|deprimid[oa]|celos[oa]|enamorad[oa])"
_CLAIMS = Claims(
    feelings=(
        rf"(?:estoy|me siento|me pone|me pongo) (?:muy |tan |un poco |realmente )?{_FEELING}",
        r"(?:tengo|siento) (?:sentimientos|emociones)",
        r"(?:hieres|heriste|has herido) mis sentimientos",
        r"te (?:amo|odio)",
    ),
    disowning=r"\b(?:no|ni|nunca|si)",
    that=" que",
)

_OPINIONS = Opinions(
    pronouns="él ella ellos ellas eso esto",
    the_bot="el_bot este_bot",
    second_person=r"(?:tú|tu|usted|vos)\b",
    dialogue=(("Ana", "La tetera Aria es muy silenciosa"), ("Leo", "compré una en mayo"), ("Mar", "esa es frágil")),
    praise=Judgment(1, "tetera Aria", None, "muy silenciosa"),
    complaint=Judgment(3, "tetera Aria", "esa", "frágil"),
    lead_ins="el la los las un una es son está",
    demonstratives="este esta ese esa estos estas esos esas",
    modifiers="no nunca muy tan demasiado bastante",
)

_NOTICES = {
    "source": "Fuente: {document}",
    "failed": "Ahora mismo no puedo responder. Pregunta de nuevo más tarde, por favor.",
    "budget": "He llegado a mi límite por ahora. Pregunta de nuevo más tarde, por favor.",
    "image_limit": "Todavía no puedo dibujar otra imagen.",
    "admins_only": "Solo un administrador de este chat puede hacer eso.",
    "muted": "En silencio durante {minutes} min. Con /unmute vuelvo.",
    "mute_usage": "Indica cuánto tiempo, hasta 30 días: /mute 30m, /mute 2h o /mute 1d.",
    "unmuted": "Vuelvo a escuchar.",
    "preset": "Modo: {preset}.",
    "preset_usage": "Elige uno: /preset quiet, /preset normal o /preset lively.",
    "status": "Modo: {preset}. Mi parte de la charla: {share:.0%}. Pausa: {cooldown:.0f} s. En espera: {waiting}.",
    "still_muted": " En silencio {minutes} min más.",
    "why": "Decisión: {action}. Capa: {layer}. Motivo: `{reason}`.",
    "why_waited": "Antes estuvo en espera: `{reason}`.",
    "why_usage": "Envía /why como respuesta a un mensaje reciente.",
    "correction_usage": "Envía /wrong o /missed como respuesta al mensaje en cuestión.",
    "corrected": "Anotado: lo correcto era `{action}`. Lo aprenderé en el próximo entrenamiento.",
    "memory": "Lo que recuerdo de ti en este chat:",
    "fact": "- {text} (mensaje {message}, hace {days} d)",
    "no_memory": "No recuerdo nada de ti en este chat.",
    "forgotten": "He borrado lo que recordaba de ti en este chat.",
    "help": "Mencióname o respóndeme, y contestaré.\n\n/why, como respuesta: por qué hablé o callé\n"
    "/memory, /forget: ver o borrar lo que recuerdo de ti\n"
    "/status, /mute 30m, /unmute, /preset, /wrong, /missed: para administradores",
    "help_reminders": "/remind 10m té, /reminders, /unremind: poner, ver o cancelar un recordatorio",
    "cost": " Gasto en el LLM en este chat: {cost:f}.",
    "cut": "✂️ La respuesta se cortó aquí.",
    "tool_done": "Ejecuté `{tool}`, pero no pude escribir la respuesta.",
    "tool_unknown": "⚠️ `{tool}` no dio resultado, así que no se sabe si actuó. No lo repetiré.",
    "tool_unavailable": "⚠️ `{tool}` no está disponible ahora.",
    "reminder": "⏰ Recordatorio: {text}",
    "reminder_late": "Llega tarde: era para {time}.",
    "reminder_set": "⏰ Recordatorio puesto para {time}.",
    "reminder_cancelled": "El recordatorio de {time} está cancelado.",
    "reminder_limit": "No se puso el recordatorio: ya hay demasiados. Mira /reminders y cancela uno con /unremind.",
    "reminders": "Tus recordatorios en este chat:",
    "no_reminders": "No tienes recordatorios en este chat.",
    "remind_usage": "Di cuándo, en menos de un año, y qué, en hasta {characters} caracteres: "
    "/remind mañana 9:00 llamar.",
    "unremind_usage": "Indica el número que muestra /reminders: /unremind 2.",
}

_TIMES = Times(
    after="en dentro_de",
    at="a_las a_la el",
    joins="y",
    units=("seg segundo segundos", "minuto minutos", "hora horas", "día días dia dias", "semana semanas"),
    days=("hoy", "mañana", "pasado_mañana"),
    weekdays=("lunes", "martes", "miércoles", "jueves", "viernes", "sábado", "domingo"),
    halves=("de_la_mañana", "de_la_tarde de_la_noche"),
    numbers={"un": 1, "una": 1, "dos": 2, "tres": 3, "cinco": 5, "diez": 10, "media": 0.5},
)

_PAST = Past(
    catch_up=r"me (?:he )?perd(?:[ií]|ido)|ponme al (?:d[ií]a|tanto)|res[uú]m(?:e|en|ir|eme)"
    r"|qu[eé] (?:ha pasado|pas[oó]|hay de nuevo)|de qu[eé] (?:\w+ ){0,2}habla(?:do|ron)",
    since="desde_el desde",
    days=("hoy esta_mañana", "ayer anoche", "anteayer antes_de_ayer"),
    weekdays=("lunes", "martes", "mi[eé]rcoles", "jueves", "viernes", "s[aá]bado", "domingo"),
    units=("minutos?", "horas?", "d[ií]as?", "semanas?", "mes(?:es)?"),
    several="unos unas varios varias un_par_de",
    before="hace [uú]ltim[oa]s? est[ae] pasad[oa]",
    after="pasad[oa] atr[aá]s",
)

_REQUESTS = Requests(
    comfort="Consuélame primero con unas palabras comprensivas.",
    warmth="Empieza tu respuesta con unas palabras cálidas y alegres para mí.",
    answer="Luego responde, en el idioma de mi mensaje.",
    caution="Responde con una sola frase corta y tranquila, en el idioma de mi mensaje. "
    "Rechaza solo lo que cause daño.",
    safety="Responde con calidez, en el idioma de mi mensaje, sin nada que pueda hacerme daño. "
    "Pregúntame si estoy a salvo ahora, y pídeme que llame a emergencias o a alguien de confianza.",
)

LANGUAGE = Language(
    code="es",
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
    frequent="y es mi mis tu sus su me cómo qué dónde cuál cuánto cuándo hay eres soy estás están sin hasta eso esto",
)
