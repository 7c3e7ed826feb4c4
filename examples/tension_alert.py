"""Your own Faust agent beside Reticent's: one alert each time that a chat's tension stays high.

Beside your `reticent.toml`:

    faust -A tension_alert worker
"""

from reticent.faust import app, decisions

HIGH = 5.0  # of 10
SECONDS = 300

alerts = app.topic(f"{app.conf.id}-alerts")
tense = app.Table("tense", help="For each tense chat: since when, and whether it has been reported.")


@app.agent(decisions)
async def watch_tension(stream):
    await alerts.maybe_declare()
    async for chat, decision in stream.items():
        tension, spell = decision.state.tension, tense.get(chat)
        if tension < HIGH:
            tense.pop(chat, None)
        elif spell is None:
            tense[chat] = {"since": decision.ts, "reported": False}
        elif not spell["reported"] and decision.ts - spell["since"] >= SECONDS:
            # After a crash it may be sent again. The chat and `since` tell the copy.
            await alerts.send(key=chat, value={"chat": chat, "since": spell["since"], "tension": tension})
            tense[chat] = spell | {"reported": True}
