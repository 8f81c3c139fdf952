"""Runs the daemon at login, through the user's own systemd or launchd."""

import os
import plistlib
import subprocess
import sys
from pathlib import Path

import platformdirs

from hmr.errors import Unavailable
from service import installation


class Systemd:
    def __init__(self) -> None:
        self.path = platformdirs.user_config_path("systemd") / "user/hmr.service"

    def definition(self) -> bytes:
        command = " ".join(map(_quoted_for_systemd, installation.with_settings("serve")))
        lines = ["[Unit]", "Description=HMR memory daemon", "", "[Service]", f"ExecStart={command}"]
        lines += ["Restart=on-failure", "RestartSec=30", "", "[Install]", "WantedBy=default.target", ""]
        return "\n".join(lines).encode()

    def enable(self, *, now: bool) -> None:
        _require("systemctl", "--user", "daemon-reload")
        _require("systemctl", "--user", "enable", *(["--now"] if now else []), self.path.name)

    def disable(self) -> None:
        _require("systemctl", "--user", "disable", "--now", self.path.name)

    def is_active(self) -> bool:
        return _failure("systemctl", "--user", "is-active", self.path.name) is None


class Launchd:
    LABEL = "local.hmr"

    def __init__(self) -> None:
        self.path = Path.home() / f"Library/LaunchAgents/{self.LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"

    def definition(self) -> bytes:
        job = {"Label": self.LABEL, "ProgramArguments": installation.with_settings("serve"), "RunAtLoad": True}
        job |= {"KeepAlive": {"SuccessfulExit": False}, "ThrottleInterval": 30}
        return plistlib.dumps(job | {"StandardErrorPath": str(Path.home() / "Library/Logs/hmr.log")})

    def enable(self, *, now: bool) -> None:
        if now:
            self.disable()
            _require("launchctl", "bootstrap", self._domain, str(self.path))

    def disable(self) -> None:
        if self.is_active():
            _require("launchctl", "bootout", f"{self._domain}/{self.LABEL}")

    def is_active(self) -> bool:
        return _failure("launchctl", "print", f"{self._domain}/{self.LABEL}") is None


def manager(platform: str = sys.platform) -> Systemd | Launchd:
    if platform not in ("linux", "darwin"):
        raise Unavailable(
            f"This needs systemd or launchd. Have your system run this at login: {installation.to_type('serve')}"
        )
    return Systemd() if platform == "linux" else Launchd()


def _quoted_for_systemd(word: str) -> str:
    for special, escaped in (("\\", "\\\\"), ('"', '\\"'), ("%", "%%"), ("$", "$$")):
        word = word.replace(special, escaped)
    return f'"{word}"'


def _failure(*command: str) -> str | None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        return getattr(error, "strerror", None) or "it timed out"
    return (done.stderr.strip() or f"exit code {done.returncode}") if done.returncode else None


def _require(*command: str) -> None:
    if failure := _failure(*command):
        raise Unavailable(f"`{' '.join(command)}` failed: {failure}. Run it yourself in a login session.")
