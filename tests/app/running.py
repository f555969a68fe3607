"""`stakes app` as a process of its own, and plain requests to it."""

import http.client
import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

from app.marks import without_marks


@dataclass
class App:
    process: subprocess.Popen
    address: str
    temporary: Path

    @property
    def port(self):
        return urlsplit(self.address).port

    @property
    def token(self):
        return parse_qs(urlsplit(self.address).query)["token"][0]

    def request(self, route, body=None, headers=None, **query):
        """The status, the text and the headers. A body makes it a POST."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            path = f"/{route}?{urlencode({'token': self.token, **query})}"
            connection.request("GET" if body is None else "POST", path, body, headers or {})
            response = connection.getresponse()
            return response.status, without_marks(response.read()).decode(errors="replace"), response.headers

    def post(self, route, body=b"", **query):
        status, text, _ = self.request(route, body, **query)
        assert status == 200, text
        return json.loads(text)

    def edit(self, values=None, **press):
        return self.post("edit", json.dumps({"values": values or {}, **press}).encode())

    def kept_files(self):
        [folder] = self.temporary.glob("stakes-app-*")
        return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@contextmanager
def running(folder, *arguments):
    """Fails if the server has printed an error of its own."""
    (temporary := folder / "temporary").mkdir(exist_ok=True)
    with (folder / "errors.txt").open("w+") as errors:
        process = subprocess.Popen(
            [sys.executable, "-m", "stakes", "app", "--no-browser", *arguments],
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            cwd=folder,
            env={**os.environ, "TMPDIR": str(temporary)},
        )
        with process:
            try:
                yield App(process, process.stdout.readline().split()[-1], temporary)
            finally:
                process.terminate()
        errors.seek(0)
        assert "Traceback" not in (printed := errors.read()), printed
