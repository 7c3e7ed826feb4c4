"""`reticent doctor`, and the commands that look after a deployment's data."""

from pathlib import Path
from typing import Annotated

import typer

from reticent.cli.deployment import on_log
from reticent.cli.options import AsJson, Config
from reticent.lab.terminal import counted, moment_of, plain
from reticent.schemas.codec import encode
from reticent.schemas.errors import ReticentError
from reticent.streams.log import Log
from reticent.streams.settings.file import DEFAULT_FILE, find_settings, load_settings


def doctor(config: Config = None) -> None:
    """Check the settings, platforms, LLM and store or broker. The exit status is 1 if the bot could not work."""
    import asyncio

    from reticent.streams.maintenance.doctor import examine
    from reticent.streams.monitoring.logs import redact

    def say(verdict: str, subject: str, text: str) -> None:
        print(f"{verdict:<8} {subject:<9} {plain(redact(text))}", flush=True)

    async def failures() -> int:
        count = 0
        async for finding in examine(file):
            say(*finding)
            count += finding.verdict == "failed"
        return count

    file = find_settings(config)
    if config or DEFAULT_FILE.exists():
        say("ok", "settings", f"{config or DEFAULT_FILE} is valid")
    else:
        say("warning", "settings", f"there is no {DEFAULT_FILE}, so the defaults hold: `reticent init` writes one")
    if asyncio.run(failures()):
        raise typer.Exit(1)


def unknown(config: Config = None, as_json: AsJson = False) -> None:
    """List the sends and tool calls that may or may not have happened."""
    from reticent.schemas.events import Outcome
    from reticent.streams.stages.delivery.ledger import unknown_outcomes

    def doubt(outcome: Outcome) -> str:
        tools = [f"the tool {use.name}" for use in outcome.tools if use.status == "unknown"]
        return ", ".join([outcome.reason, *tools] if outcome.status == "unknown" else tools)

    async def lines(log: Log) -> list[str]:
        return [
            encode(sent).decode()
            if as_json
            else plain(f"{moment_of(sent.ts)}  {sent.key}  {sent.kind} to {sent.message}: {doubt(sent)}")
            for sent in unknown_outcomes(log)
        ]

    for line in on_log(config, lines) or ([] if as_json else ["No send is in doubt."]):
        print(line)


def backup(file: Annotated[Path, typer.Argument(help="The file to write.")], config: Config = None) -> None:
    """Copy the embedded store to one file. The bot may keep running."""
    from reticent.streams.drivers.embedded.backup import back_up

    back_up(_store_folder(config), file)
    print(f"Wrote {file}.")


def restore(file: Annotated[Path, typer.Argument(help="From `reticent backup`.")], config: Config = None) -> None:
    """Replace the embedded store by a backup. The bot must be stopped."""
    from reticent.streams.drivers.embedded import backup

    kept = backup.restore(_store_folder(config), file)
    print(
        f"Restored {file}."
        + (f" The store that it replaced is in {kept}; delete it when you are sure." if kept else "")
    )


def prune(
    config: Config = None,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm that the history cannot be brought back.")] = False,
) -> None:
    """Replace the whole history by a snapshot of each chat. The bot may keep running."""
    import asyncio

    from reticent.streams.drivers.factory import prune

    deployment = find_settings(config).deployment
    if not yes:
        raise ReticentError("this deletes every past event and decision for good; give --yes, after a backup")
    asyncio.run(prune(deployment))
    print("The history now starts at a snapshot of each chat.")


def rebuild(
    config: Config = None,
    check: Annotated[bool, typer.Option("--check", help="Only compare; exit with 1 on a difference.")] = False,
) -> None:
    """Work the chats' states out again from the events. The bot must be stopped."""
    import asyncio

    from reticent.streams.maintenance import rebuild

    done = asyncio.run(rebuild.rebuild(find_settings(config).deployment, write=not check))
    fate = "differ from the stored state" if check else "differed from the stored state, and were replaced"
    print(f"Folded {counted(done.chats, 'chat')} again: {done.differing:,} {fate}.")
    if check and done.differing:
        raise typer.Exit(1)


def repair(config: Config = None) -> None:
    """Bring a Kafka deployment back after topics were deleted, recreated or truncated. The bot must be stopped."""
    import asyncio

    from reticent.streams.drivers.kafka.layout import refusal
    from reticent.streams.maintenance import repair

    deployment = find_settings(config).deployment
    if not deployment.kafka.brokers:
        raise ReticentError("this is for Kafka; for the embedded store there are `reticent restore` and `rebuild`")
    faults = asyncio.run(repair.repair(deployment))
    for topic in [fault.topic for fault in faults if fault.kind != "grown"]:
        print(f"Repaired {deployment.kafka.prefix}.{topic}. {repair.CONSEQUENCES.get(topic, '')}".strip())
    if grown := [fault for fault in faults if fault.kind == "grown"]:
        raise refusal(deployment.kafka, grown)
    print("The bot can start again." if faults else "The topics are in order, and nothing was changed.")


def move(
    to: Annotated[Path, typer.Option(metavar="FILE", help="The settings file of the new, empty deployment.")],
    config: Config = None,
) -> None:
    """Move a stopped deployment to Kafka, to more partitions, or back, with its state, ledger and cursors."""
    import asyncio

    from reticent.streams.maintenance import move

    chats = asyncio.run(move.move(find_settings(config).deployment, load_settings(to).deployment))
    print(f"Moved {counted(chats, 'chat')}. Start the bot with --config {to}; the old place will not run again.")


def _store_folder(config: Path | None) -> Path:
    deployment = find_settings(config).deployment
    if deployment.kafka.brokers:
        raise ReticentError("this is for the embedded store; on Kafka, replication does its job")
    return Path(deployment.storage.path)
