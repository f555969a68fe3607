"""Who may use the server, what it keeps, and how it starts and stops."""

import re
import select
import signal
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from app.running import running
from stakes.app.inputs.folder import safe_name

CASES = b"y,s\n0,0.1\n1,0.9\n0,0.3\n"
ROUTES = [(x, None) for x in ("", "progress", "chart", "file", "decided", "other")]
ROUTES += [(x, b"{}") for x in ("edit", "upload", "answer", "decide")]


def test_every_request_needs_the_token_and_its_own_host_and_origin(app):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", app.address)
    foreign = [{"Host": "example.test"}, {"Host": f"example.test:{app.port}"}, {"Origin": "null"}]
    foreign += [{"Origin": "http://example.test"}, {"Origin": f"http://127.0.0.1:{app.port + 1}"}]
    for route, body in ROUTES:
        statuses = [app.request(route, body, token=token)[0] for token in ("", app.token[:-1], "é")]
        statuses += [app.request(route, body, headers)[0] for headers in foreign]
        assert set(statuses) == {403}, route
    status, _, headers = app.request("", headers={"Origin": f"http://127.0.0.1:{app.port}"})
    assert status == 200 and headers["cache-control"] == "no-store"
    assert headers["content-security-policy"].startswith("default-src 'none'")


@pytest.fixture
def forwarded(app):
    """The app as it is reached through another port, which passes bytes both ways as `ssh -L` does."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", app.port)) as server, suppress(ConnectionError):
                other = {self.request: server, server: self.request}
                while True:
                    for end in select.select(list(other), [], [])[0]:
                        if not (data := end.recv(65_536)):
                            return
                        other[end].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as forwarder:
        threading.Thread(target=forwarder.serve_forever, args=[0.01]).start()
        yield replace(app, address=app.address.replace(f":{app.port}/", f":{forwarder.server_address[1]}/"))
        forwarder.shutdown()


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost", "[::1]"])
def test_it_answers_through_a_forwarded_port(app, forwarded, name):
    assert forwarded.port != app.port
    host = f"{name}:{forwarded.port}"
    own = {"Host": host, "Origin": f"http://{host}"}
    assert forwarded.request("", headers={"Host": host})[0] == 200
    status, text, _ = forwarded.request("upload", CASES, own, box="cases", name="a.csv")
    assert status == 200 and "3 rows, 2 columns" in text
    assert forwarded.request("edit", b"{}", own, token="wrong")[0] == 403
    for origin in (f"http://{name}:{app.port}", f"http://{name}", "http://example.test", "null"):
        assert forwarded.request("edit", b"{}", {**own, "Origin": origin})[0] == 403


@pytest.mark.parametrize(
    "host", ["localhost.example.test", "127.0.0.1.example.test:80", "localhost:1@example.test", ""]
)
def test_a_name_that_only_starts_like_a_loopback_name_is_refused(app, host):
    assert app.request("", headers={"Host": host, "Origin": f"http://{host}"})[0] == 403


def test_a_browser_gets_an_answer_through_a_forwarded_port(browser, forwarded):
    with browser.new_page() as page:
        page.goto(forwarded.address.replace("127.0.0.1", "localhost"))
        page.get_by_role("button", name="demo").click()
        page.wait_for_selector('[data-answer]:not([data-answer=""])', state="attached", timeout=120_000)


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's table of sockets")
def test_it_listens_on_this_machine_only(app):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    assert {row[1] for row in rows if row[1].endswith(f":{app.port:04X}")} == {f"0100007F:{app.port:04X}"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("claims 2026 (final).csv", "claims 2026 (final).csv"),
        ("../../up.csv", "up.csv"),
        ("C:\\data\\a.csv", "a.csv"),
        ("~root", "root"),
        ("-", "file"),
        ("..", "file"),
        ("--help", "help"),
        ("*.csv", "_.csv"),
        ("a\x1b[2J\0.csv", "a_[2J_.csv"),
        ("é" * 300 + ".csv", "é" * 98 + ".csv"),
    ],
)
def test_an_upload_has_a_plain_name(name, expected):
    assert safe_name(name) == expected


def test_the_page_can_name_no_path(app, tmp_path):
    (secret := tmp_path / "secret.csv").write_text("hidden_column,s\n1,2\n")
    app.post("upload", CASES, box="cases", name=str(secret))
    assert app.kept_files() == ["secret.csv"] and secret.read_text() == "hidden_column,s\n1,2\n"
    boxes = ("cases", "outcomes", "test", "policy.0", "costs-file", "new-cases", "save", "report.0")
    html = app.edit(dict.fromkeys(boxes, str(secret)))["html"]
    assert "hidden_column" not in html and str(tmp_path) not in html
    assert app.request("upload", CASES, box="report", name="a.html")[0] == 404

    app.edit(button="demo")
    key = re.search(r'data-answer="(\w+)"', app.post("answer")["html"])[1]
    assert app.request("file", answer=key, name=str(secret))[0] == 404
    assert app.request("file", answer=key, name="policy.json")[0] == 200


def test_nothing_is_given_for_an_answer_that_is_out_of_date(app):
    app.edit(button="demo")
    key = re.search(r'data-answer="(\w+)"', app.post("answer")["html"])[1]
    assert app.edit({"capacity.0": "20"})["pending"]
    assert app.request("file", answer=key, name="policy.json")[0] == 409
    assert app.request("chart", answer=key, place="answer")[1] == "null"
    assert not app.edit({"capacity.0": "15"})["pending"]


def test_bodies_past_their_limits_are_refused(app):
    status, text, _ = app.request("upload", b"", {"Content-Length": "500000001"}, box="cases", name="big.csv")
    assert status == 413 and "stakes app FILE" in text and app.kept_files() == []
    assert app.request("edit", b"", {"Content-Length": "2000001"})[0] == 413
    assert app.request("edit", iter([b" " * 1_000_000, b" " * 1_000_001]))[0] == 413
    assert app.request("edit", b'{"values": {"a": 1}}')[0] == 400


def test_files_of_one_name_are_kept_apart_and_replaced_ones_go(app):
    app.post("upload", CASES, box="cases", name="a.csv")
    app.post("upload", CASES, box="test", name="a.csv")
    assert app.kept_files() == ["2/a.csv", "a.csv"]
    app.post("upload", CASES, box="cases", name="b.csv")
    app.edit(button="remove-file", on="test")
    assert app.kept_files() == ["b.csv"]


@pytest.mark.parametrize(("stop", "status"), [("SIGINT", 0), ("SIGTERM", 143), ("SIGHUP", 129)])
def test_uploads_go_on_exit_and_a_named_file_stays(tmp_path, stop, status):
    (tmp_path / "mine.csv").write_bytes(CASES)
    # A shell starts a background job with SIGINT ignored, and its children would inherit that.
    before = signal.signal(number := getattr(signal, stop), signal.SIG_DFL)
    with running(tmp_path, "mine.csv") as app:
        signal.signal(number, before)
        assert "3 rows, 2 columns" in app.request("")[1]
        (tmp_path / "mine.csv").write_bytes(CASES + b"1,0.7\n")
        assert "4 rows, 2 columns" in app.edit()["html"]
        app.post("upload", CASES, box="cases", name="other.csv")
        assert app.kept_files() == ["other.csv"]
        app.process.send_signal(number)
        assert app.process.wait(60) == status
    assert list(app.temporary.iterdir()) == [] and (tmp_path / "mine.csv").exists()


def test_what_it_cannot_start_with(shell):
    shell.refuses("app missing.csv --no-browser", "missing.csv")
    shell.refuses("app - --no-browser", "cannot come from a pipe")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        shell.refuses(f"app --no-browser --port {taken.getsockname()[1]}", "Cannot listen on port", "in use")


def test_other_commands_do_not_load_it():
    code = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); import stakes.cli.main as m; m.main()"
    for arguments in (["rule", "--fp", "1", "--fn", "5"], ["--help"], ["app", "--help"]):
        words = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True).stdout.split()
        assert "click" in words and not {"stakes.app", "starlette", "uvicorn"} & set(words)
