import re
from pathlib import Path

import pytest
import skills_ref

from hmr import Settings
from hmr.search import answers, ranking
from hmr.store import export_lines
from service.web.routes import OPERATIONS
from tests.support.examples import http_examples, shortened

ROOT = Path(__file__).parent.parent
SKILLS = sorted((ROOT / "skills").iterdir())


def page(name):
    return (ROOT / name).read_text("utf-8")


@pytest.mark.parametrize("skill", SKILLS, ids=lambda path: path.name)
def test_a_skill_is_valid_and_stays_on_loopback(skill):
    assert skills_ref.validate(skill) == []
    text = page(skill / "SKILL.md")
    assert set(re.findall(r"https?://[^\s`/]+", text)) == {"http://127.0.0.1:8077"}
    assert set(re.findall(r"```(\w+)", text)) == {"http"}


@pytest.mark.parametrize("skill", SKILLS, ids=lambda path: path.name)
def test_every_request_in_a_skill_works(api, skill):
    ids = {}
    for method, path, body, _ in http_examples(skill / "SKILL.md"):
        reply = api.call(
            method, path.format(**ids), content=body and body.replace("{memory_id}", ids.get("memory_id", ""))
        )
        assert reply.get("warnings", []) == []
        if path == "/ingest":
            ids["memory_id"] = reply["id"]
            ids["related_id"] = reply["related"] and reply["related"][0]["id"]
        ids["runtime_id"] = reply.get("runtime_id")
    assert ids


def test_the_worked_example_of_time(real_api):
    first = None
    for method, path, body, expected in http_examples(ROOT / "docs/time.md"):
        reply = real_api.call(method, path.format(**first or {}), content=body)
        assert shortened(reply, expected) == expected
        first = first or reply
    assert first


def test_every_route_setting_and_signal_is_documented():
    assert [each for each in OPERATIONS if f"`{each.method} {each.path}`" not in page("docs/api.md")] == []
    assert [name for name in Settings.model_fields if f"`HMR_{name.upper()}`" not in page("docs/settings.md")] == []
    tables = [table for name, table in (ranking.WEIGHTS | answers.WEIGHTS).items() if name != "deep"]
    signals = {name.removeprefix("past_") for table in tables for name in table}
    assert [name for name in signals if f"`{name}`" not in page("docs/ranking.md")] == []


def test_every_field_of_an_export_is_documented():
    names = {name for kind, line in export_lines._KINDS.items() for name in (kind, *line.model_fields)}
    assert [name for name in names if f"`{name}`" not in page("docs/export.md")] == []


def test_links_lead_somewhere():
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page(path)):
            assert (path.parent / target).exists(), target
            if anchor:
                headings = re.findall(r"^#+ (.*)", page(path.parent / target), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
