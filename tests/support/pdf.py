"""Makes small PDF files."""

import io

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def pdf_of(*pages, password=None, repeat=1):
    """One line of text on each page, drawn `repeat` times."""
    writer = PdfWriter()
    font = _dictionary(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = _dictionary(Font=_dictionary(F1=font))
        content = DecodedStreamObject()
        content.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET\n".encode() * repeat)
        page.replace_contents(content.flate_encode())
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def _dictionary(**entries):
    return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})
