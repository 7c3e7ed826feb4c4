import pytest


def texts(listed):
    """From lines of texts with ¦ between them."""
    return [text.strip() for text in listed.strip().replace("\n", "¦").split("¦")]


def cases(listed):
    """Runs a test on each text."""
    return pytest.mark.parametrize("text", texts(listed))
