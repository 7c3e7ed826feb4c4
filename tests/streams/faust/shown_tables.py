"""A user's module for `faust -A`: the example's agent, and a page with all that this worker holds."""

from examples.tension_alert import app


@app.page("/held/")
async def held(web, request):
    return web.json({name: dict(app.tables[name].items()) for name in ("state", "markers", "bot_share")})
