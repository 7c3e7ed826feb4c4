"""All that a program written against the first release could use still exists. More may have been added."""

import inspect
import json
import re
import time
from importlib import import_module
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from reticent import Reason
from tests.support.deployed import Deployed, fetch
from tests.support.ports import free_port
from tests.support.release import FIXTURES, fixture
from tests.support.waiting import wait_until

SURFACE = fixture("surface.json")


def assert_takes(function, parameters):
    """Every call that fitted the old parameters fits the new ones, with each argument under its old name."""
    signature = inspect.signature(function)
    positional = [each["name"] for each in parameters if each["kind"] == "POSITIONAL_OR_KEYWORD"]
    assert signature.bind_partial(*positional).arguments == {name: name for name in positional}
    signature.bind(**{each["name"]: None for each in parameters})
    signature.bind(**{each["name"]: None for each in parameters if each["required"]})


def assert_compatible(value, old):
    if "parameters" in old:
        assert_takes(value, old["parameters"])
    if "coroutine" in old:
        assert inspect.iscoroutinefunction(value) == old["coroutine"]
        return
    assert [name for name in old["attributes"] if not hasattr(value, name)] == []
    assert set(old["bases"]) <= {base.__name__ for base in value.__mro__}
    for name, method in old["methods"].items():
        assert_compatible(getattr(value, name), method)


@pytest.mark.parametrize("path", SURFACE["python"])
def test_python_names(path):
    module, _, name = path.rpartition(".")
    assert_compatible(getattr(import_module(module), name), SURFACE["python"][path])


def test_reasons():
    assert {name: [Reason(name).action, Reason(name).layer] for name in SURFACE["reasons"]} == SURFACE["reasons"]


@pytest.mark.parametrize("command", SURFACE["commands"])
def test_commands_and_flags(reticent, command):
    offered = re.findall(r"(?<![\w-])--?[a-z][a-z-]*", reticent(*command.split(), "--help").stdout)
    assert set(SURFACE["commands"][command]["flags"]) <= set(offered)


def test_settings(tmp_path):
    bot = Deployed(tmp_path, settings=SURFACE["behaviour_settings"] | SURFACE["deployment_settings"])
    assert bot.command("replay", FIXTURES / "conversation.jsonl", "--json").records


def test_routes_and_metrics(tmp_path):
    def call(path, body=None):
        request = Request(f"http://127.0.0.1:{port}{path}", body and json.dumps(body).encode())
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return json.load(response)

    port = free_port()
    bot = Deployed(tmp_path, settings={"http.port": port, "bot.names": ["Johnny"]})
    monitoring = bot.serve_metrics()
    with bot.running():
        paths = json.loads(wait_until(lambda: fetch(f"http://127.0.0.1:{port}/v1/openapi.json")))["paths"]
        assert set(SURFACE["routes"]) <= {f"{method.upper()} {path}" for path in paths for method in paths[path]}
        message = {"type": "message", "chat": "c1", "id": "1", "ts": time.time(), "author": {"id": "u7"}}
        [decision] = call("/v1/events", message | {"text": "Johnny, how do I undo a commit?"})["decisions"]
        assert decision["action"] == "answer"
        [prompt] = wait_until(lambda: call("/v1/stream")["prompts"])
        assert call("/v1/vet", {"prompt": prompt, "output": "Use git revert."})["text"] == "Use git revert."
        assert call("/v1/chats/c1")["messages"] == 1
        assert call("/openapi.json")["paths"] == paths
        pages = {path: wait_until(lambda path=path: fetch(monitoring + path)) for path in SURFACE["monitoring_routes"]}
    types = dict(line.split()[2:] for line in pages["/metrics"].splitlines() if line.startswith("# TYPE"))
    assert SURFACE["metrics"].items() <= types.items()
