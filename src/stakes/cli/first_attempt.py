"""When `stakes evaluate` lacks options, this names them all, lists the columns, and gives a command to complete."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from stakes.api.options.common import Reading
from stakes.api.options.evaluation import EvaluateOptions
from stakes.cli.options import given, missing_costs, states_costs
from stakes.cli.output import command_text, print_message
from stakes.core.arguments import as_option
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import label_key, name_key
from stakes.core.words import counted, series

if TYPE_CHECKING:
    from stakes.io.reading.glance import ColumnGlance, Glance
    from stakes.render.layout.document import Block

# The table of columns lists at most this many names in a row, rows for one kind of column, and characters of a value.
_NAMES_OF_A_KIND, _SETS_OF_VALUES, _LONGEST_VALUE = 12, 10, 20
_COMMAND_WIDTH = 68  # characters in a line of the suggested command


class _Missing(NamedTuple):
    """An option that the command still needs, with what to type after it and what it means.

    `placeholder` must not be a likely name of a column, or a command that was pasted unchanged could run.
    """

    option: str
    placeholder: str
    meaning: str


_ACTUAL = _Missing(
    "--actual",
    "OUTCOME_COLUMN",
    "the column of what really happened; for a table of bands, give --events and --frequency instead",
)
_POSITIVE = _Missing("--positive", "POSITIVE_LABEL", "the outcome to catch; not needed for 0/1, true/false or yes/no")
_SCORE = _Missing(
    "--score",
    "SCORE_COLUMN",
    "a score where higher means more likely positive; if lower does, write --lower-is-positive instead",
)
_COSTS = {
    "--fp": _Missing("--fp", "YOUR_FP_COST", "the cost of flagging a negative"),
    "--fn": _Missing("--fn", "YOUR_FN_COST", "the cost of passing a positive"),
}


def require_essentials(cases: str, options: Mapping[str, Any]) -> None:
    """Exit with status 2 unless the options name the outcome, something to evaluate and any needed costs.

    Before exiting, print what is missing, the columns of the file `cases`, and a command to complete.
    """
    if not (missing := list(_missing(options))):
        return
    if not (states_costs(options) or options["policy"] or options["show"]):
        missing += [each for each in _COSTS.values() if each not in missing]
    from stakes.render.layout.document import Bullets, Section
    from stakes.render.layout.terminal import as_text

    looks = {path: _look_at(path, options, is_cases=path == cases) for path in (cases, options["outcomes"]) if path}
    outcome, faults = _outcome_among(list(looks.values()), options["actual"])
    is_named = any(options[name] for name in ("positive", "policy", "events", "event_rate"))
    if not is_named and (positive := _positive_for(outcome)):
        missing.insert(int(_ACTUAL in missing), positive)
    blocks: list[Block] = [
        f"Error: evaluate still needs {series(each.option for each in missing)}.",
        *faults,
        *(block for path, look in looks.items() for block in _column_listing(path, look)),
        Bullets([f"{each.option}: {each.meaning}." for each in missing]),
        *_alternatives_to_costs(options, missing),
        "Fill in the capitals:",
    ]
    for line in [*as_text([Section("", blocks)]).split("\n"), *_command_to_complete(missing).split("\n")]:
        print_message(line)
    sys.exit(2)


def _missing(options: Mapping[str, Any]) -> Iterator[_Missing]:
    """Yield a description of each of --actual, --score, --fp and --fn that `stakes evaluate` needs but lacks."""
    declared = EvaluateOptions.from_known_keywords(given(options))
    contenders = declared.contenders
    outcome = declared.outcome
    if (outcome.actual or outcome.events or outcome.event_rate) is None and not contenders.policy:
        yield _ACTUAL
    if not (contenders.has_scores or contenders.decision or contenders.policy):
        yield _SCORE
    if states_costs(options) or not (contenders.policy or declared.can_do_without_costs):
        yield from (_COSTS[option] for option in missing_costs(options, options["vary"]))


def _look_at(path: str, options: Mapping[str, Any], *, is_cases: bool) -> "Glance | str":
    """Return a quick look at a file's columns, or else the reason why they are not listed.

    The options for reading apply only to the file of cases, which `is_cases` marks.
    """
    expanded = os.path.expanduser(path)
    if path == "-" or (os.path.exists(expanded) and not (os.path.isfile(expanded) or os.path.isdir(expanded))):
        # Reading a pipe could wait for ever, and would use it up.
        return f"{'Standard input' if path == '-' else path} was not read. Name a file to have its columns listed."
    from stakes.io.reading.glance import glance
    from stakes.io.reading.options import ReadOptions

    try:
        return glance(path, ReadOptions.stated(**vars(Reading.from_keywords(given(options) if is_cases else {}))))
    except StakesError as error:
        return error.worded(as_option)


def _outcome_among(looks: Sequence["Glance | str"], actual: str | None) -> tuple["ColumnGlance | None", list[str]]:
    """Return the column that --actual names, or None, and a list with a complaint if the files are known to lack it.

    Each of `looks` is a preview of a file's columns, or the reason why it was not read.
    """
    if actual is None:
        return None, []
    read = [look for look in looks if not isinstance(look, str) and look.columns]
    named = (column for look in read for column in look.columns if name_key(column.name) == name_key(actual))
    if (outcome := next(named, None)) or len(read) < len(looks):
        return outcome, []
    return None, [f"Also, --actual names {quoted(actual)}, which is not among the columns below."]


def _positive_for(outcome: "ColumnGlance | None") -> _Missing | None:
    """Return the entry that asks the user for --positive, naming the outcome column's two labels if they are known.

    It is None if the column holds only 0/1, true/false or yes/no, or has more than two values.
    """
    if outcome is None:
        return _POSITIVE
    if {label_key(value) for value in outcome.values} <= {"0", "1"}:  # A column of more than two values lists none.
        return None
    if len(outcome.values) == 1:
        return _POSITIVE
    return _POSITIVE._replace(meaning=f"the outcome to catch, {series(map(quoted, outcome.values), 'or')}")


def _column_listing(path: str, look: "Glance | str") -> list["Block"]:
    """Return the text and table that list a file's columns by what they hold, or that say why they are not listed."""
    from stakes.io.reading.glance import Kind
    from stakes.render.layout.document import TextTable

    if isinstance(look, str):
        return [look]
    if not look.columns:
        return [f"{path} is empty."]
    rows, unlisted = [], 0
    for kind in Kind:
        alike: dict[tuple[str, ...], list[str]] = {}
        for column in (each for each in look.columns if each.kind == kind):
            alike.setdefault(column.values, []).append(column.name)
        for values, names in list(alike.items())[:_SETS_OF_VALUES]:
            shown = [quoted(value, _LONGEST_VALUE) for value in values]
            holds = f"only {shown[0]}" if len(shown) == 1 else " or ".join(shown) or kind
            rows.append([listing(names, _NAMES_OF_A_KIND), holds])
        unlisted += sum(map(len, list(alike.values())[_SETS_OF_VALUES:]))
    rows += [[f"{unlisted:,} more", "one or two values"]] if unlisted else []
    heading = "Holds" if look.is_whole else f"Holds, in the first {counted(look.rows, 'row')}"
    return [f"{path} has {counted(len(look.columns), 'column')}:", TextTable(["Column", heading], rows, labels=2)]


def _alternatives_to_costs(options: Mapping[str, Any], missing: Sequence[_Missing]) -> list[str]:
    """Return a paragraph on what to do in place of --fp and --fn, if either is missing."""
    if not any(each.option in _COSTS for each in missing):
        return []
    text = "Neither error cost has a default. For actions of your own, give --costs FILE in place of --fp and --fn."
    without = " If you have no costs yet, leave out both, to see what each cutoff does and implies."
    return [text + ("" if options["decision"] else without)]


def _command_to_complete(missing: Sequence[_Missing]) -> str:
    """Return the command as it was typed, with each missing option added with a placeholder."""
    from stakes.render.layout.terminal import printable

    typed = ["stakes", *map(printable, click.get_current_context().obj)]
    # Options must come before a `--`, which ends them.
    end = typed.index("--") if "--" in typed else len(typed)
    lines: list[list[str]] = [typed[:end], []]
    for each in missing:
        if len(" ".join([*lines[-1], each.option, each.placeholder])) > _COMMAND_WIDTH:
            lines.append([])
        lines[-1] += [each.option, each.placeholder]
    lines[-1] += typed[end:]
    return "  " + command_text(*lines)
