import subprocess
from itertools import count

import pytest

from hmr.repository import _remote_in, project_of
from service.web.mcp_route import InProcess
from tests.support.cli import hmr


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture
def make(tmp_path):
    numbers = count()  # Equal commits made in one second have one id.

    def make(path, remote=None, *, commit=True):
        (folder := tmp_path / path).mkdir(parents=True)
        git(folder, "init")
        if commit:
            git(folder, "commit", "--allow-empty", "-m", f"{path} {next(numbers)}")
        if remote:
            git(folder, "remote", "add", "origin", remote)
        return folder

    return make


@pytest.fixture
def name(api):
    return lambda folder: project_of(folder, InProcess(api.store).call).name


@pytest.mark.parametrize("remote", [None, "git@example.invalid:acme/garden.git"])
def test_one_name_for_a_repository_wherever_it_is(make, name, tmp_path, remote):
    garden = make("garden", remote)
    (garden / "src").mkdir()
    git(garden, "worktree", "add", "../frost")
    git(garden, "clone", ".", "../second")
    assert [name(tmp_path / each) for each in ("garden/src", "frost", "second", "home")] == [*["garden"] * 3, None]
    assert name(garden.rename(tmp_path / "yard")) == "garden"
    assert name(make("garden")) == f"{tmp_path.name}/garden"


def test_namesakes_stay_apart_and_the_first_keeps_the_name(api, make, name):
    api.save("Saved before any repository was seen", project="Web")
    folders = [make("a/web"), make("b/web", "https://example.invalid/acme/web"), make("c/web"), make("d/c/web")]
    folders.append(make("e/web", commit=False))
    assert list(map(name, folders)) == list(map(name, folders)) == ["web", "acme/web", "c/web", "c/web-2", "e/web"]
    assert api.get("/projects")["projects"][0]["memories"] == 1


def test_a_repository_is_followed_as_it_grows(make, name, tmp_path):
    shop = make("shop", commit=False)
    for step in (
        ["commit", "--allow-empty", "-m", "first"],
        ["commit", "--allow-empty", "--amend", "-m", "better"],
        ["remote", "add", "origin", "https://example.invalid/me/shop"],
        ["remote", "set-url", "origin", "https://example.invalid/acme/store"],
    ):
        assert name(shop) == "shop"
        git(shop, *step)
    assert name(shop) == "shop"
    git(shop, "clone", ".", "../fork")
    git(tmp_path / "fork", "remote", "set-url", "origin", "https://example.invalid/you/fork")
    assert name(tmp_path / "fork") == "fork"


@pytest.mark.parametrize(
    "url",
    [
        "git@Example.invalid:Acme/Web.git",
        "ssh://git@example.invalid:2222/acme/web.git/",
        "https://me:p@ss/word@example.invalid/acme/web?token=1",
        '"https://example.invalid/acme/web"',
    ],
)
def test_every_spelling_of_a_remote_is_one_and_has_no_password(url):
    config = f'[core]\r\n[remote "up"]\r\n\turl = git@other.invalid:x/y\r\n[remote "origin"]\r\n\turl = {url}\r\n'
    assert _remote_in(config) == "example.invalid/acme/web"


def test_renaming_keeps_everything_and_its_past(api, make, name):
    web = make("web")
    old = api.fact("deploy/host", "Kestrel", project=name(web), valid_from="2020")
    api.fact("deploy/host", "Marten", project="WEB", valid_from="2022", immutable=True)
    note = api.save("Use tabs", project="web")
    api.post("/save_state", goal="Ship", project="web")
    api.save("Other", project="taken")
    assert "merge" in api.post("/projects/rename", 422, project="web", to="Taken")["detail"]
    api.post("/projects/rename", 404, project="nothing", to="new")
    assert api.post("/projects/rename", project="web", to="shop")["memories"] == 3
    assert (name(web), api.get("/restore_state", project="shop")["goal"]) == ("shop", "Ship")
    assert [api.holding(project=each, key="host") for each in ("shop", "web")] == [["Marten"], []]
    assert api.holding(project="shop", known_at=old["recorded_at"]) == ["Kestrel"]
    assert (api.found("tabs", project="shop")[0], api.found("tabs", project="web")) == ("Use tabs", [])
    assert api.save("Use tabs", project="shop")["id"] == note["id"]


def test_merging_joins_timelines_and_survives_an_export(start, api, make, name, tmp_path):
    folders = [make("one"), make("two")]
    for folder, value, year in zip(folders, ("Kestrel", "Marten"), ("2020", "2022"), strict=True):
        api.fact("deploy/host", value, project=name(folder), valid_from=year)
    api.post("/projects/hooks", project="two", hooks=False)
    api.post("/projects/merge", 422, project="one", into="ONE")
    assert not api.post("/projects/merge", project="two", into="one")["hooks"]
    assert (list(map(name, folders)), api.holding(project="one")) == (["one", "one"], ["Marten"])
    assert len(api.get("/memories", status="superseded")["memories"]) == 1
    other = start(storage_path=tmp_path / "other")
    other.call("POST", "/import", content=api.http.get("/export").content)
    assert other.get("/projects") == api.get("/projects")


def test_the_commands(daemon, make, monkeypatch):
    api = daemon()
    monkeypatch.chdir(make("web"))
    assert "the project web" in hmr("save", "Commits must be signed.", "--here").output
    hmr("project", "rename", "web", "shop")
    api.save("Never push to main.", project="old")
    hmr("project", "merge", "old", "shop")
    assert hmr("brief").output == hmr("brief", "--project", "shop").output
    assert all(words in hmr("brief").output for words in ("signed", "Never push"))
    hmr("project", "off")
    assert hmr("project", "list").output.startswith("shop\t2\t0\there, hooks off")
    assert hmr("brief").stdout == ""
    hmr("project", "on")
    assert "signed" in hmr("brief").stdout
