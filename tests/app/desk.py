"""Working the app's form without a server or a browser."""

import asyncio
import html
import re
from contextlib import closing
from pathlib import Path

from app.marks import without_marks
from stakes.app import page
from stakes.app.inputs.grid import cell_box
from stakes.app.session import Command, Session
from stakes.app.worker import Worker
from stakes.cli.output import command_text


class Desk:
    """A session, worked as its routes work it. `page` is what the last of them would have sent."""

    def __init__(self):
        self.session = Session(Command(command_text, None))
        self.page = ""

    def _refresh(self):
        self.session.refresh()
        self._render()

    def _render(self):
        self.page = without_marks(page.main(self.session))

    def save(self, name):
        return without_marks(self.session.takeaway.files()[name]())

    def edit(self, values):
        self.session.edit(values)
        self._refresh()

    def press(self, button, on=""):
        self.session.press(button, on)
        self._refresh()

    def bring(self, box, name, text):
        Path(".draft").write_text(text)
        self.session.bring(box, name, Path(".draft"))
        self._refresh()

    def state(self, positive, negative, *cells):
        """Row by row."""
        rows = list(self.session.inputs.grid.actions)
        self.edit({cell_box(rows[at // 2], (positive, negative)[at % 2]): str(cell) for at, cell in enumerate(cells)})

    def table(self):
        """By action and outcome, what stands in the cells."""
        rows = self.session.inputs.grid.rows
        return {row.action.text: {cell.outcome: cell.value.text for cell in row.cells} for row in rows}

    def answer(self):
        with closing(Worker(self.session)) as worker:
            asyncio.run(worker.answer())
        self._render()
        return self.session.current

    def errors(self):
        found = re.findall(r'<p class="error" id="error-([^"]+)" role="alert">(.*?)</p>', self.page)
        return {place: html.unescape(re.sub("<.*?>", "", text)) for place, text in found}
