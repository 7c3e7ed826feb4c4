"""Answers one question in several states of the chat, for `reticent preview --states`."""

from typing import NamedTuple

from rich.columns import Columns
from rich.console import Console
from rich.panel import Panel
from rich.text import Text

from reticent.lab.terminal import counted, plain, show, tell
from reticent.processors import affect
from reticent.processors.context import build_prompt, manner
from reticent.schemas.deployment import Deployment
from reticent.schemas.events import Features
from reticent.schemas.outputs import Prompt
from reticent.schemas.reasons import Reason
from reticent.schemas.settings import Settings
from reticent.schemas.state import ChatState, Line, Task
from reticent.streams.llm.meter import Meter
from reticent.streams.reply.gathering import open_gatherer
from reticent.streams.reply.replier import open_replier


class Scene(NamedTuple):
    asker: Features = Features()  # of the question itself
    others: Features = Features()  # of the messages that others sent the bot just before it


_HOSTILE = Features(tone=-0.9, conflict=0.9)
SCENES = {
    "calm": Scene(),
    "distress": Scene(Features(tone=-0.9, support=0.9)),
    "hostility": Scene(_HOSTILE),
    "praise": Scene(Features(tone=0.95)),
    "danger": Scene(Features(risk=0.9)),
    "others' hostility": Scene(others=_HOSTILE),
}
_EARLIER_MESSAGES = 3
_PANEL_WIDTH = 39


def prompt_in(scene: Scene, question: str, settings: Settings) -> Prompt:
    """The prompts of two scenes differ only in the state block, and in the request that sums it up."""
    state, dynamics = ChatState(chat="preview"), affect.Dynamics(settings.affect)
    for features in (*[scene.others] * _EARLIER_MESSAGES, scene.asker):
        affect.hear(state, dynamics, features, 1.0)
    line = Line(id="1", ts=0.0, author="ada", name="Ada", text=question, size=len(question), question=True)
    task = Task(parts=(line,), route=Reason.NAMED, since=0.0, ready=0.0, features=scene.asker)
    return build_prompt(state, task, settings, 0.0)


async def compare_states(question: str, settings: Settings, deployment: Deployment) -> bool:
    """Show each state's reply, under the guidance in which it differs from calm. Return whether every reply came."""
    meter, faults, panels = Meter(), set(), []
    calm = _guidance(prompt_in(Scene(), question, settings))
    async with open_replier(deployment) as replier, open_gatherer(deployment, None) as gatherer:
        if replier is None:
            tell("no LLM is set in llm.base_url, so here is only the guidance that it would get")
        for name, scene in SCENES.items():
            prompt = prompt_in(scene, question, settings)
            guidance = [line for line in _guidance(prompt) if scene == Scene() or line not in calm]
            text = Text("\n".join(guidance) or "The same guidance as in calm.", style="dim")
            if replier:
                reply = await replier.reply(prompt, gatherer, meter)
                faults.add(reply.fault)
                rows = (reply.text or f"(no reply: {reply.fault})").splitlines()
                text.append("\n\n" + "\n".join(map(plain, rows)), style="not dim")
            panels.append(Panel(text, title=name, width=_PANEL_WIDTH))
    Console().print(Columns(panels))
    show([f"Nothing was sent. {counted(meter.calls, 'LLM call')}."])
    return not any(faults)


def _guidance(prompt: Prompt) -> list[str]:
    lines = [line for line in prompt.system.splitlines() if line in manner.ALL_GUIDANCE]
    return [*lines, f"After the question: {prompt.manner}"] if prompt.manner else lines
