"""The tools by which a model sets, lists and cancels the asker's reminders.

They only collect events. Those enter the log in the same commit as the reply, so a confirmation is never posted for a
reminder that is not there, and a crash before that commit leaves none behind.
"""

import time
from typing import Any

from reticent.processors.languages import notice
from reticent.processors.service import times
from reticent.schemas.events import ReminderCancelled, ReminderSet
from reticent.schemas.outputs import Prompt, action_id
from reticent.schemas.reminder import MAX_REMINDER_CHARS
from reticent.streams.reply.tools.tool import Tool, ToolResult

NAMES = SET, LIST, CANCEL = "set_reminder", "list_reminders", "cancel_reminder"

_WHEN = 'A delay such as "10 minutes", or a local time such as "tomorrow 09:00", "friday 18:30" or "2030-01-31 14:00".'


class ReminderTools:
    def __init__(self, prompt: Prompt) -> None:
        self._prompt, self._free = prompt, prompt.abilities.free_reminders
        self._held = {reminder.number: reminder for reminder in prompt.abilities.reminders}
        self._set: dict[tuple[float, str], ReminderSet] = {}
        self.events: list[ReminderSet | ReminderCancelled] = []
        self.confirmations: list[str] = []  # fixed words, since a model cannot be trusted with the exact time

    def tools(self) -> list[Tool]:
        """Every tool costs tokens in each call, so the last two are offered only to someone who has a reminder."""
        if self._free is None:
            return []
        about = {"type": "string", "description": "What to remind of, in the writer's language."}
        setting = _parameters(when={"type": "string", "description": _WHEN}, text=about)
        tools = [
            Tool(SET, "Remind the writer of something later, in this chat. Only if they ask.", setting, self._add),
            Tool(LIST, "List the writer's reminders, with their numbers.", _parameters(), self._list),
            Tool(CANCEL, "Cancel a reminder of the writer.", _parameters(number={"type": "integer"}), self._cancel),
        ]
        return tools if self._held else tools[:1]

    async def _add(self, arguments: dict[str, Any]) -> ToolResult:
        prompt, text = self._prompt, " ".join(str(arguments.get("text") or "").split())
        when = str(arguments.get("when") or "")
        due, rest = times.read_time(when or text, prompt.ts, prompt.timezone) or (None, "")
        if not when:  # a small model leaves it out, and puts the time into the text
            text, rest = rest, ""
        if due is None or rest:
            return ToolResult("failed", f"`when` must be within the next year. {_WHEN}")
        if len(text) > MAX_REMINDER_CHARS:
            return ToolResult("failed", f"`text` may have {MAX_REMINDER_CHARS} characters at most.")
        shown = times.shown(due, prompt.timezone)
        if (due, text) not in self._set:
            if not self._free:
                return ToolResult("failed", "The writer has as many reminders as allowed, and must cancel one first.")
            self._free -= 1
            reminder = ReminderSet(
                **self._about(),
                id=action_id(prompt.key, prompt.message, "reminder", len(self._set)),
                message=prompt.reply_to,
                thread=prompt.thread,
                private=prompt.private,
                due=due,
                text=text,
                as_of=prompt.ts,
            )
            self._set[due, text] = reminder
            self.events.append(reminder)
            self.confirmations.append(notice(prompt.language, "reminder_set", time=shown))
        return ToolResult("done", f"It is set for {shown}. That time is added to your reply, so only confirm briefly.")

    async def _list(self, _: dict[str, Any]) -> ToolResult:
        zone = self._prompt.timezone
        lines = [f"{held.number}. {times.shown(held.due, zone)}: {held.text}" for held in self._held.values()]
        return ToolResult("done", "\n".join(lines) or "There are none.")

    async def _cancel(self, arguments: dict[str, Any]) -> ToolResult:
        held = next((one for number, one in self._held.items() if str(number) == str(arguments.get("number"))), None)
        if held is None:
            return ToolResult("failed", f"The writer has no reminder with that number. Call {LIST} first.")
        del self._held[held.number]
        self._free = (self._free or 0) + 1
        self.events.append(ReminderCancelled(**self._about(), id=held.id))
        shown = times.shown(held.due, self._prompt.timezone)
        self.confirmations.append(notice(self._prompt.language, "reminder_cancelled", time=shown))
        return ToolResult("done", "It is cancelled.")

    def _about(self) -> dict[str, Any]:
        prompt, now = self._prompt, time.time()
        return {"source": prompt.source, "chat": prompt.chat, "ts": now, "received_ts": now, "user": prompt.author}


def _parameters(**properties: dict[str, str]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}
