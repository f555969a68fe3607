"""This module starts and stops the server, with its socket, its temporary folder and its thread."""

import os
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import chdir, closing, contextmanager
from pathlib import Path
from secrets import token_urlsafe

import uvicorn

from stakes.app.inputs.study_file import is_policy, is_study
from stakes.app.serving.guards import Guard
from stakes.app.serving.routes import application
from stakes.app.session import Command, Session
from stakes.app.worker import Worker
from stakes.core.errors import StakesError
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.source.origin import Origin

HOST = "127.0.0.1"
_SECONDS_TO_FINISH = 3


@contextmanager
def serving(command: Command, file: str | None, port: int) -> Iterator[str]:
    """Serve the web app for the length of the block, and yield its URL, with the access token.

    `file` is a file of cases or counts, a study or a policy to start with, and port 0 picks a free one. Meanwhile the
    working directory is a temporary folder for uploads.
    """
    path = None if file is None else _readable(file)
    with _listening(port) as listener, _working_folder(), closing(Worker(Session(command))) as worker:
        if path:
            worker.session.start_with(path)
            worker.session.refresh()
        port, token = listener.getsockname()[1], token_urlsafe(24)
        config = uvicorn.Config(
            Guard(application(worker), token),
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            log_level="error",  # A log of requests would show the token.
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        server = uvicorn.Server(config)
        # On another thread uvicorn leaves the signals to the command, which unwinds to here.
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield f"http://{HOST}:{port}/?token={token}"
        finally:
            worker.stop()
            server.should_exit = True
            thread.join()


def _readable(file: str) -> str:
    """Return a file's absolute path, which holds in another working directory.

    Raise if it is a pipe or cannot be read.
    """
    path = os.path.abspath(os.path.expanduser(file))
    if file == "-" or (os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))):
        raise StakesError("stakes app reads its cases more than once, so they cannot come from a pipe. Name a file.")
    if not (is_study(path) or is_policy(Path(path))):
        Origin(file, ReadOptions())
    return path


def _listening(port: int) -> socket.socket:
    """Return a socket that listens on this port of 127.0.0.1, or raise a `StakesError` if it cannot."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise StakesError(
            f"Cannot listen on port {port}: {reason}. Leave out --port, and a free one is used."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _working_folder() -> Iterator[None]:
    """Make a new temporary folder the working directory for the length of the block, and then delete it."""
    # Under `python -c` the working directory is searched for modules, and an upload must never be one.
    sys.path[:] = map(os.path.abspath, sys.path)
    with tempfile.TemporaryDirectory(prefix="stakes-app-") as folder, chdir(folder):
        yield
