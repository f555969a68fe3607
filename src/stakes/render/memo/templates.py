"""This module loads the page's templates, styles and scripts, and makes users' text safe in them."""

from importlib.resources import files

from jinja2 import BaseLoader, Environment, StrictUndefined
from markupsafe import Markup

from stakes.render.layout.terminal import printable


def environment(loader: BaseLoader) -> Environment:
    """Return a Jinja environment in which whatever a template prints is escaped, and shows its control characters."""
    return Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, finalize=_printable_value, trim_blocks=True
    )


def asset(name: str) -> str:
    """Return the text of one of the memo's templates, style sheets or scripts, by file name."""
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _printable_value(value: object) -> object:
    """Return a template's value with its control characters escaped, if it is text and not markup."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
