import re
from pathlib import Path

import pytest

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
