"""The records that a finished reply leaves: its response, or the outcome that says why there is none."""

import time
from typing import Any

from reticent.processors.erasure import shown_in
from reticent.schemas.events import Outcome, Status
from reticent.schemas.outputs import Prompt, Request, Response
from reticent.streams.llm.meter import Meter
from reticent.streams.reply.vetting import Reply


def record_of(prompt: Prompt, reply: Reply, meter: Meter) -> Response | Outcome:
    if reply.fault == "declined":
        return outcome_of(prompt, meter, "declined", "no_reply")
    if reply.fault:
        return outcome_of(prompt, meter, "failed", reply.fault)
    request = {name: getattr(prompt, name) for name in Request.__struct_fields__}
    shown = shown_in(reply.gathered or prompt)
    return Response(**request, text=reply.text, image=reply.image, shown=shown, basis=reply.basis, **_usage(meter))


def outcome_of(prompt: Prompt, meter: Meter, status: Status, reason: str = "") -> Outcome:
    now = time.time()
    return Outcome(
        source=prompt.source,
        chat=prompt.chat,
        ts=now,
        received_ts=now,
        id=prompt.id,
        message=prompt.message,
        kind=prompt.kind,
        status=status,
        stage="llm",
        reason=reason,
        **_usage(meter),
    )


def _usage(meter: Meter) -> dict[str, Any]:
    tokens = {"input_tokens": meter.input_tokens, "output_tokens": meter.output_tokens}
    return {"calls": meter.calls, **tokens, "cost": round(meter.cost, 9), "tools": tuple(meter.tools)}
