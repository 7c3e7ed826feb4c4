"""The query parameters, and the OpenAPI description that is generated from the same types as the routes use."""

from functools import cache
from typing import Annotated, Any

from msgspec import Meta, Struct

from reticent.schemas.fields import FORMAT_VERSION, Id, OptionalId
from reticent.schemas.json_schemas import Schema, components
from reticent.schemas.outputs import ChatStatus, Decision, Prompt, Response
from reticent.schemas.settings import about
from reticent.streams.api.callers import Posted
from reticent.streams.api.http.bodies import MAX_EVENTS, Decided, Draft, Page, Problem, Vetted
from reticent.streams.api.http.topics import CURSOR_PATTERN


class EventsQuery(Struct):
    reports: Annotated[bool, about("You will post an outcome for each answer, and the chat should wait for it.")] = (
        False
    )


class StreamQuery(Struct):
    after: Annotated[
        str, Meta(pattern=CURSOR_PATTERN), about("The last page's cursor, or `now`. Without it, all that is kept.")
    ] = "v1_0_0_0"
    wait: Annotated[float, Meta(ge=0, le=30), about("Seconds to wait while there is nothing new.")] = 0
    source: Annotated[OptionalId | None, about("Only the records of this source.")] = None


class ChatQuery(Struct):
    chat: Id
    source: Annotated[OptionalId, about("The source of the chat's events.")] = ""


_EXAMPLE = {
    "type": "message",
    "chat": "c1",
    "id": "17",
    "ts": 1767225600,
    "author": {"id": "u7", "name": "Ada"},
    "text": "Johnny, why?",
}
_PROBLEMS = {
    "400": "The request is malformed, and nothing of it was stored.",
    "401": "The token is missing or wrong.",
    "403": "With no token set, browsers and other host names are refused.",
    "404": "The chat is unknown.",
    "413": "The body is over 4 MiB.",
    "422": "The fold refused an event, and took the others.",
    "429": "Too many requests. Try again after Retry-After.",
    "503": "No answer in time. Send the same request again.",
}


@cache
def description() -> Schema:
    bodies = (Decided, Draft, Vetted, Page, Problem, ChatStatus, Decision, Prompt, Response)
    kinds = {kind.__name__: kind for kind in (*bodies, EventsQuery, StreamQuery, ChatQuery)} | {"Event": Posted}
    refs, schemas = components(kinds, "#/components/schemas/{name}")
    for topic, kind in (("decisions", "Decision"), ("prompts", "Prompt"), ("responses", "Response")):
        schemas["Page"]["properties"][topic]["items"] = refs[kind]  # passed on as they are stored, undecoded
    schemas["Prompt"]["required"].remove("type")  # in a draft, nothing else could stand there

    def operation(name: str, summary: str, query: str, answer: str, *problems: str) -> Schema:
        responses = {"200": {"description": summary, **_content(refs[answer])}}
        for status in sorted(("400", "401", "403", "429", "503", *problems)):
            responses[status] = {"description": _PROBLEMS[status], **_content(refs["Problem"])}
        parameters = [_parameter(*field) for field in schemas.pop(query)["properties"].items()] if query else []
        return {"operationId": name, "summary": summary, "parameters": parameters, "responses": responses}

    events = {"anyOf": [refs["Event"], {"type": "array", "items": refs["Event"], "maxItems": MAX_EVENTS}]}
    post = operation("postEvents", "The events' decisions, once durable", "EventsQuery", "Decided", "413", "422")
    post["requestBody"] = {"required": True, **_content(events, example=_EXAMPLE)}
    vet = operation("vetReply", "What may be posted of your own model's output", "", "Vetted", "413")
    vet["requestBody"] = {"required": True, **_content(refs["Draft"])}
    stream = operation("readStream", "The next decisions, prompts and responses", "StreamQuery", "Page")
    chat = operation("getChat", "Where a chat stands", "ChatQuery", "ChatStatus", "404")
    return {
        "openapi": "3.1.0",
        "info": {"title": "Reticent", "version": str(FORMAT_VERSION), "summary": "Decides when a bot should speak."},
        "security": [{}, {"token": []}],
        "paths": {
            "/v1/events": {"post": post},
            "/v1/stream": {"get": stream},
            "/v1/vet": {"post": vet},
            "/v1/chats/{chat}": {"get": chat},
        },
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _content(schema: Schema, **more: Any) -> Schema:
    return {"content": {"application/json": {"schema": schema, **more}}}


def _parameter(name: str, schema: Schema) -> Schema:
    present = schema["anyOf"][0] if "anyOf" in schema else schema  # a query string cannot spell null
    where = {"in": "path", "required": True} if name == "chat" else {"in": "query"}
    return {"name": name, **where, "description": schema.get("description", ""), "schema": present}
