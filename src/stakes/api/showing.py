"""How the public objects show themselves: to `repr`, `print`, a notebook and `help()`."""

import inspect
import textwrap
from typing import TypeVar

from stakes.render.layout.document import Section

Class = TypeVar("Class", bound=type)

_LONGEST_SUMMARY = 150
_ATTRIBUTES = "\nAttributes:"


class Shown:
    """One line for `repr`, the whole text for `print`, and tables in a notebook."""

    def _summary(self) -> str:
        raise NotImplementedError

    def _sections(self) -> list[Section]:
        raise NotImplementedError

    def _notebook_sections(self) -> list[Section]:
        return self._sections()

    def __repr__(self) -> str:
        from stakes.render.layout.terminal import printable

        summary = textwrap.shorten(printable(self._summary()), _LONGEST_SUMMARY, placeholder=" ...")
        return f"<{type(self).__name__}: {summary}>"

    def __str__(self) -> str:
        from stakes.render.layout.terminal import as_text

        return as_text(self._sections())

    def _repr_html_(self) -> str:
        from stakes.render.layout.notebook import as_html

        return as_html(self._notebook_sections())


def with_inherited_attributes(cls: Class) -> Class:
    """Put those of the last base first under `Attributes:`, since `help()` shows only a class's own docstring."""
    if cls.__doc__ and (base := cls.__bases__[-1].__doc__) and _ATTRIBUTES in (base := inspect.cleandoc(base)):
        inherited = base.split(_ATTRIBUTES)[1]
        cls.__doc__ = inspect.cleandoc(cls.__doc__).replace(_ATTRIBUTES, _ATTRIBUTES + inherited)
    return cls
