"""The guided start, from the first question to the command that runs the bot."""

import logging
import os
import shlex
from pathlib import Path

from reticent.cli.init.model import ask_model
from reticent.cli.init.platform import ask_platform
from reticent.cli.init.questions import Answers
from reticent.cli.operations import doctor
from reticent.streams.settings.file import DEFAULT_FILE
from reticent.streams.settings.secrets import load_secrets, save_secrets, secrets_path


def ask(path: Path) -> Answers:
    logging.getLogger("reticent").addHandler(logging.NullHandler())  # the closing check gives the connectors' warnings
    exported = {name for name, value in os.environ.items() if value}
    load_secrets(path)
    print(
        "Each answer is checked at once. Press Enter for the one in brackets, or Ctrl-C to leave with nothing saved.\n"
    )
    answers = Answers()
    ask_platform(answers)
    ask_model(answers)
    for variable in exported & answers.secrets.keys():
        print(f"\nYour shell has another {variable}, which would win over the new one. Run: unset {variable}")
    return answers


def finish(path: Path, answers: Answers) -> None:
    """The settings are written. It exits with 1 if `doctor` finds that the bot could not work."""
    print(f"\nWrote {path}, which explains every other setting too.")
    if answers.secrets:
        save_secrets(path, answers.secrets)
        print(f"The secrets are in {secrets_path(path)}, which only you can read. Keep it out of version control.")
    option = "" if path.resolve() == DEFAULT_FILE.resolve() else f" --config {shlex.quote(str(path))}"
    if not (answers.invitation and answers.deployment.llm.base_url):
        print(f"Try it with `reticent chat{option}`. `reticent doctor{option}` says what a live bot still needs.")
        return
    print("\nChecking the rest, as `reticent doctor` does:")
    doctor(path)
    print(f"\nStart the bot with `reticent run{option}`. {answers.invitation}, and call it by name.")
