import pytest
from render.browsing import browser  # noqa: F401
from render.conftest import program  # noqa: F401

from app.desk import Desk
from app.marks import WATCH_THE_PAGE
from app.running import running
from stakes.app.inputs.cases import score_box
from stakes.cli.simulated import claims


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running(tmp_path_factory.mktemp("app")) as started:
        yield started


@pytest.fixture
def app(server):
    """With nothing brought or typed."""
    server.edit(button="start-again")
    return server


@pytest.fixture
def cases(shell):
    """claims.csv, in the folder where the command runs: 10 days to tune on and 10 to judge."""
    frame = claims().slice(4000, 4000)
    frame.write_csv("claims.csv")
    return frame


@pytest.fixture
def empty(shell):
    return Desk()


@pytest.fixture
def desk(empty, cases):
    empty.bring("cases", "claims.csv", cases.write_csv())
    empty.edit({"actual": "outcome", "positive": "fraud"})
    empty.edit({score_box(empty.session.form, "new_model"): "score"})
    empty.state("fraud", "valid", 0, 85, 500, 0)
    return empty


@pytest.fixture
def user(browser, app, shell):  # noqa: F811
    """Fails the test on an error in the script, a breach of its policy, a request to another host or a stray mark."""
    from app.using import User

    complaints, own = [], f"http://127.0.0.1:{app.port}/"
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda said: said.text.startswith("Failed to load resource") or complaints.append(said.text))
    page.on("request", lambda x: x.url.startswith((own, "data:", f"blob:{own}")) or complaints.append(x.url))
    page.add_init_script(WATCH_THE_PAGE)
    page.goto(app.address)
    yield User(page, shell)
    page.close()
    assert complaints == []
