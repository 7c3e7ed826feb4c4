"""Commands typed in a chat. None of them calls a model."""

import re
from collections.abc import Callable
from decimal import Decimal
from math import ceil

from reticent.processors.chat import history
from reticent.processors.chat.clock import DAY, HOUR
from reticent.processors.chat.overrides import override
from reticent.processors.chat.step import Step
from reticent.processors.chat.turn import Arrival
from reticent.processors.handlers import erasing, record, reminders
from reticent.processors.languages import LANGUAGES
from reticent.processors.memory import facts
from reticent.processors.pacing import timing
from reticent.processors.service import notices
from reticent.processors.service.markup import as_text
from reticent.processors.service.notices import text
from reticent.processors.suppress import restraint
from reticent.schemas.events import Correction, Message, Want
from reticent.schemas.presets import PRESETS
from reticent.schemas.reasons import Reason
from reticent.schemas.settings import Settings

_COMMAND = re.compile(r"[\s,:]*/([a-z]+)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_DURATION = re.compile(r"(\d{1,6}(?:[.,]\d{1,2})?)\s*([^\W\d]*)\.?")
_UNITS = {"": 60.0} | {
    letter: seconds
    for language in LANGUAGES.values()
    for letter, seconds in zip(language.units, (1.0, 60.0, HOUR, DAY), strict=True)
}


def command_name(settings: Settings, message: Message, words: str) -> str:
    """Empty if the message is no command."""
    match = _COMMAND.fullmatch(words) if "/" in words else None
    name = match[1].lower() if match else ""
    is_ours = name in _COMMANDS and (settings.reminders.enabled or name not in _FOR_REMINDERS)
    return name if is_ours and not (message.author.is_bot or message.forwarded) else ""


def serve(step: Step, arrival: Arrival) -> None:
    message = arrival.message
    name, argument = match.groups("") if (match := _COMMAND.fullmatch(arrival.words)) else ("", "")
    command = _COMMANDS[name.lower()]
    # An old /mute must not silence the bot now, but a wish to be forgotten does not age.
    if restraint.is_stale(step, arrival).holds and command is not _forget:
        return
    allowed = command not in _FOR_ADMINS or message.author.is_admin or message.private
    reply = command(step, message, argument.strip()) if allowed else text(step, "admins_only")
    notices.reply(step, arrival.task.first, reply, message.private)


def _mute(step: Step, message: Message, argument: str) -> str:
    match = _DURATION.fullmatch(argument or "60")
    seconds = float(match[1].replace(",", ".")) * _UNITS.get(match[2][:1].lower(), 0) if match else 0
    if not 0 < seconds <= 30 * DAY:
        return text(step, "mute_usage")
    restraint.mute(step.state, until=step.now + seconds)
    for task in step.state.pacing.tasks:
        record.end(step, task, Reason.MUTED)
    return text(step, "muted", minutes=ceil(seconds / 60))


def _unmute(step: Step, message: Message, argument: str) -> str:
    restraint.mute(step.state, until=0.0)
    return text(step, "unmuted")


def _preset(step: Step, message: Message, argument: str) -> str:
    if (preset := argument.lower()) not in PRESETS["preset"]:
        return text(step, "preset_usage")
    override(step, {"preset": preset})
    return text(step, "preset", preset=preset)


def _status(step: Step, message: Message, argument: str) -> str:
    state, settings = step.state, step.settings
    share, cooldown = history.bot_share(state, settings.share), timing.cooldown(step)
    waiting = len(state.pacing.tasks)
    status = text(step, "status", preset=settings.preset, share=share, cooldown=cooldown, waiting=waiting)
    muted = ceil((state.suppress.muted_until - state.clock) / 60)
    status += text(step, "cost", cost=Decimal(f"{state.suppress.cost:.6g}")) if state.suppress.cost else ""
    return status + (text(step, "still_muted", minutes=muted) if muted > 0 else "")


def _why(step: Step, message: Message, argument: str) -> str:
    asked = _meant(step, message)
    if not (reason := history.reason_of(step.state, asked)):
        return text(step, "why_usage")
    why = text(step, "why", action=reason.action, layer=reason.layer, reason=reason.value, meaning=reason.meaning)
    wait = history.wait_of(step.state, asked)
    return f"{why} {text(step, 'why_waited', reason=wait.value, meaning=wait.meaning)}" if wait else why


def _wrong(step: Step, message: Message, argument: str) -> str:
    return _correct(step, message, argument, "silent")


def _missed(step: Step, message: Message, argument: str) -> str:
    return _correct(step, message, argument, "answer")


def _correct(step: Step, command: Message, argument: str, want: Want) -> str:
    """Any words after the command are the admin's remark, except that `reaction` asks for an emoji."""
    state, meant = step.state, _meant(step, command)
    if command.private:  # everyone is the admin of their own private chat, and what is learned holds for all chats
        return text(step, "admins_only")
    if not meant:
        return text(step, "correction_usage")
    want = "reaction" if argument.lower() == "reaction" else want
    if not command.imported:  # an imported log brings its corrections as events
        step.outputs.append(
            Correction(chat=state.chat, source=state.source, ts=step.now, message=meant, want=want, command=command.id)
        )
    return text(step, "corrected", action=want)


def _meant(step: Step, command: Message) -> str:
    """The message that a command replies to. An answer of the bot stands for the message that it answered."""
    line = history.find(step.state, command.reply_to)
    return (line.reply_to if line and line.own else None) or command.reply_to or ""


def _memory(step: Step, message: Message, argument: str) -> str:
    lines = [
        text(
            step, "fact", text=as_text(fact.text), message=as_text(fact.message), days=int((step.now - fact.ts) // DAY)
        )
        for fact in facts.facts_of(step, message.author.id)
    ]
    return "\n".join([text(step, "memory"), "", *lines]) if lines else text(step, "no_memory")


def _forget(step: Step, message: Message, argument: str) -> str:
    erasing.forget(step, message)
    return text(step, "forgotten")


def _help(step: Step, message: Message, argument: str) -> str:
    return text(step, "help") + (f"\n{text(step, 'help_reminders')}" if step.settings.reminders.enabled else "")


_FOR_ADMINS = (_mute, _unmute, _preset, _status, _wrong, _missed)
_FOR_REMINDERS = {"remind": reminders.remind, "reminders": reminders.list_reminders, "unremind": reminders.unremind}
_COMMANDS: dict[str, Callable[[Step, Message, str], str]] = {
    "mute": _mute,
    "unmute": _unmute,
    "preset": _preset,
    "status": _status,
    "why": _why,
    "wrong": _wrong,
    "missed": _missed,
    "memory": _memory,
    "forget": _forget,
    "help": _help,
    "start": _help,
    **_FOR_REMINDERS,
}
