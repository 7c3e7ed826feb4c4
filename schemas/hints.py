"""What each setting takes, and what to tell a person whose setting was refused."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from typing import Any

from msgspec import inspect

_SECRET = re.compile(r"(^|[._])(token|api_?key|key|password|secret)$")


def for_unknown(key: str, keys: Iterable[str]) -> str:
    """A clause that names the key which was probably meant, or nothing."""
    key, known = key.lower(), {name.lower(): name for name in keys}
    if _SECRET.search(key) and f"{key}s" not in known:
        return "; secrets come from the environment, as RETICENT_TELEGRAM_TOKEN and RETICENT_LLM_API_KEY do"
    table, _, rest = key.partition(".")
    if "." in rest and rest in known:  # a whole key that was added at the end of a file
        return f"; it stands under [{table}]: did you mean {known[rest]}? Move it to its own table"
    leaf = key.rpartition(".")[2]
    nearest = (
        [name for name in known if name.startswith(f"{key}.")]  # a table with no key
        or get_close_matches(key, known, n=1, cutoff=0.85)
        or sorted((name for name in known if name.rpartition(".")[2] == leaf), key=len)  # a key under the wrong table
        or get_close_matches(key, known, n=1, cutoff=0.4)
    )
    return f"; did you mean {known[nearest[0]]}?" if nearest else ""


def values_of(section: type, key: str) -> str:
    """What a dotted key takes, in plain words."""
    return _described(type_of(section, key))


@cache
def choices_of(section: type, key: str) -> dict[str, Any]:
    """The words that a key takes, by their lower-case spelling."""
    kind = type_of(section, key)
    return {str(value).lower(): value for value in kind.values} if isinstance(kind, inspect.LiteralType) else {}


def type_of(section: type, key: str) -> Any:
    return _bare(_annotated(section, key))


def help_of(section: type, key: str) -> str:
    return str(_annotated(section, key).extra_json_schema["description"])


@cache
def _annotated(section: type, key: str) -> Any:
    kind: Any = inspect.type_info(section)
    for name in key.split("."):
        kind = next(field.type for field in _bare(kind).fields if field.name == name)
    return kind


def _bare(kind: Any) -> Any:
    return kind.type if isinstance(kind, inspect.Metadata) else kind


def _described(kind: Any) -> str:
    match kind := _bare(kind):
        case inspect.LiteralType(values):
            return "one of " + ", ".join(f'"{value}"' for value in values)
        case inspect.UnionType(types):
            return " or ".join(_described(one) for one in types if not isinstance(one, inspect.NoneType))
        case inspect.DictType(value_type=inspect.StructType(fields=fields)):
            return "a table of tables with the keys " + ", ".join(field.name for field in fields)
        case inspect.DictType():
            return "a table"
        case inspect.BoolType():
            return "true or false"
        case inspect.IntType() | inspect.FloatType():
            limits = {"from": kind.ge, "above": kind.gt, "up to": kind.le, "and below": kind.lt}
            noun = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
            return " ".join([noun, *(f"{word} {limit:.12g}" for word, limit in limits.items() if limit is not None)])
        case inspect.VarTupleType(item_type=item, min_length=least, max_length=most):
            size = f" of {most}" if least else f" of up to {most}" if most else ""
            return f"a list{size}, each {_described(item)}"
        case _:
            size = f" of up to {kind.max_length} characters" if kind.max_length else ""
            return f"text{size}" + (f" that matches {kind.pattern}" if kind.pattern else "")
