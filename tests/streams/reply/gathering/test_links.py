"""No test here can connect to anything but its own server: see `Site.may_connect` and `Site.resolve`."""

import gzip
import socket

import pytest
from aiohttp import web
from aiohttp.abc import AbstractResolver

from reticent.streams.reply.gathering.addresses import is_public
from reticent.streams.reply.gathering.links import LinkReader
from reticent.streams.retrieval.documents import DocumentReader
from tests.support.fake_server import FakeServer
from tests.support.gathering import ArchivedChat

OWN = "127.0.0.1"


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "127.9.9.9", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("224.0.0.1", "255.255.255.255", "198.18.0.1", "::", "::1", "fe80::1%eth0", "fc00::1", "fec0::1", "ff0e::1"),
        *(
            "::ffff:10.0.0.1",
            "::10.0.0.1",
            "64:ff9b::a00:1",
            "64:ff9b:1::1",
            "2002:7f00:1::",
            "2001::1",
            "a.example",
            "",
        ),
    ],
)
def test_an_address_that_is_not_public_is_refused(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:2800:21f::1", "::ffff:93.184.215.14", "64:ff9b::5db8:d70e"])
def test_a_public_address_is_allowed(address):
    assert is_public(address)


class Site(FakeServer, AbstractResolver):
    """Every name resolves to it. Its address passes for a public one for the first `public_for` connections."""

    def __init__(self):
        super().__init__()
        self.visits, self.public_for = [], 99

    def routes(self):
        return [web.get("/{page}", self._page)]

    async def _page(self, request):
        self.visits.append(page := request.match_info["page"])
        if page in ("moved", "loop"):
            raise web.HTTPFound(self.link("zfs", "other.test") if page == "moved" else "/loop")
        if page == "bomb":
            return web.Response(body=gzip.compress(b"a" * 50_000_000), headers={"Content-Encoding": "gzip"})
        html = "<script>track()</script><p>Scrub the pool monthly.</p>"
        return web.Response(text=html, content_type="text/html", status=404 if page == "gone" else 200)

    def link(self, page, host="wiki.test"):
        return f"{self.url.replace(OWN, host)}/{page}"

    def may_connect(self, address):
        self.public_for -= 1
        return address == OWN and (self.public_for >= 0 or is_public(address))

    async def resolve(self, host, port=0, family=socket.AF_INET):
        return [{"hostname": host, "host": OWN, "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}]

    async def close(self):
        pass


@pytest.fixture
def site():
    with Site() as site:
        site.reader = LinkReader(DocumentReader(), site.may_connect, site)
        yield site


@pytest.mark.parametrize("enabled", [True, False])
async def test_a_page_that_the_parent_links_is_read_only_if_the_owner_says_so(site, enabled):
    chat = ArchivedChat({"links.enabled": True} if enabled else {}, links=site.reader)
    chat.say("Cy", f"unrelated: {site.link('other')}")
    parent = chat.say("Bo", "see this", links=[site.link("zfs")])
    prompt = await chat.ask("Ada", f"Johnny, and (what of {site.link('gone')})?", reply_to=parent.message)
    assert sorted(site.visits) == (["gone", "zfs"] if enabled else [])
    assert ('zfs": "Scrub the pool monthly."' in prompt.user) == ("status 404" in prompt.user) == enabled
    assert ("open links" in prompt.system.partition("You cannot:")[2]) != enabled


@pytest.mark.parametrize("host", [OWN, "wiki.test"])
async def test_the_real_guard_refuses_the_loopback_server_by_address_and_by_name(site, host):
    read = await LinkReader(DocumentReader(), resolver=site).read(site.link("zfs", host))
    assert (read.text, read.note, site.visits) == ("", "its address is not a public one", [])


@pytest.mark.parametrize(("public_for", "visits"), [(2, ["moved", "zfs"]), (1, ["moved"])])
async def test_each_connection_is_checked_so_neither_a_redirect_nor_a_changed_name_gets_by(site, public_for, visits):
    site.public_for = public_for
    read = await site.reader.read(site.link("moved"))
    assert (site.visits, bool(read.text)) == (visits, public_for == 2)


@pytest.mark.parametrize(("page", "why"), [("bomb", "it is over 5 MiB"), ("loop", "it cannot be fetched")])
async def test_a_page_past_the_limits_is_given_up(site, page, why):
    assert (await site.reader.read(site.link(page))).note == why
    assert len(site.visits) <= 6
