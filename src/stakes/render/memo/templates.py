"""The page's templates, styles and scripts, and how users' text enters them."""

from importlib.resources import files

from jinja2 import BaseLoader, Environment, StrictUndefined
from markupsafe import Markup

from stakes.render.layout.terminal import printable


def environment(loader: BaseLoader) -> Environment:
    """Whatever a template prints stays text, and shows its control characters."""
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, finalize=_shown, trim_blocks=True)


def asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _shown(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
