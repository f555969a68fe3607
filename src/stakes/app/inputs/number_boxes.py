"""Which boxes take a number, and so have a say in the page's notation."""

import re
from collections.abc import Mapping

from stakes.api.options.declaration import Option
from stakes.api.options.evaluation import EvaluateOptions
from stakes.app.inputs.form import Form
from stakes.app.inputs.typed_numbers import Numbers

# What an option's metavar ends in, if its value is a number. A formula may be just a number too.
_NUMBERS = ("N", "P", "Q", "T", "X", "CASES:COST", "EXPR")
_IN_THE_STAKES = re.compile(r"cell\..*|estimate\.\d+\.(?:value|low|high)|fixed\.\d+\.amount")


def takes_numbers(option: Option) -> bool:
    return re.split(r"[=\]]", option.metavar or "")[-1] in _NUMBERS


_KEYWORDS = {key for group in EvaluateOptions.groups() for key, x in group.declared().items() if takes_numbers(x)}


def numbers_of(form: Form, of_file: Mapping[str, str]) -> Numbers:
    """A cutoff that is only being tried has no say, since it must leave the answer as it is."""
    names = (name for name in form.values if _IN_THE_STAKES.fullmatch(name) or name.partition(".")[0] in _KEYWORDS)
    stated = {form["decimal"]: "the file's decimal mark"} if form["decimal"] in (".", ",") else {}
    return Numbers.among((form[name] for name in names), stated or of_file)
