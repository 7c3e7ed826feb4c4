"""Portuguese."""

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
        assent="sim tá beleza blz certo entendi pronto fechou exato aham verdade",
        denial="não nem ainda continua",
        thanks="obrigado obrigada obg brigado brigada valeu vlw ótimo perfeito show boa massa legal fixe",
        reaction="nossa eita putz ué uai oxe poxa ih kkk kkkk kkkkk rs rsrs desculpa pera peraí calma estranho",
        link="e mas ou então também aliás agora talvez aí daí",
        asking="quando onde qual quais quanto quanta quantos quantas quem cadê pq",
        inverted="pode podes consegue posso tem dá será precisa",
        self="eu meu minha tô estou tenho nós",
        you="você vc cê tenta",
        pointer="isso isto esse essa aquilo",
        greeting="oi olá opa ei eae bom dúvida",
        room="galera pessoal alguém malta vocês vcs povo",
    ),
    you="você vc cê teu tua seu sua",
    self="eu meu minha mim comigo",
    pointers="isso isto esse essa disso nisso",
    third_person="ele ela dele dela",
    letters="ãõçêô",
    room="galera pessoal alguém malta vocês vcs",
    thanks="obrigado obrigada obg brigado brigada valeu vlw",
    common="""o os um uma de da na em com por pra pro que se já foi hoje ontem para como mais muito está tenho fazer
        quando onde porque sobre tudo aqui mesmo acho também disse falou""",
)

_PEOPLE = People(
    not_names="""olha diz fala cara mano véi pô gente pois enfim tipo sério depois primeiro amanhã hoje ontem caramba
        caraca droga puts vish bora feito pronto melhor""",
    not_name_shape="k{3,}$|(?:rs)+$",
    hails="oi olá opa ei ô",
    to_the_room=r"(?:\w+,? )?(?:algu[eé]m|galera|pessoal)\b",
    conjunction="e",
    greetings="oi olá valeu obrigad[oa]",
    you_after_name=r" (?:você|vc|tu)\b",
    endings="inho inha zinho zinha ão zão",
)


def _grammar() -> Grammar:
    lead_in = either(
        """oi ol[aá] opa ei ô e a[ií] eae fala bom boa dia tarde noite obrigad[oa] muito valeu vlw ok t[aá] mas ent[aã]o
        por_favor desculpa beleza sim n[aã]o @\\w+"""
    )
    asking = either("o_que oq que como quando onde qua(?:l|is) quant[oa]s? quem por_?qu[eê] pq cad[eê]")
    to_you = either(
        """voc[eê] vc tu eu me_(?:ajuda|diz|fala|explica|d[aá]|conta|passa|indica) ajuda explica traduz resume
        podes sabes preciso quero cala fica_quiet[oa] para_de"""
    )
    third_person = either(
        """é est[aá] t[aá] era estava tava foi vai sabe disse anda parece responde funciona entende vive
        (?!estou|sou|vou)\\w{2,}(?:ou|eu|iu)"""
    )
    adverb = either("n[aã]o j[aá] nunca sempre hoje ontem tamb[eé]m s[oó] nem se me te")
    return Grammar(
        lead_in=rf"(?:{lead_in}\b ?)*+",
        complete=r"\b(?:achas?|voc[eê]|vc|obrigad[oa]|valeu|favor|boca|ajuda|a[ií])$",
        governs=r"\b(?:o|a|ao|do|da|de|no|na|pro|pra|para|com|pelo|que|um|esse|este|nosso|segundo|se)$",
        predicate=rf"(?:{adverb} ){{,4}}{third_person}\b(?!.*\?)",
        appeal=rf"(?:e )?(?:{asking}|{to_you})\b",
        plain_call="",
        tags="por_favor pfv pf",
        bot_words="bot robô robo",
    )


_FEELING = "(?:triste|magoad[oa]|chatead[oa]|ofendid[oa]|deprimid[oa]|apaixonad[oa]|com raiva|com ciúmes?)"
_CLAIMS = Claims(
    feelings=(
        rf"(?:estou|fico|fiquei|me sinto|sinto-me|me deixa) (?:muito |tão |um pouco |realmente )?{_FEELING}",
        r"(?:tenho|sinto) (?:sentimentos|emoções)",
        r"(?:feriu|magoou|magoa) (?:os )?meus sentimentos",
        r"te (?:amo|odeio)",
    ),
    disowning=r"\b(?:não|nem|nunca|se)",
    that=" que",
)

_OPINIONS = Opinions(
    pronouns="ele ela eles elas isso isto",
    the_bot="o_bot esse_bot o_robô",
    second_person=r"(?:você|vc|tu)\b",
    dialogue=(("Ana", "A chaleira Aria é bem silenciosa"), ("Leo", "comprei uma em maio"), ("Bia", "ela é frágil")),
    praise=Judgment(1, "chaleira Aria", None, "bem silenciosa"),
    complaint=Judgment(3, "chaleira Aria", "ela", "frágil"),
    lead_ins="o a os as um uma é são está",
    demonstratives="este esta esse essa aquele aquela",
    modifiers="não nunca muito tão bem bastante",
)

_NOTICES = {
    "source": "Fonte: {document}",
    "failed": "Não consigo responder agora. Pergunte de novo mais tarde, por favor.",
    "budget": "Cheguei ao meu limite por enquanto. Pergunte de novo mais tarde, por favor.",
    "image_limit": "Ainda não posso desenhar outra imagem.",
    "admins_only": "Só um administrador deste chat pode fazer isso.",
    "muted": "Em silêncio por {minutes} min. Com /unmute eu volto.",
    "mute_usage": "Diga por quanto tempo, até 30 dias: /mute 30m, /mute 2h ou /mute 1d.",
    "unmuted": "Estou ouvindo de novo.",
    "preset": "Modo: {preset}.",
    "preset_usage": "Escolha um: /preset quiet, /preset normal ou /preset lively.",
    "status": "Modo: {preset}. Minha parte da conversa: {share:.0%}. Pausa: {cooldown:.0f} s. Na fila: {waiting}.",
    "still_muted": " Em silêncio por mais {minutes} min.",
    "why": "Decisão: {action}. Camada: {layer}. Motivo: `{reason}`.",
    "why_waited": "Antes disso, ficou em espera: `{reason}`.",
    "why_usage": "Envie /why em resposta a uma mensagem recente.",
    "correction_usage": "Envie /wrong ou /missed em resposta à mensagem em questão.",
    "corrected": "Anotado: o certo era `{action}`. Vou aprender no próximo treinamento.",
    "memory": "O que lembro sobre você neste chat:",
    "fact": "- {text} (mensagem {message}, há {days} d)",
    "no_memory": "Não lembro nada sobre você neste chat.",
    "forgotten": "Apaguei o que lembrava sobre você neste chat.",
    "help": "Mencione-me ou responda a mim, e eu respondo.\n\n/why, em resposta: por que falei ou me calei\n"
    "/memory, /forget: ver ou apagar o que lembro sobre você\n"
    "/status, /mute 30m, /unmute, /preset, /wrong, /missed: para admins",
    "help_reminders": "/remind 10m chá, /reminders, /unremind: criar, ver ou cancelar um lembrete",
    "cost": " Gasto com o LLM neste chat: {cost:f}.",
    "cut": "✂️ A resposta foi cortada aqui.",
    "tool_done": "Executei `{tool}`, mas não consegui escrever a resposta.",
    "tool_unknown": "⚠️ `{tool}` não deu resultado, e não se sabe se agiu. Não vou repetir.",
    "tool_unavailable": "⚠️ `{tool}` não está disponível agora.",
    "reminder": "⏰ Lembrete: {text}",
    "reminder_late": "Está atrasado: era para {time}.",
    "reminder_set": "⏰ Lembrete marcado para {time}.",
    "reminder_cancelled": "O lembrete de {time} foi cancelado.",
    "reminder_limit": "O lembrete não foi criado: já há muitos. Veja /reminders e cancele um com /unremind.",
    "reminders": "Seus lembretes neste chat:",
    "no_reminders": "Você não tem lembretes neste chat.",
    "remind_usage": "Diga quando, em até um ano, e o quê, em até {characters} caracteres: /remind amanhã 9:00 ligar.",
    "unremind_usage": "Informe o número que /reminders mostra: /unremind 2.",
}

_TIMES = Times(
    after="em daqui_a",
    at="às na",
    joins="e",
    units=("segundo segundos", "minuto minutos", "hora horas", "dia dias", "semana semanas"),
    days=("hoje", "amanhã", "depois_de_amanhã"),
    weekdays=("segunda", "terça", "quarta", "quinta", "sexta", "sábado", "domingo"),
    halves=("da_manhã", "da_tarde da_noite"),
    numbers={"uma": 1, "dois": 2, "duas": 2, "três": 3, "cinco": 5, "dez": 10, "meia": 0.5},
)

_PAST = Past(
    catch_up=r"(?:eu )?perdi|resum(?:o|e|a|ir)|me atualiz[ae]|o que (?:aconteceu|rolou|se passou|h[aá] de novo)"
    r"|(?:do|sobre o) que (?:\w+ ){0,2}falaram",
    since="desde",
    days=("hoje", "ontem", "anteontem"),
    weekdays=(
        "segunda(?:-feira)?",
        "ter[cç]a(?:-feira)?",
        "quarta(?:-feira)?",
        "quinta(?:-feira)?",
        "sexta(?:-feira)?",
        "s[aá]bado",
        "domingo",
    ),
    units=("minutos?", "horas?", "dias?", "semanas?", "m[eê]s(?:es)?"),
    several="uns umas alguns algumas",
    before="h[aá] faz [uú]ltim[oa]s? n?es[st][ae]",
    after="passad[oa] atr[aá]s",
)

_REQUESTS = Requests(
    comfort="Primeiro me console com algumas palavras de apoio.",
    warmth="Comece a resposta com algumas palavras calorosas e alegres para mim.",
    answer="Depois responda, no idioma da minha mensagem.",
    caution="Responda com uma só frase curta e calma, no idioma da minha mensagem. Recuse apenas o que causaria dano.",
    safety="Responda com carinho, no idioma da minha mensagem, sem nada que possa me fazer mal. "
    "Pergunte se estou em segurança agora, e peça que eu ligue para a emergência ou para alguém de confiança.",
)

LANGUAGE = Language(
    code="pt",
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
    frequent="e é do dos das no nos nas ao aos à as meu minha seu sua me qual quanto posso estou sem até isso isto eu",
)
