import random

import pytest

from reticent.streams.retrieval.documents import MAX_BYTES, DocumentReader, Text, Unreadable, format_of
from reticent.streams.retrieval.documents.formats import extract
from tests.support.pdf import pdf_of

LOG = "Ошибка: не удалось подключиться к базе данных.\nПовторная попытка через десять секунд."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_text_file_reads_the_same_however_it_was_saved(encoding, line_end):
    assert extract(f"\n{LOG}\n".replace("\n", line_end).encode(encoding), "text", 1) == Text(LOG)


@pytest.mark.parametrize(
    ("name", "media_type", "format"),
    [
        ("Report.PDF", "application/octet-stream", "pdf"),
        ("", "application/pdf", "pdf"),
        ("", "text/html; charset=utf-8", "html"),
        ("Dockerfile", "", "text"),
        ("main.rs", "application/octet-stream", "text"),
        ("photo.jpg", "image/jpeg", None),
        ("all.zip", "application/zip", None),
    ],
)
def test_the_format_is_told_by_the_name_or_the_type(name, media_type, format):
    assert format_of(name, media_type) == format


def test_a_page_gives_its_headings_and_words_without_scripts_or_navigation():
    page = """<?xml version="1.0" encoding="UTF-8"?><html><head><style>p {}</style></head><body><nav>Home</nav>
    <main><h2>Pools</h2><script>track()</script><p>Run <a href="/x">zpool_status</a> &amp; wait 2*3.</p></main>"""
    assert extract(page.encode(), "html", 1).text == "## Pools\n\nRun zpool_status & wait 2*3."


def test_a_pdf_that_only_forbids_changes_is_read():
    assert extract(pdf_of("open to all", password=""), "pdf", 1).text == "open to all"


async def test_a_long_pdf_is_read_in_part_and_says_so():
    read = await DocumentReader(max_pages=2).read(pdf_of("one", "two", "three"), "pdf")
    assert read == Text("one\n\ntwo", "only the first 2 of its 3 pages")


@pytest.mark.parametrize(
    ("make", "format", "why"),
    [
        (lambda: pdf_of("secret", password="key"), "pdf", "it is encrypted"),
        (lambda: pdf_of("cut short")[:200], "pdf", "it is damaged"),
        (lambda: pdf_of(""), "pdf", "may be a scan"),
        (lambda: random.Random(1).randbytes(4000), "text", "not a text file"),
        (lambda: bytes(MAX_BYTES + 1), "text", "over 20 MiB"),
    ],
)
async def test_what_cannot_be_read_says_why(make, format, why):
    with pytest.raises(Unreadable, match=why):
        await DocumentReader().read(make(), format)


async def test_a_file_that_takes_too_long_is_given_up():
    with pytest.raises(Unreadable, match=r"takes over 0\.5 seconds"):
        await DocumentReader(seconds=0.5).read(pdf_of("again", repeat=500_000), "pdf")
