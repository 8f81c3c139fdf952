"""The path of the `hmr` command, and the saved settings for hosts and services, which don't see shell variables.

The hook loads this on every prompt, so what the hook doesn't need is imported where it is used.
"""

import json
import os
import sys
from pathlib import Path

from hmr import __version__
from hmr.connection import Connection
from hmr.errors import BadInput

# A passphrase is used to keep the key off the disk.
NEVER_SAVED = ("HMR_KEY",)


def command(*arguments: str) -> list[str]:
    """This installation's `hmr`, by its full path: hosts and services don't share the user's PATH."""
    import sysconfig

    script = Path(sysconfig.get_path("scripts"), "hmr.exe" if os.name == "nt" else "hmr")
    return [str(script), *arguments] if script.exists() else [sys.executable, "-P", "-m", "service", *arguments]


def to_type(*arguments: str) -> str:
    import shlex

    return shlex.join(command(*arguments))


def settings_file() -> Path:
    import platformdirs

    return platformdirs.user_config_path("hmr", False) / "settings.json"


def with_settings(*arguments: str) -> list[str]:
    """A command for a host or a service. They may pass on no variable that says where the config folder is."""
    return command(*arguments, "--settings", str(settings_file()))


def settings_to_save() -> dict[str, str]:
    found = {name: value for name, value in sorted(os.environ.items()) if name.startswith("HMR_") and value}
    # A relative path would mean another place to a program that starts in another folder.
    places = {name for name in found if name.endswith(("_PATH", "_FILE"))}
    found |= {name: str(Path(found[name]).expanduser().absolute()) for name in places}
    return {name: value for name, value in found.items() if name not in NEVER_SAVED}


def load_settings(path: Path | None) -> None:
    """Saved settings fill in the variables that aren't set. One that is set but empty switches its saved value off."""
    path = path or settings_file()
    try:
        saved = dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return
    except (OSError, ValueError, TypeError):
        raise BadInput(f"Cannot read {path} as a JSON object of HMR_* settings. Mend it, or delete it.") from None
    for name, value in saved.items():
        if name.startswith("HMR_") and name not in os.environ:
            os.environ[name] = str(value)


def is_on(name: str, *, default: bool) -> bool:
    """A switch, spelled as for `Settings`."""
    value = os.environ.get(name, "").strip().lower()
    return value in ("1", "on", "t", "true", "y", "yes") if value else default


def outdated_daemon(daemon: Connection) -> str | None:
    """What to tell the user if the daemon was started before an upgrade."""
    if (running := daemon.call("GET", "/health").get("version")) == __version__:
        return None
    return (
        f"The running HMR daemon is version {running}, and this is {__version__}. "
        f"Restart it: `{to_type('stop')}`, then `{to_type('serve')}`."
    )
