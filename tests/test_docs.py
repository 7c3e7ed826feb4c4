import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from reticent.cli import app
from reticent.schemas.reasons import Reason

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "training/README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_manual_lists_exactly_the_reasons_that_there_are():
    listed = (ROOT / "docs/behaviour.md").read_text().partition("## Reasons")[2].splitlines()[4:]
    assert listed == [f"| `{reason}` | {reason.action} | {reason.layer} | {reason.meaning} |" for reason in Reason]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_to_a_section_find_its_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text())
    assert [(file, name) for file, name in links if name not in anchors(page.parent / (file or page.name))] == []


def samples():
    yield "replay examples/conversation.jsonl", re.search(r"```\n(\d\d:.*?)```", PAGES[0].read_text(), re.DOTALL)[1]
    yield from re.findall(r"```\n\$ reticent ([^\n]+)\n(.*?)```", (ROOT / "docs/lab.md").read_text(), re.DOTALL)


@pytest.mark.parametrize(("command", "shown"), list(samples()), ids=lambda text: text.split()[0])
def test_sample_output_is_what_the_command_prints(command, shown, monkeypatch):
    monkeypatch.chdir(ROOT)
    printed = [line.split() for line in CliRunner().invoke(app, command).stdout.splitlines()]
    assert [line for line in shown.splitlines() if line != "..." and line.split() not in printed] == []
