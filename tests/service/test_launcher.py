import os
import platform
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.daemon import HMR

ROOT = Path(__file__).parents[2]


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    """The launcher of a copied checkout, with its commands recorded instead of run."""
    (tmp_path / "service").mkdir()
    for name in ("service/launcher.py", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path / name)
    names = runpy.run_path(str(tmp_path / "service/launcher.py"))["prepare"].__globals__
    names["commands"], names["failing"] = [], ()

    def run(*command):
        names["commands"].append(" ".join(command))
        names["PYTHON"].parent.mkdir(exist_ok=True)
        names["PYTHON"].touch()
        return not any(word in command for word in names["failing"])

    names["run"] = run
    return names


def test_set_up_happens_once_and_again_when_the_recipe_changes(launcher, tmp_path):
    launcher["prepare"]()
    assert "-m venv" in launcher["commands"][0]
    launcher["commands"].clear()
    launcher["prepare"]()
    assert launcher["commands"] == []
    with (tmp_path / "pyproject.toml").open("a") as recipe:
        recipe.write("\n")
    launcher["prepare"]()
    assert any("--editable" in command for command in launcher["commands"])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a CUDA build by default")
def test_the_cpu_build_of_torch_is_sought_first(launcher, capsys):
    launcher["failing"] = ["torch==2.13.0+cpu"]
    launcher["prepare"]()
    configured, official, project = (command for command in launcher["commands"] if "torch==" in command)
    assert configured.endswith("+cpu")
    assert "/whl/cpu" in official
    assert "+cpu" not in project
    assert "several GB" in capsys.readouterr().err


def test_an_unfinished_set_up_starts_over(launcher):
    launcher["failing"] = ["--editable"]
    with pytest.raises(SystemExit, match="run this again"):
        launcher["prepare"]()
    (half_written := launcher["VENV"] / "lib").mkdir()
    launcher["failing"] = ()
    launcher["prepare"]()
    assert not half_written.exists()
    assert launcher["is_ready"](False)


def test_a_missing_compiler_is_named_before_any_download(launcher, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(SystemExit, match=r"C\+\+ compiler.*Try: "):
        launcher["prepare"]()
    assert launcher["commands"] == []


@pytest.mark.parametrize(("machine", "macos"), [("x86_64", "15.1"), ("arm64", "13.6")])
def test_a_system_without_pytorch_is_named_before_any_download(launcher, monkeypatch, machine, macos):
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "mac_ver", lambda: (macos,))
    with pytest.raises(SystemExit, match="Nothing was installed"):
        launcher["prepare"]()
    assert launcher["commands"] == []


def test_an_old_python_is_named(monkeypatch):
    monkeypatch.setattr(sys, "version_info", (3, 9, 0))
    with pytest.raises(SystemExit, match=r"3\.11 or newer, and this is 3\.9"):
        runpy.run_path(str(ROOT / "server.py"))


@pytest.mark.real
@pytest.mark.parametrize("place", [".", "service"])
def test_server_py_serves_from_either_folder(launch, model_server, place):
    daemon = launch(command=[sys.executable, "server.py"], cwd=ROOT / place, **model_server.environment)
    assert daemon.ready().save("a note")["created"]
    assert "Setting up" not in daemon.log
    daemon.stop()


@pytest.mark.real
def test_the_wheel_holds_a_whole_daemon(launch, model_server, tmp_path, home):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
        assert {"hmr/models/judge.safetensors", "hmr/models/judge.toml"} <= set(wheel.namelist())
    daemon = launch(
        PYTHONPATH=str(tmp_path / "installed"), PYTHONDONTWRITEBYTECODE="", **model_server.environment
    ).ready()
    daemon.save("The ferry leaves at nine")
    assert daemon.found("ferry") == ["The ferry leaves at nine"]
    (home / ".claude").mkdir()
    subprocess.run([*HMR, "setup", "-y"], env=os.environ | {"PYTHONPATH": str(tmp_path / "installed")}, check=True)
    assert (home / ".claude/skills/hmr-pin/SKILL.md").exists()
    assert list((tmp_path / "installed").glob("hmr/__pycache__/core*"))
