"""The front end's files and some data as one HTML document. Its policy lets it run its own script and load nothing."""

import re
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from reticent.lab.page import STATIC

_TEMPLATE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>Reticent replay</title>
<link rel="icon" href="data:image/svg+xml;base64,{icon}">
<style>{style}</style>
</head>
<body>
<div id="app"></div>
<noscript>This page draws itself with JavaScript.</noscript>
<script id="data" type="application/json">{data}</script>
<script>{script}</script>
</body>
</html>
"""
_POLICY = "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:"
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:const|function|async function) (\w+))", re.MULTILINE)


def document(json: bytes) -> str:
    index = _read(STATIC / "index.html")
    style = "\n".join(_read(STATIC / name) for name in re.findall(r'href="static/(\S+\.css)"', index))
    libraries = [_with_licence(STATIC / name) for name in re.findall(r'src="static/(vendor/\S+\.js)"', index)]
    script = "\n".join([*libraries, "const modules = {};", *_modules(STATIC / "js" / "saved.js", {}).values()])
    return _TEMPLATE.format(
        policy=f"{_POLICY}; style-src {_hash(style)}; script-src {_hash(script)}",
        icon=b64encode((STATIC / "icon.svg").read_bytes()).decode(),
        style=style,
        script=script,
        data=json.decode().replace("<", "\\u003c"),
    )


def _modules(path: Path, done: dict[Path, str]) -> dict[Path, str]:
    """A page that is opened from a file can import nothing, so each module becomes a function, after those it needs.

    Our modules use only two forms: `import { a, b } from "./file.js";` and `export` before a declaration.
    """

    def take(statement: re.Match[str]) -> str:
        needed = (path.parent / statement[2]).resolve()
        return f"const {statement[1]} = modules[{list(_modules(needed, done)).index(needed)}];"

    if path not in done:
        source = _IMPORT.sub(take, _read(path))
        body = f'"use strict";\n{_EXPORT.sub("", source)}return {{ {", ".join(_EXPORT.findall(source))} }};'
        done[path] = f"modules[{len(done)}] = (() => {{\n{body}\n}})();"
    return done


def _with_licence(library: Path) -> str:
    package = re.split(r"\W", library.name)[0]
    return f"/*\n{_read(library.with_name(f'{package}.LICENSE'))}*/\n{_read(library)}"


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
