"""`reticent run`, `pause` and `resume`."""

from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from reticent.cli.deployment import on_log
from reticent.cli.options import Config
from reticent.schemas.errors import ReticentError
from reticent.streams.settings.file import find_settings


class Part(StrEnum):
    INTAKE = "intake"
    FOLD = "fold"
    LLM = "llm"
    DELIVERY = "delivery"
    INSIGHTS = "insights"
    FAUST = "faust"


def run(
    config: Config = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print what would be sent, and keep no history.")] = False,
    roles: Annotated[
        list[Part] | None, typer.Option("--role", case_sensitive=False, help="Run this part alone; may be repeated.")
    ] = None,
) -> None:
    """Run the bot. It is one process, or works on Kafka when kafka.brokers is set."""
    from reticent.console.launcher import serve_console
    from reticent.streams.api.console_access import Access
    from reticent.streams.monitoring import logs
    from reticent.streams.service.dry_run import rehearse
    from reticent.streams.service.garbage_collection import collect_seldom
    from reticent.streams.service.signals import run_until_signalled
    from reticent.streams.service.wiring import ROLES, Service

    if dry_run and roles:
        raise ReticentError("a dry run has every role, on a store of its own: leave --role out")
    file = find_settings(config)
    logs.configure(file.deployment.logging)
    collect_seldom()
    beside = []
    if file.deployment.console.port and not dry_run:
        Access(file.deployment.console)  # it refuses an unsafe address before anything has started
        beside.append(partial(serve_console, file.deployment))
    run_until_signalled(rehearse(file) if dry_run else Service(file, list(roles or ROLES), beside=beside).run())


def pause(config: Config = None) -> None:
    """Stop all LLM calls and sends. Messages are still taken in and decided."""
    from reticent.streams.stages.pause import set_paused

    on_log(config, lambda log: set_paused(log, True))
    print("Paused, also across restarts, until `reticent resume`.")


def resume(config: Config = None) -> None:
    """Let LLM calls and sends go on."""
    from reticent.streams.stages.pause import set_paused

    on_log(config, lambda log: set_paused(log, False))
    print("Resumed. What has passed its deadline meanwhile is dropped, and not sent late.")
