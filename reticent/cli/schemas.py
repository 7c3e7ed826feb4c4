"""`reticent schemas`."""

from pathlib import Path
from typing import Annotated

import typer


def schemas(folder: Annotated[Path, typer.Argument(metavar="FOLDER", show_default=False)]) -> None:
    """Write the topics' JSON Schemas and the OpenAPI description."""
    import msgspec

    from reticent.schemas.codec import encode
    from reticent.schemas.json_schemas import RECORD_OF, topic_schema
    from reticent.streams.api.http.openapi import description

    folder.mkdir(parents=True, exist_ok=True)
    for name, schema in ({topic: topic_schema(topic) for topic in RECORD_OF} | {"openapi": description()}).items():
        (folder / f"{name}.json").write_bytes(msgspec.json.format(encode(schema)) + b"\n")
