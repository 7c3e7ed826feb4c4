"""Tunes Python's cycle collector, for a process that is Reticent's alone."""

import gc


def collect_seldom() -> None:
    """A batch makes thousands of containers and no cycle. By default each batch would be scanned many times."""
    gc.set_threshold(50_000)
