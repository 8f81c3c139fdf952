import pytest


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """No host is on the PATH, and the service managers only note how they were called."""
    (folder := tmp_path / "bin").mkdir()
    for name in ("systemctl", "launchctl"):
        (folder / name).write_text(f'#!/bin/sh\necho "$@" >> {folder}/calls\n')
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    return folder
