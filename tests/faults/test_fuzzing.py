"""Generated input for the routes and for our own parsers. The importers' fuzz tests are beside their others."""

import json
import random
import subprocess
import sys
from contextlib import suppress
from datetime import date
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from hmr import inputs
from hmr.text.dates import find_dates
from hmr.times import read_time, to_datetime, to_moment
from tests.support.lives import live

VOCABULARY = """I my the user Noor 's not no longer now moved to from live in at is was and but , . ? : " ( - / switched
    last next ago since until before after between May march Monday yesterday week year 0 1 12 31 29 00 2024 9999 0001
    99999999999 1st 2024-02-30 12:61 T Z + pm password = 预算 ß İ \u202e 🚆 ² ٣ what changed when who"""
WORDS = VOCABULARY.split()
texts = st.one_of(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=12).flatmap(
        lambda words: st.sampled_from([" ".join(words), "".join(words), "-".join(words)])
    ),
    st.text(st.characters(codec="utf-8"), min_size=1).filter(str.strip),
)


def test_the_routes_against_their_schema(launch, model_server, length, tmp_path):
    daemon = launch(**model_server.environment).ready()
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"http://127.0.0.1:{daemon.port}/openapi.json"]
    command += ["--checks", checks, "--seed", "1", "--suppress-health-check", "all", "--generation-database", "none"]
    command += length(
        ["--phases", "fuzzing", "--max-examples", "2", "--include-path-regex", "^/(ingest|import|timelines)$"],
        ["--phases", "coverage,fuzzing", "--max-examples", "25", "--max-time", "600"],
    )
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=1800)
    print(run.stdout[-600:])
    assert run.returncode == 0, run.stdout
    assert "Traceback" not in daemon.log


def test_dates(length):
    @settings(max_examples=length(200, 20_000))
    @given(texts, st.dates(date(2, 1, 1), date(9998, 12, 31)), st.booleans())
    def check(text, today, end):
        for mention in find_dates(text, today):
            assert 0 <= mention.start < mention.end <= len(text) and mention.days.start < mention.days.end
        with suppress(ValueError):
            when = read_time(text, end=end)
            assert read_time(when.isoformat()) == to_datetime(to_moment(when)) == when

    check()


def test_sentences_and_queries(api, length):
    @settings(max_examples=length(60, 4000))
    @given(texts, st.sampled_from([None, "0001-01-02", "2024-02-29", "9999-12-30"]))
    def check(text, when):
        saved = api.store.ingest(inputs.Ingest(content=text, occurred_at=when))
        for citation in (fact.citation for fact in saved.facts):
            assert saved.content[citation.start : citation.end] == citation.quote
        request = inputs.Recall(query=text, asked_at=when)
        assert all(0 <= hit.score <= 1 for hit in api.store.recall(request).memories)
        answer = api.store.query(request)
        assert bool(answer.answer) == bool(answer.citations)

    check()


def test_exports_with_a_field_changed_or_a_line_missing(start, tmp_path, length):
    source, chance = start(), random.Random(5)
    live(source, chance, 40)
    exported = [json.loads(line) for line in source.http.get("/export").content.splitlines()][1:]
    for round in range(length(3, 150)):
        lines = [dict(line) for line in exported if chance.random() > 0.03]
        for line in chance.sample(lines, 12):
            name = chance.choice(list(line))
            others = [other[name] for other in exported if name in other]
            line[name] = chance.choice([chance.choice(others)] * 6 + [None, "", -1, 10**30, [], "0001-01-01T00:00Z"])
        target = start(storage_path=tmp_path / f"round-{round}")
        assert target.http.post("/import", content="\n".join(map(json.dumps, lines))).status_code in (200, 422)
        for memory in target.get("/memories", include_untrusted=True, limit=1000)["memories"]:
            target.get(f"/memories/{memory['id']}/history")
            target.recall("Leeds", known_at=memory["recorded_at"])
        for path in ("/facts", "/changes", "/questions", "/context", "/timelines"):
            target.get(path)
        assert target.http.get("/export", params={"format": "markdown"}).is_success
        assert target.http.post("/import/undo").status_code in (200, 404)
        target.close()
