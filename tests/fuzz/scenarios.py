"""A scenario file is refused with its line, or is played. Windows line ends change nothing."""

import re
from functools import cache
from pathlib import Path

from reticent.lab.inputs.log import Setup
from reticent.lab.scenarios.play import play
from reticent.lab.scenarios.syntax import BadScenario, parse

FILE = Path("fuzz.scenario")
WORDS = [
    *("scenario: ", "set ", " => ", " -> ", "eventually ", " then ", "pending", "silent", "answer", "reaction", "\n"),
    *("(reply to Ada)", "(edit)", "(delete)", " at 0:00", "late 9:59", "thread ", "mentions ", "private", "bot"),
    *("admin", "album", "image", "forwarded", "999999:59:59.9", '"\\ud800"', "/mute", "/forget", "٣", "ß", "İ"),
    *("bot.id = ", "bot.names = ", "preset = ", "affect.B = ", "cooldown.seconds = ", "share.max = ", "persona.text"),
    *("nan", "inf", "1e999", "0x7f", "9" * 40, "1979-05-27", "07:32:00", "{a = 1}", "[[1]]", "'''", "true"),
]
_EXTRA = """\
set bot.names = ["Jo"]
set share = {max = 0.4, window_seconds = 600}
0:00 Ada (admin, thread help): "Jo, a => b?" => eventually answer
0:01 bot (reply to Ada at 0:00): because
1:00:02.5 Bo (mentions Jo, late 0:30, image, forwarded): look -> silent
"""


def seeds():
    yield _EXTRA.encode()
    for path in sorted(Path("examples/scenarios").glob("*.scenario")):
        head, *scenarios = re.split(r"(?m)^(?=scenario:)", path.read_text(encoding="utf-8"))
        yield from ((head + scenario).encode() for scenario in scenarios)


def check(data):
    text = data.decode(errors="replace")
    if "file" in text:  # `persona.file` would have the fuzzer read this machine's files
        return
    try:
        scenarios = parse(text, FILE)
        assert repr(parse(text.replace("\n", "\r\n"), FILE)) == repr(scenarios)
        for scenario in scenarios:
            times = [turn.seconds for turn in scenario.turns]
            assert times == sorted(times)
            played = [result.turn for result in play(scenario, _setup())]
            assert played and played == [turn for turn in scenario.turns if turn.expectation]
    except BadScenario as error:
        line = int(re.match(rf"{FILE}, line (\d+): \S", str(error))[1])
        assert 1 <= line <= text.count("\n") + 1
        assert len(str(error)) < 1000


@cache
def _setup():
    return Setup.load(None, None)
