"""`reticent console`."""

from contextlib import suppress
from typing import Annotated

import typer

from reticent.cli.options import Assignments, BotName, Config, Files, Shadow, Store
from reticent.schemas.deployment import CONSOLE_PORT
from reticent.schemas.errors import ReticentError


def console(
    files: Files = None,
    config: Config = None,
    assignments: Assignments = None,
    bot: BotName = None,
    shadow: Shadow = False,
    store: Store = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65_535, help=f"console.port or {CONSOLE_PORT}, or else any that is free.")
    ] = None,
) -> None:
    """Open the console on a chat log, or with --store on a deployment."""
    from reticent.console import launcher, server
    from reticent.console.console import Console
    from reticent.console.follower import history_of_files
    from reticent.lab.inputs.log import Bench
    from reticent.streams.api.console_access import Access
    from reticent.streams.monitoring import logs
    from reticent.streams.service.signals import run_until_signalled
    from reticent.streams.settings.file import load_settings

    bench = Bench(files, store, bot, shadow)
    if store and (config or assignments or bot or shadow):
        raise ReticentError("a deployment is shown as it runs, so --store goes with no other option but --port")
    deployment = bench.deployment if store else load_settings(config).deployment
    Access(deployment.console)
    logs.configure(deployment.logging)
    with launcher.listen_on_any(deployment.console, port) as listener:
        if files:
            history = history_of_files(bench, bench.setup(config, assignments))
            with suppress(typer.Exit):  # its remarks are wanted now, and its status at the end
                bench.close()
            service = server.serve(Console(deployment, ", ".join(file.name for file in files), history), listener)
        else:
            service = server.serve_live(deployment, listener)
        print(f"The console is at {launcher.address_of(listener)}  (Ctrl+C ends it)", flush=True)
        run_until_signalled(service)
    raise typer.Exit(1 if bench.bad_records else 0)
