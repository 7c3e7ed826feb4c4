"""Dialogues for the aspect tests."""

from reticent.schemas.state import Line


def dialogue(*said):
    """Lines from "Name: text". Johnny is the bot."""
    turns = [line.split(": ", 1) for line in said]
    return tuple(
        Line(f"m{number}", float(number), name.lower(), name, text, len(text), own=name == "Johnny")
        for number, (name, text) in enumerate(turns, 1)
    )
