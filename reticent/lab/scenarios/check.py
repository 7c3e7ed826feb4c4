"""Runs a regression matrix."""

from collections.abc import Iterator
from pathlib import Path

from reticent.lab.inputs.log import Setup
from reticent.lab.replay.timeline import quote, verdict
from reticent.lab.scenarios.play import Result, play
from reticent.lab.scenarios.syntax import Scenario, load
from reticent.lab.terminal import bold, counted, paint, plain, show
from reticent.schemas.errors import ReticentError


def load_all(paths: list[Path]) -> list[Scenario]:
    """A path with no scenario is refused, so that a matrix cannot pass by being empty."""
    scenarios = []
    for path in paths:
        files = sorted(path.rglob("*.scenario")) if path.is_dir() else [path]
        if not (found := [scenario for file in files for scenario in load(file)]):
            raise ReticentError(f"{path} holds no {'*.scenario file with a ' * path.is_dir()}scenario")
        scenarios += found
    return scenarios


def check(paths: list[Path], setup: Setup) -> bool:
    played = [(scenario, play(scenario, setup)) for scenario in load_all(paths)]
    failed = 0
    for scenario, results in played:
        misses = [result for result in results if not result.passed]
        failed += bool(misses)
        show([f"{paint('FAIL', 'reaction') if misses else paint('ok  ', 'answer')} {plain(scenario.title)}"])
        show(line for miss in misses for line in _miss_lines(scenario, miss))
    expectations = counted(sum(len(results) for _, results in played), "expectation")
    outcome = f"{failed} failed" if failed else "all passed"
    show(["", bold(f"{counted(len(played), 'scenario')} with {expectations}: {outcome}")])
    return not failed


def _miss_lines(scenario: Scenario, miss: Result) -> Iterator[str]:
    yield plain(f"     {scenario.file}:{miss.turn.line}: {quote(miss.moment.message)}", 240)
    yield f"       expected {plain(miss.turn.expectation)}"
    yield f"       got      {verdict(miss.moment)}"
