import logging
import os
import threading
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import pytest
import uvicorn
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from hmr import MemoryStore, Settings
from service.web.app import make_app
from tests.support.api import Api, until
from tests.support.daemon import Daemon, free_port
from tests.support.embedders import FakeEmbedder
from tests.support.model_server import ModelServer

# Models are fetched and compiled once per checkout, never into the real home folder.
CACHE = Path(__file__).parent.parent / ".cache"

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the fault tests at full length")
    parser.addoption("--hosts", metavar="FOLDER", help="run tests/hosts, with the agent programs in this folder")
    parser.addoption(
        "--set-up-by", metavar="FOLDER", default=CACHE.parent, help="for those, use this checkout's set-up"
    )


def pytest_configure(config):
    if config.getoption("long"):
        hypothesis_settings.register_profile("long", hypothesis_settings.get_profile("seeded"), max_examples=2_000)
        hypothesis_settings.load_profile("long")


def pytest_ignore_collect(collection_path, config):
    return (collection_path == Path(__file__).with_name("hosts") and not config.getoption("hosts")) or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"real_api", "launch", "browser"} & set(item.fixturenames):
            item.add_marker(pytest.mark.real)
        if item.path.parent.name == "faults":
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def length(request):
    """Chooses between a short run's value and a long one's."""
    return lambda short, long: long if request.config.getoption("long") else short


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("HMR_", "XDG_", "CLAUDE_", "CODEX_", "GEMINI_", "OPENCLAW_")):
            monkeypatch.delenv(name)
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("HMR_PORT", str(free_port()))
    monkeypatch.setenv("HMR_STORAGE_PATH", str(tmp_path / "store"))
    monkeypatch.setenv("HMR_KEY_FILE", str(home / "keys" / "key"))
    monkeypatch.setenv("HMR_CACHE_PATH", str(CACHE / "hmr"))
    for model in ("JUDGE", "READER"):
        monkeypatch.setenv(f"HMR_{model}", "off")  # Their tests turn them on.
    monkeypatch.setenv("HF_HOME", str(CACHE / "huggingface"))
    # Commands load saved settings into the environment.
    with mock.patch.dict(os.environ):
        yield home


@pytest.fixture(autouse=True)
def no_background_failure(caplog):
    yield
    assert [record.getMessage() for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(cleanup):
    """Opens the test's store behind the real app. Call it again, after `close`, for a restart."""

    def start(embedder=None, *, wait=True, real=False, **settings):
        store = MemoryStore(Settings(**settings), embedder=None if real else embedder or FakeEmbedder())
        api = Api(store)
        cleanup.callback(api.close)
        if wait:
            store.wait_for_embedder()
        return api

    return start


@pytest.fixture
def api(start):
    return start()


@pytest.fixture
def real_api(start):
    return start(real=True)


@pytest.fixture
def launch(cleanup, tmp_path):
    """Starts a daemon in a process of its own."""

    def launch(**options):
        daemon = Daemon(tmp_path, **options)
        cleanup.callback(daemon.close)
        return daemon

    return launch


@pytest.fixture
def daemon(cleanup, monkeypatch, start):
    """The real app on a real port, in this process, where `HMR_PORT` points."""

    def daemon(**options):
        api = start(**options)
        server = uvicorn.Server(uvicorn.Config(make_app(api.store), port=free_port(), log_config=None, ws="none"))
        thread = threading.Thread(target=server.run)
        thread.start()
        cleanup.callback(thread.join)
        cleanup.callback(setattr, server, "should_exit", True)
        until(lambda: server.started)
        monkeypatch.setenv("HMR_PORT", str(server.config.port))
        return api

    return daemon


@pytest.fixture
def model_server(cleanup):
    server = ModelServer()
    cleanup.callback(server.close)
    return server
