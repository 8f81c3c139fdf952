"""Drives a stock Firefox over Marionette, its own protocol. Playwright needs a patched build."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import suppress

from tests.support.api import until
from tests.support.daemon import free_port

FIREFOX = next(filter(None, map(shutil.which, ["firefox-esr", "firefox"])), None)
ENTER, ESCAPE = "\ue007", "\ue00c"
_OFFLINE = {
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "dom.push.connection.enabled": False,
}


class Firefox:
    def __init__(self, profile, cleanup):
        port = free_port()
        preferences = (_OFFLINE | {"marionette.port": port}).items()
        (profile / "user.js").write_text("".join(f"user_pref({json.dumps(each)[1:-1]});\n" for each in preferences))
        command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]
        environment = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}  # Else that preference is ignored.
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        cleanup.callback(process.wait)
        cleanup.callback(process.kill)
        channel = cleanup.enter_context(until(lambda: _connected(port), 60))
        self._stream = cleanup.enter_context(channel.makefile("rwb"))
        self._receive()  # Its greeting.
        self._send("NewSession")
        self._send("SetWindowRect", width=1280, height=900)

    def visit(self, url):
        self._send("Navigate", url=url)

    def press(self, keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self._send("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": actions}])

    def click(self, label):
        """The button of the open dialog."""
        found = self._send("FindElement", using="xpath", value=f"//dialog[@open]//button[.='{label}']")
        self._send("ElementClick", id=next(iter(found["value"].values())))

    def shows(self, selector, text):
        """Waits for it, and for nothing to be loading."""
        script = """return !document.querySelector("[aria-busy]")
            && [...document.querySelectorAll(arguments[0])].some((each) => each.textContent.includes(arguments[1]))"""
        until(lambda: self._send("ExecuteScript", script=script, args=[selector, text])["value"])

    def _send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def _receive(self):
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))


def _connected(port):
    with suppress(ConnectionRefusedError):
        return socket.create_connection(("127.0.0.1", port), 60)
