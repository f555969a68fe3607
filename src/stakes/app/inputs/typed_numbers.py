"""Every number typed on the page is read here, with a decimal point or comma, as those of a file are."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Self

from stakes.api.options.evaluation import EvaluateOptions
from stakes.app.inputs.form import Form
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import exact, plain
from stakes.io.reading import notation

_LONGEST = 80  # characters in a number
_BETWEEN_ENDS = re.compile(r"[-\u2212\u2013\u2014]|to|\.\.")

# The boxes that hold numbers: those in the table of costs, and those of these options.
_IN_THE_STAKES = re.compile(r"cell\..*|estimate\.\d+\.(?:value|low|high)|fixed\.\d+\.amount")
_KEYWORDS = {key for group in EvaluateOptions.groups() for key, x in group.declared().items() if x.takes_numbers}


@dataclass(frozen=True)
class Typed:
    """A number with the text that it was typed as.

    For ambiguous text, `doubt` says which meaning was rejected, and why.
    """

    text: str
    value: Fraction
    doubt: str = ""

    @property
    def written(self) -> str:
        """The number as the command takes it. A percentage stays one, since a capacity of 5% is not one of 0.05."""
        return f"{plain(self.value * 100)}%" if "%" in self.text else plain(self.value)

    def echo(self, shown: str) -> str | None:
        """Return a note that the text was read as `shown`, or None if that is obvious."""
        is_plain = self.text == shown or re.fullmatch(r"-?[0-9]*\.?[0-9]*", self.text)
        return None if is_plain and not self.doubt else f"Read as {shown}{self.doubt}."


@dataclass(frozen=True)
class Numbers:
    """Reads typed numbers, and settles what 1,200 means from the decimal mark that is used elsewhere.

    `proofs` says, by decimal mark, where it was seen in use. With none or both, an ambiguous number is refused.
    """

    proofs: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def among(cls, typed: Iterable[str], of_file: Mapping[str, str]) -> Self:
        """Make a parser of numbers that knows which decimal marks are in use, from the `typed` texts and from the file.

        `of_file` maps each mark, "." or ",", that the file uses to words for where it was seen.
        """
        proofs = {mark: f"{text} on this page" for text in typed if (mark := certain_decimal_mark(text))}
        return cls(proofs | dict(of_file))

    def read(self, text: str, *, may_be_share: bool = True) -> Typed:
        """Read a typed number. Raise if it is none, is ambiguous, has a currency sign, or is a percentage where none
        may be.
        """
        if not is_number(text):
            raise StakesError(_why_no_number(text))
        if sign := re.search(notation.CURRENCY, text):
            raise StakesError(f"Type the number alone, and put {sign[0]} under Unit.")
        if "%" in text and not may_be_share:
            raise StakesError(f"This box takes an amount, not a share such as {text}.")
        values = {
            mark: exact(notation.exact_value(text, mark), "This number") for mark in notation.marks_that_fit(text)
        }
        if len(set(values.values())) == 1:
            return Typed(text, values.popitem()[1])
        small, large = (plain(x * 100) + "%" if "%" in text else plain(x) for x in sorted(values.values(), key=abs))
        refusal = f"{text} could be {large} or {small}"
        advice = f"Type {large} or {unambiguous(small)}."
        if len(self.proofs) > 1:
            point, comma = self.proofs["."], self.proofs[","]
            raise StakesError(f"{refusal}: the decimal mark is a point in {point}, but a comma in {comma}. {advice}")
        # Programs write decimal points whatever their users do, and few people would type 50.000 for fifty.
        if not self.proofs or ("." in self.proofs and re.search(r"\.[0-9]{2}0", text)):
            raise StakesError(f"{refusal}, as its mark may separate thousands or decimals. {advice}")
        [(mark, proof)] = self.proofs.items()
        return Typed(text, values[mark], f", not {large if mark in text else small}, going by {proof}")


def is_number(text: str) -> bool:
    """Return whether the text is a number, with either a decimal point or a decimal comma."""
    return len(text) <= _LONGEST and bool(notation.marks_that_fit(text))


def is_ambiguous(text: str) -> bool:
    """Return whether the text has two values depending on the decimal mark, as 1,200 could be 1200 or 1.2."""
    return is_number(text) and not certain_decimal_mark(text) and bool(re.search(notation.DOUBTFUL, text))


def is_range(text: str) -> bool:
    """Return whether the text is two numbers with a dash, "to" or ".." between them."""
    gaps = _BETWEEN_ENDS.finditer(text) if len(text) <= _LONGEST and not is_number(text) else ()
    return any(is_number(text[: gap.start()].strip()) and is_number(text[gap.end() :].strip()) for gap in gaps)


def certain_decimal_mark(text: str) -> str | None:
    """Return "." or "," if the text is a number only with that decimal mark, and otherwise None."""
    marks = notation.marks_that_fit(text) if len(text) <= _LONGEST else []
    return marks[0] if len(marks) == 1 else None


def unambiguous(number: str) -> str:
    """Rewrite a number that has a decimal point so that no notation reads it as another: 1.125 becomes 1.1250."""
    return re.sub(r"\.[0-9]{3}", r"\g<0>0", number) if is_ambiguous(number) else number


def _why_no_number(text: str) -> str:
    """Return the error's message for a text that is not a number."""
    if is_range(text):
        return f"{quoted(text)} looks like a range, but this box takes one number."
    return f"{quoted(text)} is not a number. Type one such as 1200 or 0.5."


def numbers_of(form: Form, of_file: Mapping[str, str]) -> Numbers:
    """Return the parser for numbers typed on the page, which settles 1,200 by the decimal marks used in the form and
    the file.

    `of_file` maps each mark that the file uses to words for where it was seen; the `decimal` option overrides it. The
    box for trying a cutoff is ignored, since it must leave the answer as it is.
    """
    names = (name for name in form.values if _IN_THE_STAKES.fullmatch(name) or name.partition(".")[0] in _KEYWORDS)
    stated = {form["decimal"]: "the file's decimal mark"} if form["decimal"] in (".", ",") else {}
    return Numbers.among((form[name] for name in names), stated or of_file)
