"""What the bot says without a model, in each language that it has."""

from reticent.processors.chat.clock import within
from reticent.processors.chat.step import Step
from reticent.schemas.reasons import Reason
from reticent.schemas.settings import Language
from reticent.schemas.state import Task

_APOLOGY_SECONDS = 600

TEXTS: dict[Language, dict[str, str]] = {
    "en": {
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
        "why_usage": "Send /why as a reply to a recent message.",
        "memory": "What I remember about you in this chat:",
        "fact": "- {text} (message {message}, {days} d ago)",
        "no_memory": "I remember nothing about you in this chat.",
        "forgotten": "I have erased what I remembered about you in this chat.",
        "help": "Mention me or reply to me, and I'll answer.\n\n/why, as a reply: why I spoke or kept quiet\n"
        "/memory, /forget: see or erase what I remember about you\n/status, /mute 30m, /unmute, /preset: for admins",
    },
    "ru": {
        "failed": "Сейчас не могу ответить. Спросите, пожалуйста, позже.",
        "budget": "Мой лимит пока исчерпан. Спросите, пожалуйста, позже.",
        "image_limit": "Пока не могу нарисовать ещё одну картинку.",
        "admins_only": "Это может сделать только администратор чата.",
        "muted": "Молчу {minutes} мин. Вернуть меня: /unmute.",
        "mute_usage": "Укажите срок, до 30 дней: /mute 30m, /mute 2h или /mute 1d.",
        "unmuted": "Снова слушаю.",
        "preset": "Режим: {preset}.",
        "preset_usage": "Выберите: /preset quiet, /preset normal или /preset lively.",
        "status": "Режим: {preset}. Моя доля в разговоре: {share:.0%}. Пауза: {cooldown:.0f} с. В очереди: {waiting}.",
        "still_muted": " Молчу ещё {minutes} мин.",
        "why": "Решение: {action}. Слой: {layer}. Причина: `{reason}`.",
        "why_usage": "Отправьте /why ответом на недавнее сообщение.",
        "memory": "Что я помню о вас в этом чате:",
        "fact": "- {text} (сообщение {message}, {days} дн. назад)",
        "no_memory": "В этом чате я ничего о вас не помню.",
        "forgotten": "Всё, что было запомнено о вас в этом чате, стёрто.",
        "help": "Упомяните меня или ответьте мне, и я отвечу.\n\n/why ответом: почему я говорю или молчу\n"
        "/memory, /forget: посмотреть или стереть, что я о вас помню\n/status, /mute 30m, /unmute, /preset: админам",
    },
}


def text(step: Step, name: str, **values: object) -> str:
    return TEXTS[step.settings.bot.language][name].format(**values)


def apologise(step: Step, message: str, thread: str | None, name: str) -> None:
    """One brief sign that a direct question will get no answer."""
    state = step.state
    if not within(state.apologies, state.clock, _APOLOGY_SECONDS) and state.clock >= state.muted_until:
        state.apologies = (state.clock,)
        step.respond("notice", message, thread, False, text(step, name))


def explain_refusal(step: Step, task: Task, reason: Reason) -> None:
    direct = task.route not in (Reason.FOLLOW_UP, Reason.OPEN_QUESTION) and not task.from_bot
    if direct and reason in (Reason.BUDGET, Reason.IMAGE_LIMIT):
        apologise(step, task.first.id, task.first.thread, reason.value)
