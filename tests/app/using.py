"""Working the app's page as a user does, by the labels on it."""

import re
from pathlib import Path

from app.marks import without_marks


class User:
    def __init__(self, page, shell):
        self.page, self.shell = page, shell

    def wait(self):
        self.page.wait_for_selector("body:not(.unsettled)", state="attached")

    def box(self, label):
        """Opens any fold that it is in."""
        found = self.page.get_by_label(label, exact=True)
        found.evaluate("unfold")
        return found

    def enter(self, entries):
        """By label: text to type, an entry of a menu, True to tick, or a file."""
        for label, value in entries.items():
            box = self.box(label)
            if isinstance(value, Path):
                box.set_input_files(value)
            elif value is True:
                box.check()
            elif box.evaluate("box => box.tagName") == "SELECT":
                box.select_option(label=value)
            else:
                box.fill(str(value))
            # What is merely typed needs no reply before the next box is found.
            if not isinstance(value, int) or value is True:
                self.wait()
        self.wait()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()
        self.wait()

    def start_on_claims(self, score="new_model"):
        self.enter({"File of cases": Path("claims.csv"), "What really happened": "outcome (fraud, valid)"})
        self.enter({"fraud": True, score: "Higher means more likely fraud"})

    def state(self, noun="Cost", **rows):
        """`flag={"fraud": 0}` types 0 for flagging a fraud."""
        self.enter({f"{noun} of {action} if {y}": x for action, row in rows.items() for y, x in row.items()})

    def save(self, name):
        """Into the folder where the command runs."""
        with self.page.expect_download() as saving:
            self.page.get_by_role("button", name=name, exact=True).first.click()
        saving.value.save_as(path := Path(saving.value.suggested_filename))
        without_marks(path.read_bytes())
        return path

    def text(self, selector):
        self.wait()
        return " ".join(" ".join(self.page.locator(selector).all_inner_texts()).split())

    def error_at(self, label):
        """The error that this box is described by."""
        self.wait()
        return self.text(f'[id="{self.box(label).get_attribute("aria-describedby")}"]')

    @property
    def looks_current(self):
        answer = self.page.locator("#answer")
        answer.evaluate("answer => Promise.allSettled(answer.getAnimations().map(fading => fading.finished))")
        return answer.evaluate("answer => getComputedStyle(answer).opacity") == "1"

    @property
    def command(self):
        """Without the program's name."""
        self.wait()
        return self.page.locator("#command").text_content().replace("\\\n", " ").removeprefix("stakes ")

    def agrees_with(self, line):
        """Every sentence and row of the answer is in what the command prints, and in what the page's own does."""
        self.wait()
        shown = self.page.locator("#answer :is(.action, dd)").all_inner_texts()
        # A terminal may wrap a row's label round its figures.
        shown += [row.partition("\t")[2] for row in self.page.locator("#answer tbody tr").all_inner_texts()]
        assert len(shown) > 5 and self.looks_current
        for printed in (self.shell.run(line), self.shell.run(self.command)):
            squeezed = re.sub(r"\s", "", printed.out)
            missing = [text for text in shown if re.sub(r"\s", "", text) not in squeezed]
            assert not missing, f"{missing} is not in:\n{printed.out}"
