"""Lets a message name an argument, which each front end then spells its own way: `actual=` or `--actual`.

A message is written as an f-string, as in f"{Arg.ON} has no effect without {Arg.OUTCOMES}." Each argument enters it
between marks that Unicode reserves for a program's own use, and `parts_of` takes it out again as data.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum, auto

_START, _VALUE, _END = "\ufdd0", "\ufdd1", "\ufdd2"
_MENTION = re.compile(f"{_START}([a-z_]+)(?:{_VALUE}([^{_END}]*))?{_END}")

# In Python the costs are an object, so the command's options for them are no keywords of the function that was called.
_COSTS_IN_PYTHON = {"fp": "`Costs.binary(fp=)`", "fn": "`Costs.binary(fn=)`", "costs": "`costs=Costs.load(FILE)`"}


def mention(keyword: str) -> str:
    """Return a placeholder for an argument's name in a message: its Python keyword between two marker characters.

    The placeholder is later replaced by `seed=` for Python or `--seed` for the command line.
    """
    return f"{_START}{keyword}{_END}"


class Arg(StrEnum):
    """The arguments that messages name in their text. An option needs a member only once a message names it.

    This layer may not import the options' declarations, so a test checks that every member is a real argument.
    """

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[str]) -> str:
        """Return the value that `auto()` gives a member: its name in lower case, between marker characters."""
        return mention(name.lower())

    ACTUAL = auto()
    AS_OF = auto()
    ASSURE = auto()
    BUDGET = auto()
    BY = auto()
    BY_EYE = auto()
    CALIBRATE = auto()
    CAPACITY = auto()
    CHOOSE = auto()
    CLUSTER = auto()
    COMBINE = auto()
    COSTS = auto()
    COSTS_DECIMAL = auto()
    COSTS_ENCODING = auto()
    COSTS_RANGE = auto()
    COSTS_ROWS = auto()
    COSTS_SEPARATOR = auto()
    COSTS_SHEET = auto()
    COST_COLUMN = auto()
    COUNTS = auto()
    COUNTS_ROWS = auto()
    CURRENT = auto()
    DATE = auto()
    DATE_ORDER = auto()
    DECIMAL = auto()
    DECISION = auto()
    DECISION_COLUMN = auto()
    DIALECT = auto()
    DROP_MISSING = auto()
    ENCODING = auto()
    ESTIMATOR = auto()
    EVENT_RATE = auto()
    EVENTS = auto()
    EVERY = auto()
    EXACT_NAMES = auto()
    FN = auto()
    FORCE = auto()
    FP = auto()
    FREQUENCY = auto()
    GATE = auto()
    IN_SAMPLE = auto()
    KNOWN_AFTER = auto()
    LOWER_IS_POSITIVE = auto()
    MAP = auto()
    MATURES = auto()
    MAX_POSITIVE_RATE = auto()
    MAX_SHARE = auto()
    MIN_PRECISION = auto()
    MIN_SENSITIVITY = auto()
    MIN_SHARE = auto()
    MIN_SPECIFICITY = auto()
    NAME = auto()
    ON = auto()
    OUTCOMES = auto()
    OUTPUT = auto()
    OVERTIME = auto()
    PATH = auto()
    PER = auto()
    POLICY = auto()
    POSITIVE = auto()
    POS_LABEL = auto()
    PREDICTED = auto()
    PREVALENCE = auto()
    PRICE = auto()
    PROBABILITIES = auto()
    PROBABILITY = auto()
    RANDOM_STATE = auto()
    RANGE = auto()
    REALTIME = auto()
    RENAME = auto()
    REPORT = auto()
    RETUNE = auto()
    ROWS = auto()
    SAMPLE_WEIGHT = auto()
    SHOW = auto()
    SCORE = auto()
    SCORED_AT = auto()
    SEED = auto()
    SEEN = auto()
    SEPARATOR = auto()
    SET_ASIDE = auto()
    SHEET = auto()
    SPEND = auto()
    SPLIT = auto()
    STAFF = auto()
    TEST = auto()
    TEST_FROM = auto()
    TEST_RANGE = auto()
    TEST_SHEET = auto()
    THRESHOLD = auto()
    TIE_BREAK = auto()
    TRAIN = auto()
    TRUST = auto()
    TUNE_BY = auto()
    TYPE = auto()
    UNIT = auto()
    UNOBSERVED = auto()
    VARY = auto()
    VOLUME = auto()
    WEIGHT = auto()
    WHERE = auto()

    @property
    def keyword(self) -> str:
        """The argument's Python keyword."""
        return self.name.lower()

    def given(self, value: object) -> str:
        """Return a placeholder for this argument with a value, for use in a message.

        It is later replaced by `on='position'` for Python or `--on position` for the command line.
        """
        return f"{_START}{self.keyword}{_VALUE}{value}{_END}"


@dataclass(frozen=True)
class Mention:
    """An argument that a message names. `name` is its Python keyword, and `value` is any value shown with it."""

    name: str
    value: str | None = None


# How one front end writes an argument.
Spelling = Callable[[Mention], str]


def parts_of(message: str) -> list[str | Mention]:
    """Split a message into plain texts and, between them, a `Mention` for each placeholder of an argument's name."""
    pieces = _MENTION.split(message)
    parts: list[str | Mention] = [pieces[0]]
    for name, value, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        parts += [Mention(name, value), text]
    return parts


def as_keyword(argument: Mention) -> str:
    """Spell an argument as Python takes it, in backticks, such as `on='position'`."""
    if argument.name in _COSTS_IN_PYTHON:
        return _COSTS_IN_PYTHON[argument.name]
    value = argument.value or ""
    is_as_typed = re.fullmatch(r"|['\"].*|[A-Z]+|\d[\d.]*", value)  # In quotes, a stand-in such as COL, or a number.
    return f"`{argument.name}={value if is_as_typed else repr(value)}`"


def as_option(argument: Mention) -> str:
    """Spell an argument as the command takes it, such as `--on position`."""
    option = "--" + argument.name.replace("_", "-")
    return option if argument.value is None else f"{option} {argument.value}"


def spelled(message: str, spelling: Spelling = as_keyword) -> str:
    """Return the message with each placeholder of an argument's name replaced by what `spelling` makes of it.

    The default writes a Python keyword, such as `seed=`, and `as_option` writes `--seed`.
    """
    return "".join(part if isinstance(part, str) else spelling(part) for part in parts_of(message))


def renamed(message: str, names: dict[Arg, Arg]) -> str:
    """Return the message with its placeholders of arguments renamed, from the keys of `names` to its values.

    They stay placeholders, to be spelled for Python or the command line later.
    """
    keywords = {old.keyword: new.keyword for old, new in names.items()}

    def under_new_name(old: Mention) -> str:
        """Return the placeholder for an argument under its new keyword, if it has one. Any value with it is kept."""
        return f"{_START}{keywords.get(old.name, old.name)}{'' if old.value is None else _VALUE + old.value}{_END}"

    return spelled(message, under_new_name)
