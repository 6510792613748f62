#!/usr/bin/python3
"""Writes docs/fields.md and docs/sockq.schema.json from what sockq says about its fields.

usage: scripts/field_docs.py [SOCKQ [DIRECTORY]]
"""

import json
import pathlib
import subprocess
import sys

Field = dict[str, str]
Schema = dict[str, object]

PROJECT = pathlib.Path(__file__).resolve().parent.parent

INTRODUCTION = """\
# Fields

<!-- Written by scripts/field_docs.py from include/field/*.def. -->

Every value has one name, the same in filters, `--columns`, `--sort`, `--group-by`, JSON, CSV and
the live view. `sockq --list-fields` prints this list, and [Output](output.md) says how to use it.

A value that the kernel did not send is absent, never 0. The unit is that of JSON, CSV and `-n`.
*In a group* is what `--group-by` shows: the sum, the largest value (max), or the value if all
sockets agree (same).

Each heading below stands for its fields in `--columns`. So does `all`, which leaves out `cmdline`,
`count` and what needs two samples.
"""

TYPES: dict[str, Schema] = {
    "integer": {"type": ["integer", "null"], "minimum": 0},
    "number": {"type": ["number", "null"], "minimum": 0},
    "boolean": {"type": ["boolean", "null"]},
    "time": {"type": ["string", "null"], "format": "date-time"},
    "word": {"type": ["string", "null"]},
    "address": {"type": ["string", "null"]},
    "text": {"type": ["string", "null"]},
}
HEX = {"$ref": "#/$defs/hex"}


def page(fields: list[Field]) -> str:
    lines = [INTRODUCTION]
    for group in dict.fromkeys(field["group"] for field in fields):
        lines += [f"## {group}\n", "| Name | Unit | In a group | Meaning |", "|---|---|---|---|"]
        lines += ["| `{name}` | {unit} | {summary} | {help} |".format_map(field)
                  for field in fields if field["group"] == group]
        lines.append("")
    return "\n".join(lines)


def row_members(fields: list[Field]) -> Schema:
    members: Schema = {}
    for field in fields:
        unit = f" ({field['unit']})" if field["unit"] else ""
        member: Schema = {"description": field["help"] + unit}
        members[field["name"]] = member | TYPES[field["type"]]
        if field["type"] == "text":
            members[field["name"] + "_hex"] = HEX
    members["processes"] = {"type": "array", "items": {"$ref": "#/$defs/holder"}}
    return members


def schema(fields: list[Field]) -> Schema:
    row, integer = {"$ref": "#/$defs/row"}, {"type": "integer"}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$comment": "Written by scripts/field_docs.py from include/field/*.def.",
        "title": "One line of a sockq listing, sample or event stream",
        "oneOf": [
            {"description": "--format json", "type": "array", "items": row},
            {"description": "--format jsonl", **row},
            {"description": "--count", **integer},
        ],
        "$defs": {
            "hex": {
                "description": "The exact bytes of the member before it, if its string lacks them",
                "type": "string",
                "pattern": "^([0-9a-f]{2})+$",
            },
            "holder": {
                "description": "A descriptor that refers to the socket; a trace knows no fd",
                "type": "object",
                "required": ["name", "pid"],
                "additionalProperties": False,
                "properties": {"name": {"type": "string"}, "name_hex": HEX,
                               "pid": integer, "tid": integer, "fd": integer},
            },
            "row": {
                "description": "A socket, an event or a group. "
                               "An absent value is left out, or null if it was asked for by name",
                "type": "object",
                "additionalProperties": False,
                "properties": row_members(fields),
            },
        },
    }


def main() -> None:
    sockq = sys.argv[1] if len(sys.argv) > 1 else str(PROJECT / "build/sockq")
    directory = pathlib.Path(sys.argv[2]) if len(sys.argv) > 2 else PROJECT / "docs"
    fields = json.loads(subprocess.check_output([sockq, "--list-fields", "--json"]))
    (directory / "fields.md").write_text(page(fields))
    (directory / "sockq.schema.json").write_text(json.dumps(schema(fields), indent=2) + "\n")


if __name__ == "__main__":
    main()
