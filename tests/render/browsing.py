"""Opening a memo in Chromium, and working its what-if box."""

import pytest
from render import fonts
from suites import library

from stakes.render.charts.gallery import Gallery
from stakes.render.wording.naming import plain_names

EVERY_POLICY = """() => [...menu.options].slice(0, data.policies.length).map((option, i) => {
  menu.selectedIndex = i;
  menu.dispatchEvent(new Event("change"));
  const texts = (selector) => [...document.querySelectorAll(selector)].map((each) => each.textContent);
  return [data.policies[i].name, texts("#live b"), texts("#confusion td:not(:last-child) b")];
})"""


@pytest.fixture(scope="module")
def browser(program, tmp_path_factory):
    path, variables = program("chromium"), fonts.environment(tmp_path_factory.mktemp("fonts"))
    with library("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-background-networking"], env=variables)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a result's page, and fails the test on any console message or request."""
    complaints, pages = [], []

    def open_page(result, **options):
        path = tmp_path / f"memo{len(pages)}.html"
        result.report(path)
        pages.append(page := browser.new_page(offline=True, **options))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda found: complaints.append(found))
        page.on("request", lambda x: x.url.startswith(("data:", path.as_uri())) or complaints.append(x.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert complaints == []


@pytest.fixture
def panel(opened, monkeypatch):
    """As `opened`, but without the charts, which take most of the time."""
    monkeypatch.setattr("stakes.render.memo.page.gallery", lambda findings: Gallery(None, [], []))
    return opened


def box(page, label):
    """Return the page's input with this label."""
    return page.get_by_label(label, exact=True)


def enter(page, label, value):
    box(page, label).fill(str(value))


def totals(page):
    """Return the total that the what-if box shows for each policy, by name."""
    return {name: figures[0] for name, figures, _ in page.evaluate(EVERY_POLICY)}


def by_plain_name(result):
    """Return the result's policies, under the names that the page gives them."""
    names = {name: plain.text for name, plain in plain_names(result.exact).items()}
    return {names[policy.name]: policy for policy in result.policies}
