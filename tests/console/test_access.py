"""Who may see and change what."""

import socket

import pytest

from reticent.console.routes import ROUTES
from reticent.schemas.deployment import Console
from reticent.schemas.errors import BadSettings
from reticent.streams.api.console_access import TOKEN_VARIABLE, VIEW_TOKEN_VARIABLE, Access
from tests.support.lab import TWO_QUESTIONS, said

OWNER, VIEWER = "the-owners-token", "a-viewers-token"


def statuses(console, method=None, **headers):
    routes = [route for route in ROUTES if method in (None, route.method)]
    return {console.http.request(route.method, route.path, json={}, headers=headers).status_code for route in routes}


@pytest.fixture
def tokens(monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, OWNER)
    monkeypatch.setenv(VIEW_TOKEN_VARIABLE, VIEWER)


def test_a_foreign_host_gets_nothing(on_file):
    console = on_file(TWO_QUESTIONS)
    for host in ("example.test", "127.0.0.1.example.test", "localhost.example.test:80", "192.0.2.1", "[", ""):
        assert statuses(console, Host=host) == {403}
        assert console.http.get("/", headers={"Host": host}).status_code == 403
    for host in ("localhost:1", "[::1]:8470", "LOCALHOST"):
        assert console.http.get("/api/chats", headers={"Host": host}).status_code == 200


def test_another_site_can_neither_write_nor_read(on_file):
    console = on_file(TWO_QUESTIONS)
    for origin in ("http://example.test", "null", "http://127.0.0.1:1"):
        assert statuses(console, Origin=origin) == {403}
    for site in ("cross-site", "same-site"):
        assert statuses(console, **{"Sec-Fetch-Site": site}) == {403}
    assert statuses(console, "POST", **{"Content-Type": "text/plain"}) == {403}
    assert "access-control-allow-origin" not in console.http.options("/api/pause").headers
    own = {"Origin": str(console.http.base_url).rstrip("/"), "Sec-Fetch-Site": "same-origin"}
    assert console.http.post("/api/try", json={}, headers=own).status_code == 200


def test_each_route_needs_a_token_and_a_viewers_changes_nothing(on_file, tokens):
    console = on_file(TWO_QUESTIONS, deployment={"console.hosts": ["bot.example.test"]})
    for offered in ("", "Bearer", f"Bearer {OWNER}x", f"Basic {OWNER}", OWNER):
        assert statuses(console, Authorization=offered) == {401}
    assert console.http.get("/").status_code == 200  # the page holds no data, and asks for the token
    console.http.headers.update({"Authorization": f"Bearer {VIEWER}", "Host": "bot.example.test"})
    assert statuses(console, "POST") == {403}
    assert (console.get("session")["role"], len(console.messages("c"))) == ("viewer", 3)
    console.http.headers["Authorization"] = f"Bearer {OWNER}"
    assert console.get("session")["role"] == "owner"
    assert statuses(console).isdisjoint({401, 403, 500})
    assert statuses(console, Host="other.example.test") == {403}


@pytest.mark.parametrize("settings", [Console(host="0.0.0.0"), Console(host=""), Console(hosts=("bot.example.test",))])
def test_a_console_that_others_can_reach_needs_a_token(settings):
    with pytest.raises(BadSettings, match=TOKEN_VARIABLE):
        Access(settings)


def test_the_two_tokens_must_differ(monkeypatch, tokens):
    monkeypatch.setenv(VIEW_TOKEN_VARIABLE, OWNER)
    with pytest.raises(BadSettings, match="must differ"):
        Access(Console())


def test_every_answer_has_the_strict_policy_and_is_not_cached(on_file):
    console = on_file([said(1, 0, "Ada", "<script>alert(1)</script>")])
    for path in ("/", "/api/chat?key=c", "/api/chat?key=<b>", "/<b>", "/static/%2e%2e/__init__.py"):
        response = console.http.get(path)
        policy = response.headers["Content-Security-Policy"]
        assert ("default-src 'none'" in policy, "unsafe" in policy) == (True, False)
        assert (response.headers["Cache-Control"], response.headers["X-Content-Type-Options"]) == (
            "no-store",
            "nosniff",
        )
        assert response.headers["Content-Type"].startswith("text/html" if path == "/" else "application/json")
    assert response.status_code == 404


def test_bad_input_gets_a_clear_error(on_file):
    console = on_file(TWO_QUESTIONS)
    for query in ({"limit": 201}, {"sort": "title; drop"}, {"offset": -1}, {"limt": 5}):
        assert next(iter(query)) in console.get("chats", 400, **query)["error"]
    json = {"Content-Type": "application/json"}
    for body in (b"", b"[]", b"\xff", b'{"set": 1}', b'{"set": {"a": ' + b"[" * 100_000, b'{"set": {"\\ud800": 1}}'):
        assert console.http.post("/api/settings/preview", content=body, headers=json).status_code == 400
    nested = b'{"set": ' + b'{"a": ' * 900 + b"1" + b"}" * 901
    assert console.http.post("/api/settings/preview", content=nested, headers=json).status_code == 400
    assert console.http.post("/api/try", content=b" " * (2 * 1024**2 + 1), headers=json).status_code == 413
    console.get("chat", 404, key="nobody")
    console.get("answer", 404, key="c", id="1")


def test_browsers_that_never_read_hold_nobody_up(on_file):
    console = on_file([said(n, n, "Ada", "word " * 800) for n in range(300)])
    stalled = [socket.create_connection(("127.0.0.1", console.http.base_url.port)) for _ in range(70)]
    for each in stalled[:8]:
        each.sendall(b"GET /api/chat?key=c HTTP/1.1\r\nHost: localhost\r\n\r\n")
    assert len(console.messages("c")) == 300
    for each in stalled:
        each.close()
