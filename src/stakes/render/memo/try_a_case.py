"""This module makes the "Try a case" box, in which a reader types one case and gets the rule's decision and reason.

A page needs `case_style()` and `case_script()` once, and can then be given the markup of `try_a_case` at any time. The
markup has no ids and no script. It holds the saved rule's own terms as JSON, which `assets/terms.js` works out.
"""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from jinja2 import FunctionLoader, Template
from markupsafe import Markup

from stakes.core.arguments import as_option, spelled
from stakes.core.label_maps import map_of
from stakes.core.labels import MISSING
from stakes.core.policy import PolicySpec
from stakes.core.results import Findings, Instructions
from stakes.core.terms import AS_OPERAND, Term
from stakes.core.truth import label_number
from stakes.core.words import capital
from stakes.io.cases.checks import policy_checks
from stakes.io.cases.layout import NO_SCORE
from stakes.io.reading.notation import MISSING_NUMBER
from stakes.render.answer.bands import average_batch
from stakes.render.answer.words import Words
from stakes.render.layout.terminal import printable
from stakes.render.memo.case_fields import Field, fields_of
from stakes.render.memo.payload import number_notation
from stakes.render.memo.templates import asset, environment
from stakes.render.wording.naming import in_plain_words

_SCRIPTS = ("numbers.js", "notation.js", "terms.js", "case-fields.js", "case-bands.js", "case-reasons.js", "case.js")
# With the what-if box's megabyte, this keeps the memo under its limit.
_MOST_CHARACTERS = 300_000
_TOO_LARGE = Markup('<p class="note">This rule is too large to try on a page. Save it, and use "stakes apply".</p>')


def try_a_case(findings: Findings, proofs: Mapping[str, str] | None = None) -> Markup | None:
    """Return the HTML of the "Try a case" form, in which a reader types one case and gets the rule's decision.

    It is None unless the rule can be saved and reads some column, and only a note if the rule is too large. `proofs`
    maps each decimal mark known to be in use to words for where it was seen.
    """
    spec, how = findings.described_spec, findings.instructions
    if spec is None or how is None or not (fields := fields_of(spec)):
        return None
    if spec.bands or any(map_of(column, spec.maps) for column in spec.columns):  # Its boxes take numbers, not labels.
        return None
    document = _rule_data(Words(in_plain_words(findings)), spec, how, fields)
    rule = json.dumps(document | {"notation": number_notation(None, proofs)}, separators=(",", ":"), allow_nan=False)
    markup = _template().render(fields=fields, rule=rule)
    return Markup(markup) if len(markup) <= _MOST_CHARACTERS else _TOO_LARGE


def case_script() -> str:
    """Return the JavaScript of the "Try a case" form. It defines no global names, so it can stand beside any other
    script.
    """
    return '(() => {\n"use strict";\n' + "\n".join(map(asset, _SCRIPTS)) + "})();\n"


def case_style() -> str:
    """Return the CSS of the "Try a case" form."""
    return asset("case.css")


@cache
def _template() -> Template:
    """Return the Jinja template of the "Try a case" form, which is loaded once."""
    return environment(FunctionLoader(asset)).get_template("case.html")


def _rule_data(words: Words, spec: PolicySpec, how: Instructions, fields: list[Field]) -> dict[str, Any]:
    """Return the dictionary from which the "Try a case" script decides a case: the rule's fields, actions, knock-outs
    and checks.

    The rule's formulas are flattened into the list "steps", and other entries refer to a formula by its index there.
    """
    inputs = [name for field in fields for name in field.inputs]
    steps, actions, knock_outs = Steps(inputs), spec.costs.actions, spec.decider.knock_outs
    # The reason gives the case's band on the one score or, for a rule that has none, on its one amount.
    along = how.score or (how.amounts[0] if len(how.amounts) == 1 and not spec.scores else None)
    along = None if how.second else along  # Its cuts would be those for just one value of the second score.
    drawn = {*how.quotas, *(name for queue in how.queues if queue.first == "random" for name in queue.actions)}
    on_overtime = {name for queue in how.queues if queue.overtime is not None for name in queue.actions}
    return {
        "fields": [_field_data(field, how) for field in fields],
        "missing": sorted(MISSING),
        "missingNumber": sorted(MISSING_NUMBER),
        "actions": [
            {"verb": printable(words.verb(name)), "isDrawn": name in drawn, "hasOvertime": name in on_overtime}
            for name in actions
        ],
        "knockOuts": [
            {
                "action": rule.action,
                "condition": printable(rule.condition),
                "columns": list(map(printable, rule.truth.columns)),
                "holds": steps.add(rule.holds),
                "fails": steps.add(rule.fails),
            }
            for rule in knock_outs
        ],
        "checks": [
            [steps.add(x.holds), printable(capital(spelled(x.message, as_option)))] for x in policy_checks(spec)
        ],
        "noScore": NO_SCORE,
        "awaited": [[printable(x), steps.add(spec.decider.uses(x))] for x in spec.awaited],
        "usual": steps.add(how.usual_action),
        "withRoom": steps.add(how.action_with_room),
        "whenFull": None if how.action_when_full is None else steps.add(how.action_when_full),
        "hasSeveralLimits": len(spec.batch_limits.limited) > 1,
        "averageBatch": printable(capital(average_batch(words))),
        "along": None
        if along not in inputs
        else {
            "name": printable(str(along)),
            "input": inputs.index(str(along)),
            "isScore": along == how.score,
            "isProbability": along == how.score and spec.probabilities and not how.lower_is_positive,
            "runsDown": how.lower_is_positive,
        },
        "why": _reason_without_score(words, how),
        "steps": steps.steps,
    }


def _field_data(field: Field, how: Instructions) -> dict[str, Any]:
    """Return one input field as a dictionary for the "Try a case" script: its name, how to parse it, and any menu
    options.
    """
    return {
        "name": printable(field.column),
        "kinds": field.kinds,
        # For each reading, the labels such as NA that a knock-out names, and that therefore do not count as missing.
        "texts": [*([[]] if field.is_number else []), *(reading.texts for reading in field.readings)],
        "labels": [[label, label_number(label)] for label in field.labels],
        "options": [*field.labels, field.other_label] if field.is_menu else None,
        "segments": field.segments,
        "movesCuts": field.column != how.score and (field.column in how.amounts or field.column == how.by),
    }


def _reason_without_score(words: Words, how: Instructions) -> str:
    """Return the sentence with which "Try a case" explains a decision, for a rule that has no threshold on a single
    score.
    """
    if how.always:
        return "The rule gives that to every such case."
    if not how.weighs_costs:
        return "That is the action that suits this case's likeliest outcome."
    best = words.voice.either("cost least", "earn most")
    prices = ", once the prices of the constraints are added" if how.is_priced else ""
    return f"Of the actions open to this case, that one is expected to {best}{prices}."


class Steps:
    """A rule's terms, flattened into a list of steps that a script can work out in order.

    Each step is an operation, its value or table, and the positions of its operands among the earlier steps. The value
    of a column's step is the position of that column in `inputs`.
    """

    def __init__(self, inputs: Sequence[str]) -> None:
        """Start an empty list of operations, into which a rule's formulas are flattened for a script to evaluate in
        order.

        `inputs` names the columns in the order in which the script passes their values.
        """
        self.steps: list[list[Any]] = []
        self._inputs = list(inputs)
        self._positions: dict[Term, int] = {}

    def add(self, term: Term) -> int:
        """Flatten the formula tree `term` onto the list of steps, operands first, and return the index of the step that
        gives its value.

        A subformula that is already in the list is reused.
        """
        if term.operation in AS_OPERAND:
            return self.add(term.operands[0])
        if term not in self._positions:
            operands = [self.add(operand) for operand in term.operands]
            value = self._inputs.index(term.value) if term.operation == "column" else _json_numbers(term.value)
            self._positions[term] = len(self.steps)
            self.steps.append([term.operation, value, *operands])
        return self._positions[term]


def _json_numbers(value: Any) -> Any:
    """Return a number, or a nested table of them, for JSON. Infinity is written as JavaScript spells it."""
    if value is None:
        return None
    if hasattr(value, "__len__"):
        return [_json_numbers(each) for each in value]
    number = float(value)
    return number if math.isfinite(number) else str(number).replace("inf", "Infinity")
