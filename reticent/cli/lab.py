"""The commands that tune a bot on its own logs: `diff`, `explain` and `check`."""

from pathlib import Path
from typing import Annotated

import typer

from reticent.cli.options import AsJson, Assignments, BotName, Brief, Chats, Config, Files, Shadow, Since, Store, Until
from reticent.schemas.errors import ReticentError
from reticent.schemas.reasons import Action


def diff(
    files: Files = None,
    assignments: Assignments = None,
    config: Config = None,
    against: Annotated[Path | None, typer.Option(metavar="FILE", help="The settings file of the after side.")] = None,
    bot: BotName = None,
    shadow: Shadow = False,
    as_json: AsJson = False,
    brief: Brief = False,
    store: Store = None,
    chats: Chats = None,
    since: Since = None,
    until: Until = None,
) -> None:
    """Show which decisions flip when settings change."""
    from reticent.lab.inputs.log import Bench, batch_job
    from reticent.lab.replay.messages import select
    from reticent.lab.tuning import diff as comparing

    if not assignments and not against:
        raise ReticentError("say what changes: --set KEY=VALUE, or a second settings file with --against FILE")
    with batch_job():
        selection = select(chats, since, until)
        bench = Bench(files, store, bot, shadow)
        before, after = bench.setup(config, None), bench.setup(against or config, assignments)
        comparing.diff(bench, before, after, selection, "json" if as_json else "summary" if brief else "flips")
        bench.close()


def explain(
    message: Annotated[str, typer.Option(metavar="ID", help="The message, as `replay` shows it after a #.")],
    files: Files = None,
    chats: Chats = None,
    config: Config = None,
    assignments: Assignments = None,
    bot: BotName = None,
    shadow: Shadow = False,
    store: Store = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Add the moment to this scenario file.")] = None,
    want: Annotated[
        Action | None, typer.Option(case_sensitive=False, help="The action that would have been right.")
    ] = None,
) -> None:
    """Show why a message got its decision, and what would change it."""
    from reticent.lab.inputs.log import Bench, batch_job
    from reticent.lab.replay.messages import select
    from reticent.lab.scenarios import draft
    from reticent.lab.terminal import show
    from reticent.lab.tuning import explain as explaining

    with batch_job():
        bench = Bench(files, store, bot, shadow)
        setup = bench.setup(config, assignments)
        key = explaining.find(bench.source, message.removeprefix("#"), select(chats, None, None))
        case = explaining.investigate(bench, setup, key)
        changes = explaining.remedies(bench.source, setup, case, want)
        show(explaining.lines(case, changes, bench.source.titles, want))
        if save:
            draft.save(save, case, want, config, store)
        bench.close()


def check(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Scenario files, or folders of *.scenario.")],
    config: Config = None,
    assignments: Assignments = None,
    store: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Use the settings and learned weights in force in this deployment."),
    ] = None,
) -> None:
    """Run scenarios with expected actions. It exits with 1 if any fails."""
    from reticent.lab.inputs.log import Setup, batch_job
    from reticent.lab.scenarios.check import check as run_matrix

    passed = False
    with batch_job():
        passed = run_matrix(files, Setup.load(config, assignments, store))
    if not passed:
        raise typer.Exit(1)
