"""This module turns the bytes of a policy file into a policy. Nothing in the file is run."""

import json
from collections import Counter
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stakes.core import limits
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, quoted
from stakes.core.policy import PolicySpec
from stakes.io.policy_file.meaning import interpret
from stakes.io.policy_file.schema import FORMAT, PolicyFile


def read_policy(path: str | PathLike[str], kind: type[CostTable]) -> PolicySpec:
    """Return the policy saved in a file. `kind` is the class to give its costs."""
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(limits.POLICY_FILE_BYTES + 1)
    except OSError as error:
        raise StakesError(f"Cannot read {path}: {error.strerror}.") from None
    return parse_policy(data, str(path), kind)


def parse_policy(data: bytes, name: str, kind: type[CostTable]) -> PolicySpec:
    """Return the policy in a file's bytes, or raise if they are no valid policy file.

    `name` is the file's, for messages, and `kind` the class to give the costs.
    """
    if len(data) > limits.POLICY_FILE_BYTES:
        raise StakesError(f"{name} is too large for a policy file: the limit is {limits.POLICY_FILE_BYTES:,} bytes.")
    try:
        document = json.loads(data, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise StakesError(f"{name} is nested too deeply for a policy file.") from None
    except ValueError as error:
        raise StakesError(f"{name} is not a policy file, or is damaged: it is not valid JSON ({error}).") from None
    if not isinstance(document, dict) or type(document.get("format")) is not int or "policies" in document:
        raise StakesError(f"{name} is not a policy file. `stakes evaluate --save` writes one.")
    if document["format"] > FORMAT:
        raise StakesError(
            f"{name} is in policy format {quoted(document['format'])}, which is newer than this version of stakes "
            f"reads (format {FORMAT}). Upgrade stakes."
        )
    try:
        return interpret(PolicyFile.model_validate(document), kind)
    except ValidationError as error:
        raise StakesError(f"{name} is a damaged policy file: {_first_fault(error)}") from None
    except StakesError as error:
        raise StakesError(f"{name} is a damaged policy file: {error.template}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return a JSON object's members as a dict, and raise ValueError if a key is given twice."""
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {quoted(key)} is given twice")
    return members


def _first_fault(error: ValidationError) -> str:
    """Return a sentence on one of pydantic's validation errors: the first unknown key, or else the first error."""
    faults = error.errors(include_url=False, include_input=False)
    # A mistyped key is also a missing one, and the mistyped one says more.
    fault = min(faults, key=lambda fault: fault["type"] != "extra_forbidden")
    place = quoted(".".join(map(str, fault["loc"])), 120)
    wording = {
        "extra_forbidden": "is not a known key",
        "missing": "is missing",
        "string_pattern_mismatch": "is invalid",
    }
    return f"{place} {wording.get(fault['type'], 'is wrong: ' + fault['msg'][:200].rstrip('.'))}."
