"""One replay, shown as a timeline, a summary, JSON Lines or a page."""

import sys
from heapq import merge
from pathlib import Path
from typing import Literal

from reticent.lab.inputs.log import Bench
from reticent.lab.page.saved import Page
from reticent.lab.replay.messages import EVERYTHING, Joiner, Selection
from reticent.lab.replay.summary import Summary
from reticent.lab.replay.timeline import Timeline
from reticent.lab.terminal import show, tell
from reticent.schemas.codec import encode_lines
from reticent.streams.drivers.replay import Replay


def report(
    bench: Bench, replay: Replay, selection: Selection, form: Literal["json", "timeline", "summary"], html: Path | None
) -> None:
    titles = bench.source.titles
    joiner, timeline, summary = Joiner(selection, titles), Timeline(titles), Summary()
    page = Page(html) if html else None
    for folded in bench.run(replay, streams=form != "summary"):
        moments = list(joiner.join(folded))
        for moment in moments:
            summary.add(moment)
        if page:
            page.add(folded, moments, replay.engine)
        if form == "json":
            sys.stdout.buffer.write(encode_lines([moment.decision for moment in moments]))
        elif form == "timeline":
            in_order = merge(moments, joiner.late_calls(folded), key=lambda moment: moment.decision.ts)
            show(line for moment in in_order for line in timeline.lines(moment))
    if not summary.messages:
        tell("the log holds no messages" if selection == EVERYTHING else "no message is in that chat and time range")
    elif form != "json":
        show([""] * (form == "timeline") + list(summary.lines()))
    if page:
        page.write(titles, replay.engine)
        tell(f"wrote {html}")
