"""JSON Schemas of the records, generated from their types."""

from collections.abc import Mapping
from typing import Any

import msgspec

from reticent.schemas.codec import ID_FIELDS, TIME_FIELDS
from reticent.schemas.events import Erasure, Event
from reticent.schemas.fields import FORMAT_VERSION
from reticent.schemas.outputs import DeadLetter, Decision, Prompt, Receipt, Response, StatusUpdate, Window

Schema = dict[str, Any]

RECORD_OF: dict[str, Any] = {
    "events": Event,
    "decisions": Decision,
    "prompts": Prompt,
    "responses": Response,
    "windows": Window,
    "receipts": Receipt,
    "dead": DeadLetter,
    "erasures": Erasure,
    "statuses": StatusUpdate,
}
_ISO_TIME = {"type": "string", "format": "date-time"}


def topic_schema(topic: str) -> Schema:
    roots, definitions = components({topic: RECORD_OF[topic]}, "#/$defs/{name}")
    title = f"A record of Reticent's {topic} topic, format version {FORMAT_VERSION}"
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": title}
    return header | roots[topic] | {"$defs": definitions}


def components(kinds: Mapping[str, Any], ref_template: str) -> tuple[dict[str, Schema], dict[str, Schema]]:
    """Each kind's schema, and the definitions that they refer to. Events may have every spelling that is read."""
    roots, definitions = msgspec.json.schema_components(kinds.values(), ref_template=ref_template)
    for name in ("Author", *(kind.__name__ for kind in Event.__args__)):
        if definition := definitions.get(name):
            properties, required = definition["properties"], definition["required"]
            properties |= {field: _lenient(field, schema, field in required) for field, schema in properties.items()}
    return dict(zip(kinds, roots, strict=True)), definitions


def _lenient(field: str, schema: Schema, required: bool) -> Schema:
    if field == "mentions":
        schema = schema | {"items": _lenient("id", schema["items"], required=True)}
    others: list[Schema] = [{"type": "integer"}] if field in ID_FIELDS else [_ISO_TIME] if field in TIME_FIELDS else []
    if not required:
        others.append({"type": "null"})
    notes: Schema = {key: schema[key] for key in ("default", "description") if key in schema}
    forms = schema.get("anyOf") or [{key: value for key, value in schema.items() if key not in notes}]
    return {"anyOf": forms + [form for form in others if form not in forms], **notes} if others else schema
