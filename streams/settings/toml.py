"""TOML within limits. The standard parser has none, and a long dotted key alone costs it quadratic memory."""

import re
import tomllib
from typing import Any

from reticent.schemas.errors import BadSettings

MAX_DEPTH = 16
MAX_DIGITS = 300

_TOO_DEEP = f"it is nested over {MAX_DEPTH} levels deep"
_TOO_LONG = f"a number has over {MAX_DIGITS} digits"
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"(?:^|[{{,])[ \t]*+\[?\[?(?:[ \t]*+{_KEY_PART}[ \t]*+\.){{{MAX_DEPTH}}}", re.M | re.ASCII)


def parse_toml(text: str) -> dict[str, Any]:
    """It raises `TOMLDecodeError` for what is not TOML, and `BadSettings` past a limit."""
    if _DEEP_KEY.search(text):
        raise BadSettings(_TOO_DEEP)
    try:
        tables = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise
    except RecursionError:
        raise BadSettings(_TOO_DEEP) from None
    except ValueError:  # Python's own limit on the digits of an integer
        raise BadSettings(_TOO_LONG) from None
    _check(tables, 0)
    return tables


def _check(value: Any, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise BadSettings(_TOO_DEEP)
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            _check(member, depth + 1)
    elif isinstance(value, int) and abs(value) >= 10**MAX_DIGITS:
        raise BadSettings(_TOO_LONG)
