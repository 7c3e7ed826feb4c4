"""Reads the written lines that need no context: a follow-up that fits any answer, a remark that fits any moment."""

from pathlib import Path

from training.exchanges import Said, Situation


def read_lines() -> list[Situation]:
    """Each line as a situation of its own. A file has `[label]` sections of lines set apart by ` | `."""
    found = []
    for path in sorted(Path(__file__).parent.glob("loose/*.txt")):
        label = ""
        for row in path.read_text(encoding="utf-8-sig").splitlines():
            if row.startswith("["):
                label = row.strip("[] ")
            elif row.strip():
                found += [Situation(text, path.stem, [], [Said(label, 25, "A", "", text)]) for text in row.split(" | ")]
    return found
