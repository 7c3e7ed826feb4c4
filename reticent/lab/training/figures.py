"""How `reticent train` shows a figure before and after."""

WORSE = "the held-out figures for {} got worse; compare with `reticent diff` before you use these weights"


def arrow(before: float | None, after: float | None) -> str:
    return ("-" if before is None else f"{before:.3f} -> {after:.3f}").rjust(17)
