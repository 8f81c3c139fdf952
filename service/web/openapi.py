"""The OpenAPI description, generated from the routes and their models."""

from functools import cache
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from hmr import __version__
from service.web.operations import MEDIA_TYPES, Download, Operation, Upload
from service.web.routes import OPERATIONS


class Error(BaseModel):
    detail: str
    code: str


@cache
def describe() -> dict[str, Any]:
    wanted: list[tuple[Any, JsonSchemaMode, TypeAdapter[Any]]] = [(Error, "serialization", TypeAdapter(Error))]
    for operation in OPERATIONS:
        if not isinstance(operation, Download):
            wanted.append((operation.gives, "serialization", TypeAdapter(operation.gives)))
        if operation.takes:
            wanted.append((operation.takes, "validation", TypeAdapter(operation.takes)))
    schemas, shared = TypeAdapter.json_schemas(wanted, ref_template="#/components/schemas/{model}")
    paths: dict[str, dict[str, Any]] = {}
    for operation in OPERATIONS:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _entry(operation, schemas, shared["$defs"])
    return {
        "openapi": "3.1.0",
        "info": {"title": "HMR", "version": __version__},
        "paths": paths,
        "components": {
            "schemas": shared["$defs"],
            "securitySchemes": {"token": {"type": "apiKey", "in": "header", "name": "X-HMR-Token"}},
        },
        "security": [{}, {"token": []}],
    }


def _entry(operation: Operation, schemas: dict[Any, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if isinstance(operation, Download):
        reply = _text(*MEDIA_TYPES.values())
    else:
        reply = _json(schemas[operation.gives, "serialization"])
    entry: dict[str, Any] = {
        "summary": operation.summary,
        "parameters": [],
        "responses": {
            "200": {"description": "Done", **reply},
            "default": {"description": "Refused", **_json(schemas[Error, "serialization"])},
        },
    }
    if "{id}" in operation.path:
        entry["parameters"].append({"name": "id", "in": "path", "required": True, "schema": {"type": "string"}})
    if isinstance(operation, Upload):
        entry["requestBody"] = _text(MEDIA_TYPES["jsonl"], "text/plain")
    if operation.takes and operation.has_body and "requestBody" not in entry:
        entry["requestBody"] = _json(schemas[operation.takes, "validation"])
    elif operation.takes:
        model = definitions[schemas[operation.takes, "validation"]["$ref"].rpartition("/")[2]]
        entry["parameters"] += [
            {"name": name, "in": "query", "required": name in model.get("required", ()), "schema": _in_a_url(schema)}
            for name, schema in model["properties"].items()
        ]
    return entry


def _in_a_url(schema: dict[str, Any]) -> dict[str, Any]:
    """There the URL's own limit comes first."""
    choices = {"anyOf": list(map(_in_a_url, schema["anyOf"]))} if "anyOf" in schema else {}
    return {name: value for name, value in schema.items() if name != "maxLength"} | choices


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


def _text(*media_types: str) -> dict[str, Any]:
    return {"content": {name: {"schema": {"type": "string"}} for name in media_types}}
