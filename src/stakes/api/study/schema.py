"""This module makes the JSON Schema of a study file, with which an editor checks it and completes its keys."""

from typing import Any

from stakes.api.options.commands import TAKES
from stakes.api.study.keys import Key, keys_of
from stakes.api.study.study import COSTS, DEFAULT_COMMAND, FORMAT, HASHES
from stakes.core.arguments import Mention, spelled


def study_schema() -> dict[str, Any]:
    """Return the schema, in which the value of `command` says which other keys there may be."""
    own = {
        "format": {"const": FORMAT, "description": "The version of the file's format."},
        "command": {"enum": list(TAKES), "default": DEFAULT_COMMAND, "description": "The command to run."},
        HASHES: {
            "type": "object",
            "additionalProperties": {"type": "string"},
            "description": "The hash of each file that was uploaded to the app, by its name.",
        },
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A study for stakes",
        "type": "object",
        "properties": own,
        "allOf": [
            {
                "if": {"properties": {"command": {"const": name}}, "required": ["command"] * (name != DEFAULT_COMMAND)},
                "then": {
                    "properties": dict.fromkeys(own, True) | {x: _of_key(key) for x, key in keys_of(name).items()},
                    "additionalProperties": False,
                },
            }
            for name in TAKES
        ],
    }


def _of_key(key: Key) -> dict[str, Any]:
    """Return the schema of one key's value, with its option's line of help."""
    kinds = ["string"] if key.is_path else ["string", "number", "boolean"]
    kinds = ["boolean"] if key.option.metavar is None else ["integer"] if key.is_whole_number else kinds
    tables = ["object"] if key.takes_a_table or key.name == COSTS else []
    schema: dict[str, Any] = {"type": [*kinds, *tables]}
    if key.option.is_repeatable:
        schema = {"type": [*kinds, "array", *tables], "items": {"type": kinds}}
    return schema | ({"description": spelled(key.option.help, _as_key)} if key.option.help else {})


def _as_key(mention: Mention) -> str:
    """Return an option that a line of help names, as a study spells it."""
    return f"`{mention.name}`"
