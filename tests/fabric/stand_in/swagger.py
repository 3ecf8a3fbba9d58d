"""Holds requests and replies to Microsoft's Swagger files, more strictly than they ask: an unknown key is an error."""

import json
import os
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft4Validator, FormatChecker

WHY_SKIPPED = "LAKEGATE_TEST_SCHEMAS names no folder with fabric/, a copy of github.com/microsoft/fabric-rest-api-specs"
_OWN_KEYWORDS = ("type", "enum", "required", "minimum", "maximum", "minItems", "maxItems", "maxLength", "format")
_FORMATS = FormatChecker(["uuid"])


def specs_folder():
    folder = Path(os.environ.get("LAKEGATE_TEST_SCHEMAS", ""), "fabric")
    return folder.resolve() if (folder / "platform" / "swagger.json").is_file() else None


def violations(folder, request, response, new_enum_values=()):
    """What is wrong with one exchange. `new_enum_values` may appear in replies, since every enum may grow."""
    call = f"{request.method} {request.path}"
    found = _operation(folder, request)
    if found is None:
        return [f"{call} is not in the Swagger"]
    operation, file = found
    problems = list(_request_problems(request, operation, file))
    described = operation["responses"].get(str(response.status))
    if described is None and response.status < 400:
        problems.append(f"{response.status} is not one of its answers")
    elif described := described or operation["responses"].get("default"):
        described, defined_in = _resolved(described, file)
        if described.get("schema", {"type": "file"}).get("type") != "file":
            problems += _problems(
                _without_nulls(response.body), described["schema"], defined_in, "reply", new_enum_values
            )
    return [f"{call}: {problem}" for problem in problems]


def _request_problems(request, operation, file):
    parameters = [_resolved(each, file)[0] for each in operation.get("parameters", ())]
    query = {each["name"]: each for each in parameters if each["in"] == "query"}
    yield from (f"unknown query key {name}" for name in request.query.keys() - query.keys())
    yield from (f"no {name}" for name, each in query.items() if each.get("required") and name not in request.query)
    body = next((each for each in parameters if each["in"] == "body"), None)
    content_types = operation.get("consumes") or (["application/json"] if body else [])
    if request.body and request.headers.get("Content-Type") not in content_types:
        yield f"a body of type {request.headers.get('Content-Type')}, where it takes {content_types}"
    elif body and request.body:
        yield from _problems(request.json, body["schema"], file, "body", ())
    elif body and body.get("required"):
        yield "no body"


def _problems(value, schema, file, at, new_enum_values):
    parts = list(_parts(schema, file))
    for part, defined_in in list(parts):
        if isinstance(value, dict) and (kind := value.get(part.get("discriminator"))):
            subtypes = _load(defined_in)["definitions"].values()
            for subtype in (each for each in subtypes if each.get("x-ms-discriminator-value") == kind):
                inherited = list(_parts(subtype, defined_in))
                parts += inherited if (part, defined_in) in inherited else []
    properties = {
        name: (each, defined_in) for part, defined_in in parts for name, each in part.get("properties", {}).items()
    }
    for part, defined_in in parts:
        own = {keyword: part[keyword] for keyword in _OWN_KEYWORDS if keyword in part}
        # The Swagger says "object", and no more, where it means any value.
        if (own != {"type": "object"} or properties) and value not in new_enum_values:
            yield from (
                f"{at}: {each.message}" for each in Draft4Validator(own, format_checker=_FORMATS).iter_errors(value)
            )
        for item in value if isinstance(value, list) and "items" in part else ():
            yield from _problems(item, part["items"], defined_in, f"{at}[]", new_enum_values)
    for name in value if isinstance(value, dict) and properties else ():
        if name in properties:
            yield from _problems(value[name], *properties[name], f"{at}.{name}", new_enum_values)
        else:
            yield f"{at}: unknown key {name}"


def _parts(schema, file):
    schema, file = _resolved(schema, file)
    yield schema, file
    for parent in schema.get("allOf", ()):
        yield from _parts(parent, file)


def _resolved(schema, file):
    while "$ref" in schema:
        path, _, pointer = schema["$ref"].partition("#/")
        file = _sibling(file, path)
        schema = _load(file)
        for key in pointer.split("/"):
            schema = schema[key]
    return schema, file


def _without_nulls(value):
    """Fabric sends null for an absent field, which Swagger 2.0 cannot say."""
    return {key: each for key, each in value.items() if each is not None} if isinstance(value, dict) else value


def _operation(folder, request):
    for pattern, fixed_query, operations, file in _routes(folder):
        operation = operations.get(request.method.lower())
        if operation and pattern.fullmatch(request.path) and fixed_query.items() <= request.query.items():
            return operation, file
    return None


@cache
def _routes(folder):
    routes = []
    for file in (folder / area / "swagger.json" for area in ("platform", "environment", "notebook", "lakehouse")):
        for template, operations in _load(file)["paths"].items():
            path, _, query = template.partition("?")
            pattern = re.sub(r"\{\w+\}", "[^/]+", re.sub(r"\{\w+Id\}", "[0-9a-f-]{36}", path))
            fixed_query = dict([query.split("=")]) if "=" in query else {}
            routes.append((re.compile(f"/v1{pattern}"), fixed_query, operations, file))
    return sorted(routes, key=lambda route: route[0].pattern.count("[^/]+"))


@cache
def _sibling(file, path):
    return (file.parent / path).resolve() if path else file


@cache
def _load(file):
    return json.loads(file.read_text("utf-8-sig"))
