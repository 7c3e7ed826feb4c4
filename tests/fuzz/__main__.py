"""Fuzzes the parsers with atheris: `make fuzz`, or `make fuzz ARGS="irc --seconds 60"`.

Each target module has `check(data)`, which raises on a fault, `seeds()`, and a list of `WORDS` for the mutator.
It may have a `mutate(data, dice)` of its own. Time is counted in CPU seconds, so a busy machine changes no verdict.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import time
from hashlib import sha1
from importlib import import_module
from pathlib import Path

from tests.fuzz import TARGETS

HANG_SECONDS = 2
MAX_INPUT_BYTES = 8192


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("targets", nargs="*", help=f"any of {', '.join(TARGETS)}; all by default")
    parser.add_argument("--seconds", type=float, default=600, help="CPU time for each target")
    parser.add_argument("--folder", type=Path, default=Path(".cache/fuzz"), help="for the corpora and the findings")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown.pop()}")
    if len(options.targets) == 1:
        fuzz(options.targets[0], options.seconds, options.folder)
    # libFuzzer ends its process, so each target gets its own.
    command = [sys.executable, "-m", "tests.fuzz", f"--seconds={options.seconds}", f"--folder={options.folder}"]
    failed = [name for name in options.targets or TARGETS if subprocess.run([*command, name]).returncode]
    sys.exit(f"Faults in {', '.join(failed)}: their inputs are in {options.folder}" if failed else 0)


def fuzz(name, seconds, folder):
    import atheris

    with atheris.instrument_imports(include=TARGETS[name]):
        target = import_module(f"tests.fuzz.{name}")
    corpus, words = folder / name, folder / f"{name}.dict"
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in target.seeds():
        target.check(seed)  # the first call also loads what is lazy, which must not count as a hang
        (corpus / sha1(seed).hexdigest()).write_bytes(seed)
    words.write_text(
        "".join('"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"\n' for word in target.WORDS)
    )
    end, runs = time.process_time() + seconds, 0

    def run(data):
        nonlocal runs
        if time.process_time() >= end:
            print(f"{name}: no fault in {runs:,} inputs and {seconds:g} CPU seconds", flush=True)
            os._exit(0)
        runs += 1
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        target.check(data)
        signal.setitimer(signal.ITIMER_PROF, 0)

    def mutate(data, max_size, seed):
        dice = random.Random(seed)
        own = target.mutate(data, dice) if hasattr(target, "mutate") and dice.random() < 0.4 else None
        return own[:max_size] if own else atheris.Mutate(data, max_size)

    signal.signal(signal.SIGPROF, hang)
    flags = [f"-dict={words}", f"-max_len={MAX_INPUT_BYTES}", f"-artifact_prefix={folder}/{name}-"]
    flags += ["-len_control=20", "-rss_limit_mb=1024"]
    atheris.Setup([sys.argv[0], *flags, str(corpus)], run, custom_mutator=mutate)
    atheris.Fuzz()


class Hang(BaseException):
    """Not an `Exception`, so that no parser can take it for bad input."""


def hang(*_):
    raise Hang(f"one input took over {HANG_SECONDS} CPU seconds")


main()
