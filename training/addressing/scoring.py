"""Scores the weights on the real engine, beside the simple rules that other bots use."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from random import Random

from msgspec.structs import replace

from reticent.lab.training.addressing.adapt import Score
from reticent.lab.training.addressing.seat import as_bot
from reticent.processors.engine import Engine, Models
from reticent.schemas.events import Author, Configuration, Message
from reticent.schemas.outputs import Decision
from reticent.schemas.reasons import Reason
from reticent.schemas.settings import Routing
from training.addressing import baselines, casual, corpora, manners_scoring
from training.addressing.irc import read_logs
from training.addressing.lines import read_lines, read_manners
from training.exchanges import FOR_THE_BOT, read_situations

_LEAD_IN = 100

Verdicts = dict[str, list[bool]]


def report(models: Models, data: Path) -> Iterator[str]:
    months, runs = corpora.read_months(data), corpora.read_runs(data)
    # The runs of even months guided the design, and those of odd months did not.
    for title, parity in (("odd months, which guided no choice", 1), ("even months", 0)):
        chosen = {month: run for month, run in runs.items() if int(month[-2:]) % 2 == parity}
        yield from _table(f"Telegram, unmarked messages, {title}", on_telegram(models, months, chosen))
    yield from _table("IRC, dev logs", on_irc(models, data))
    yield from _written(models)
    situations = read_situations()
    learned = [*(each for each in situations if not each.held_out), *read_lines(), *read_manners()]
    held_out = [each for each in situations if each.held_out]
    yield from manners_scoring.table(
        "Replies to the bot, which guided no choice", models, read_lines("unseen"), learned
    )
    yield from manners_scoring.table("Replies to the bot, from the held-out situations", models, held_out, learned)


def _decisions(models: Models, messages: list[Message], player: Author) -> dict[str, Decision]:
    bot = as_bot(player)
    configuration = Configuration(speech="shadow", settings={"bot.id": bot.id, "bot.names": list(bot.names)})
    outputs = Engine(models).fold([configuration, *messages])
    return {output.message: output for output in reversed(outputs) if isinstance(output, Decision)}


def _scored(messages: list[Message], player: Author, labelled: Mapping[str, object]) -> list[Message]:
    """The labelled messages of others, from the player's first line on."""
    start = next(place for place, message in enumerate(messages) if message.author == player)
    return [message for message in messages[start:] if message.id in labelled and message.author != player]


def _add(verdicts: Verdicts, decision: Decision, truth: bool, passed: Mapping[str, set[str]]) -> None:
    said = {"truth": truth} | {rule: decision.message in ids for rule, ids in passed.items()}
    said["Reticent, `addressed`"] = decision.addressed
    said["Reticent speaks"] = decision.addressed and decision.reason is not Reason.UNSURE
    for name, verdict in said.items():
        verdicts.setdefault(name, []).append(verdict)


def on_telegram(models: Models, months: dict[str, list[Message]], runs: dict[str, dict[str, str]]) -> Verdicts:
    verdicts: Verdicts = {}
    for month, run in runs.items():
        authors = {message.id: message.author.id for message in months[month]}
        end = max(place for place, message in enumerate(months[month]) if message.id in run) + 1
        shown = months[month][max(end - len(run) - _LEAD_IN, 0) : end]
        labelled = {each: label for each, label in run.items() if label not in ("linked", "unsure")}
        parents = {each: [] if label == "room" else label.split(",") for each, label in labelled.items()}
        for player in corpora.run_players([message for message in shown if message.id in run]):
            # The player's lines link to whom they are for, as a bot's do.
            seen = [
                replace(message, reply_to=parents[message.id][0], reply_to_author=authors.get(parents[message.id][0]))
                if message.author == player and parents.get(message.id)
                else message
                for message in shown
            ]
            decisions, named = _decisions(models, seen, player), baselines.mention_only(seen, player)
            passed = {"The last person answered keeps the floor": baselines.sticky_window(seen, player)}
            for message in _scored(seen, player, parents):
                if message.id not in named:
                    truth = player.id in map(authors.get, parents[message.id])
                    _add(verdicts, decisions[message.id], truth, passed)
    return verdicts


def on_irc(models: Models, data: Path) -> Verdicts:
    verdicts: Verdicts = {}
    for log in read_logs(data / "irc/dev"):
        listeners = log.listeners
        for player in log.players(corpora.PLAYER_MESSAGES):
            decisions = _decisions(models, log.messages, player)
            passed = {
                "Mention only": baselines.mention_only(log.messages, player),
                "Mention or last partner": baselines.last_partner(log.messages, player),
            }
            for message in _scored(log.messages, player, listeners):
                _add(verdicts, decisions[message.id], player.id in listeners[message.id], passed)
    return verdicts


def _table(title: str, verdicts: Verdicts) -> Iterator[str]:
    truths = verdicts.pop("truth")
    yield f"\n{title}: {len(truths):,} cases, {sum(truths):,} of them for the bot\n"
    yield "| | Precision | Recall | F1 |\n|---|---|---|---|"
    for name, said in verdicts.items():
        yield "| {} | {:.3f} | {:.3f} | {:.3f} |".format(name, *Score.of(said, truths))


def _written(models: Models) -> Iterator[str]:
    random, met, right = Random(0), Counter[tuple[str, bool]](), Counter[tuple[str, bool]]()
    for situation in read_situations():
        if situation.held_out:
            stage = casual.Stage(situation, models.addressing, random)
            stage.play(situation.context)
            for said in situation.alternatives:
                is_for_bot = said.label in FOR_THE_BOT
                for key in ((situation.language, is_for_bot), ("all", is_for_bot)):
                    met[key] += 1
                    right[key] += (stage.case(said).confidence() >= Routing().confidence) == is_for_bot
    yield "\nWritten exchanges, held-out situations\n\n| | For the bot, heard | Not for it, let be |\n|---|---|---|"
    for language in sorted({language for language, _ in met}):
        shares = (f"{right[key] / met[key]:.0%} of {met[key]}" for key in ((language, True), (language, False)))
        yield "| {} | {} | {} |".format(language, *shares)
