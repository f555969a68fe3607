"""The public objects show themselves through this module: to `repr`, `print` and a notebook."""

import textwrap

from stakes.render.layout.document import Section

_LONGEST_SUMMARY = 150


class Shown:
    """A mixin that gives one line for `repr`, the whole text for `print`, and tables in a notebook."""

    def _summary(self) -> str:
        """Return the one-line description that `repr` puts after the class's name."""
        raise NotImplementedError

    def _sections(self) -> list[Section]:
        """Return the sections of text and tables that `print` shows."""
        raise NotImplementedError

    def _notebook_sections(self) -> list[Section]:
        """Return the sections that a notebook shows, which by default are those that `print` shows."""
        return self._sections()

    def __repr__(self) -> str:
        """Return the class's name and the object's summary, cut to one short line."""
        from stakes.render.layout.terminal import printable

        summary = textwrap.shorten(printable(self._summary()), _LONGEST_SUMMARY, placeholder=" ...")
        return f"<{type(self).__name__}: {summary}>"

    def __str__(self) -> str:
        """Return all the object's sections as text for a terminal."""
        from stakes.render.layout.terminal import as_text

        return as_text(self._sections())

    def _repr_html_(self) -> str:
        """Return the object as HTML, for Jupyter."""
        from stakes.render.layout.notebook import as_html

        return as_html(self._notebook_sections())
