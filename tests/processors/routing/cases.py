import pytest


def cases(listed):
    """Runs a test on each text, from lines of texts with ¦ between them."""
    return pytest.mark.parametrize("text", [text.strip() for text in listed.strip().replace("\n", "¦").split("¦")])
