"""Turns the bytes of a text file, a PDF or an HTML page into text. Headings come out as Markdown's."""

import io
import mimetypes
from typing import Literal, NamedTuple

Format = Literal["text", "pdf", "html"]

_NOT_TEXT = ("image/", "audio/", "video/", "font/", "application/zip", "application/vnd.openxmlformats")
_NOT_CONTENT = "//script | //style | //noscript | //template | //svg | //nav | //footer | //aside | //*[@hidden]"


class Unreadable(Exception):
    """Its message completes "It cannot be read: ...", and never quotes the file."""


class Text(NamedTuple):
    text: str
    omission: str = ""  # what was left unread, if anything


def format_of(name: str, media_type: str = "") -> Format | None:
    """None for what surely holds no text. Platforms give code and logs any type, so all else is tried as text."""
    types = (media_type.partition(";")[0].strip().lower(), mimetypes.guess_type(f"/{name.lower()}")[0] or "")
    if "application/pdf" in types:
        return "pdf"
    if not {"text/html", "application/xhtml+xml"}.isdisjoint(types):
        return "html"
    return None if all(each.startswith(_NOT_TEXT) for each in types) else "text"


def extract(data: bytes, format: Format, max_pages: int) -> Text:
    """It may take any time and memory, so `DocumentReader` runs it in a process of its own."""
    if format == "pdf":
        read = _pdf(data, max_pages)
    else:
        read = Text(_html(_decoded(data)) if format == "html" else _decoded(data))
    # A PDF's fonts may map to half a surrogate pair, which nothing could encode later.
    text = "\n".join(read.text.encode(errors="replace").decode().splitlines()).strip("\n")
    if not text.strip():
        raise Unreadable("it holds no text" + (", and may be a scan" if format == "pdf" else ""))
    return Text(text, read.omission)


def _decoded(data: bytes) -> str:
    from charset_normalizer import from_bytes

    if (best := from_bytes(data).best()) is None:
        raise Unreadable("it is not a text file, a PDF or a web page")
    return str(best)


def _pdf(data: bytes, max_pages: int) -> Text:
    from pypdf import PdfReader
    from pypdf.errors import FileNotDecryptedError

    try:
        pages = PdfReader(io.BytesIO(data)).pages
        text = "\n\n".join(page.extract_text() for page in pages[:max_pages])
    except FileNotDecryptedError:
        raise Unreadable("it is encrypted") from None
    return Text(text, f"only the first {max_pages} of its {len(pages)} pages" if len(pages) > max_pages else "")


def _html(source: str) -> str:
    """The page's main part, if it marks one, without scripts and navigation."""
    from lxml import html
    from markdownify import markdownify

    if not source.strip():
        return ""
    page = html.document_fromstring(source.encode(), html.HTMLParser(encoding="utf-8"))
    for element in page.xpath(_NOT_CONTENT):
        if element.getparent() is not None:
            element.drop_tree()
    main = next(iter(page.xpath("//main | //*[@role='main']") or page.xpath("//body")), page)
    return markdownify(
        html.tostring(main, encoding="unicode"),
        heading_style="ATX",
        strip=["a", "img"],
        escape_asterisks=False,
        escape_underscores=False,
    )
