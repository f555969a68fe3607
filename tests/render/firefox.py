"""Firefox through Marionette, its built-in WebDriver: JSON over a local socket, so it needs no driver or library."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from render import fonts

_SECONDS = 90
_PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "browser.startup.page": 0}


class Firefox:
    def __init__(self, stream):
        self._stream, self._sent = stream, 0
        self._receive()  # the greeting
        self._ask("NewSession")

    def goto(self, address):
        self._ask("Navigate", url=address)

    def back(self):
        self._ask("Back")

    def evaluate(self, function):
        return self._ask("ExecuteScript", script=f"return ({function})()", args=[])["value"]

    def type(self, selector, text):
        """Type the text key by key, in place of what the element holds."""
        element = self._find(selector)
        self._ask("ElementClear", id=element)
        self._ask("ElementSendKeys", id=element, text=text)

    def click(self, selector):
        self._ask("ElementClick", id=self._find(selector))

    def send(self, selector, keys):
        """Send keys to the element, or the path of a file to a file picker."""
        self._ask("ElementSendKeys", id=self._find(selector), text=keys)

    def shortcut(self, letter):
        """Press the letter with Ctrl, or with Command on a Mac, wherever the focus is."""
        held = "\ue03d" if sys.platform == "darwin" else "\ue009"
        steps = [("keyDown", held), ("keyDown", letter), ("keyUp", letter), ("keyUp", held)]
        actions = [{"type": step, "value": key} for step, key in steps]
        self._ask("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": actions}])

    def wait_until(self, function):
        deadline = time.monotonic() + _SECONDS
        while not self.evaluate(function):
            assert time.monotonic() < deadline, f"This never came true: {function}"
            time.sleep(0.05)

    def choose(self, option):
        self._ask("ElementClick", id=self._find(f"//option[.='{option}']", using="xpath"))

    def _find(self, selector, using="css selector"):
        [element] = self._ask("FindElement", using=using, value=selector)["value"].values()
        return element

    def _ask(self, command, **parameters):
        self._sent += 1
        message = json.dumps([0, self._sent, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        if error:
            raise RuntimeError(f"{command}: {error['message']}")
        return result

    def _receive(self):
        length = b""
        while (byte := self._stream.read(1)) != b":":
            if not byte:
                raise ConnectionError("Firefox closed the connection.")
            length += byte
        return json.loads(self._stream.read(int(length)))


@contextmanager
def running(program, profile, preferences=None):
    """Start a headless Firefox with this profile folder and any further preferences, and yield its driver."""
    chosen = _PREFERENCES | (preferences or {})
    settings = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in chosen.items())
    (profile / "user.js").write_text("".join(settings), encoding="utf-8")
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=fonts.environment(profile)) as process:
        try:
            address = ("127.0.0.1", _port(process, profile))
            with socket.create_connection(address, _SECONDS) as connection, connection.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.kill()


def _port(process, profile):
    """Firefox picks a free port, and writes it into the profile."""
    announced, deadline = profile / "MarionetteActivePort", time.monotonic() + _SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if announced.exists() and (port := announced.read_text(encoding="utf-8").strip()):
            return int(port)
        time.sleep(0.05)
    raise RuntimeError("Firefox did not start.")
