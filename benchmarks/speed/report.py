"""Rows of a Markdown table."""

HEAD = "| Measure | Measured | Target |\n|---|---|---|"


def figure(name, value, target=""):
    return f"| {name.replace('_', ' ')} | {value} | {target} |"


def at_least(name, value, target):
    return figure(name, f"{value:.2f}×", f"{target}× or more: {'met' if value >= target else 'missed'}")


def at_most(name, value, target, unit="×"):
    return figure(
        name,
        f"{value:,.{0 if value >= 100 else 2}f}{unit}",
        f"at most {target}{unit}: {'met' if value <= target else 'missed'}",
    )
