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
SUMMARY = ("sockets tcp tcp_estab tcp_closed tcp_orphaned tcp_timewait "
           "raw4 raw6 udp4 udp6 tcp4 tcp6 frag4 frag6")


def page(fields: list[Field]) -> str:
    lines = [INTRODUCTION]
    for group in dict.fromkeys(field["group"] for field in fields):
        lines += [f"## {group}\n", "| Name | Unit | In a group | Meaning |", "|---|---|---|---|"]
        lines += ["| `{name}` | {unit} | {summary} | {help} |".format_map(field)
                  for field in fields if field["group"] == group]
        lines.append("")
    return "\n".join(lines)


def ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def array(name: str) -> Schema:
    return {"type": "array", "items": ref(name)}


def members(**names_by_type: str) -> Schema:
    """members(integer="a b") describes a and b; a text may have its exact bytes beside it."""
    described: Schema = {}
    for kind, names in names_by_type.items():
        for name in names.split():
            described[name] = TYPES[kind]
            if kind == "text":
                described[name + "_hex"] = ref("hex")
    return described


def closed(description: str, properties: Schema, required: str = "") -> Schema:
    return {"description": description, "type": "object", "required": required.split(),
            "additionalProperties": False, "properties": properties}


def row(fields: list[Field]) -> Schema:
    properties: Schema = {}
    for field in fields:
        unit = f" ({field['unit']})" if field["unit"] else ""
        properties |= members(**{field["type"]: field["name"]})
        properties[field["name"]] = {"description": field["help"] + unit} | TYPES[field["type"]]
    properties["processes"] = array("holder")
    properties["at_fault"] = {"description": "In a finding: this end is the cause",
                              "type": "boolean"}
    return closed("A socket, an event or a group. "
                  "An absent value is left out, or null if it was asked for by name", properties)


def finding() -> Schema:
    return closed(
        "What --why finds. With -W it also has time, event and message",
        members(word="verdict severity event", boolean="certain ended", integer="id count",
                time="time since until", text="message process subject summary next command") | {
            "evidence": {"type": "object",
                         "additionalProperties": {"type": ["number", "string", "boolean", "null"]}},
            "counters": {"type": "object", "additionalProperties": {"type": "number"}},
            "sockets": array("row"),
        }, "verdict severity certain summary next evidence count sockets")


def definitions(fields: list[Field]) -> Schema:
    return {
        "hex": {
            "description": "The exact bytes of the member before it, if its string lacks them",
            "type": "string",
            "pattern": "^([0-9a-f]{2})+$",
        },
        "holder": closed("A descriptor that refers to the socket; a trace knows no fd",
                         members(text="name", integer="pid tid fd"), "name pid"),
        "row": row(fields),
        "summary": closed("The counters of -s", members(integer=SUMMARY), SUMMARY),
        "finding": finding(),
        "difference": closed(
            "What --diff finds",
            members(text="process netns service client", word="proto role measure change",
                    number="normal now score"), "role measure change normal now score"),
        "period": closed("One side of --diff",
                         members(text="host kernel", time="from to", integer="samples"), "samples"),
        "comparison": closed(
            "--diff --format json",
            {"normal": ref("period"), "now": ref("period"), "changes": array("difference")},
            "normal now changes"),
    }


def schema(fields: list[Field]) -> Schema:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$comment": "Written by scripts/field_docs.py from include/field/*.def.",
        "title": "One line of sockq's JSON",
        "description": "--format json prints the arrays, jsonl the objects, and --count an integer",
        "anyOf": [
            *(form(name) for name in ("row", "summary", "finding") for form in (array, ref)),
            ref("comparison"), ref("difference"), {"type": "integer"},
        ],
        "$defs": definitions(fields),
    }


def main() -> None:
    sockq = sys.argv[1] if len(sys.argv) > 1 else str(PROJECT / "build/sockq")
    directory = pathlib.Path(sys.argv[2]) if len(sys.argv) > 2 else PROJECT / "docs"
    fields = json.loads(subprocess.check_output([sockq, "--list-fields", "--json"]))
    (directory / "fields.md").write_text(page(fields))
    (directory / "sockq.schema.json").write_text(json.dumps(schema(fields), indent=2) + "\n")


if __name__ == "__main__":
    main()
