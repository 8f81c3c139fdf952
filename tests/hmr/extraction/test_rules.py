import re
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmr.extraction.protocols import Note
from hmr.extraction.rule_extractor import RuleExtractor
from hmr.extraction.rule_judge import RuleJudge

DOC = (Path(__file__).parents[3] / "docs/understanding.md").read_text("utf-8")
DOCUMENTED = re.findall(r"^\| (.+) \| (.+) \| (\w+) \| (.+) \|$", DOC, re.MULTILINE)[1:]


def read(text, speaker, day):
    return RuleExtractor().extract(Note(text, speaker, day))


def judge(old, new):
    return RuleJudge().judge([(old, new)])[0]


def facts(text, speaker=None):
    return [(each.subject, each.key, each.value) for each in read(text, speaker, date(2026, 3, 20)).statements]


@pytest.mark.parametrize(
    ("text", "subject", "key", "value"),
    [
        *DOCUMENTED,
        ("The user's preferred shell is fish.", "user", "shell", "fish"),
        ("lives in tallinn", "user", "current_city", "tallinn"),
        ("Priit is my manager.", "user", "manager", "Priit"),
        ("Call me Sam", "user", "name", "Sam"),
        ("The user said they moved to Oslo.", "user", "current_city", "Oslo"),
        ("My sister lives in Paris.", "user's sister", "current_city", "Paris"),
        ("I'm allergic to peanuts", "user", "allergic_to", "peanuts"),
        ("Hi! I work at Fernway as a data engineer.", "user", "employer", "Fernway"),
        ("I used to live in Leeds, but now I live in Porto.", "user", "current_city", "Porto"),
    ],
)
def test_what_is_drawn(text, subject, key, value):
    assert facts(text) == [(subject, key, value)]


@pytest.mark.parametrize(
    "text",
    [
        "Is my editor Emacs?",
        "Explain Docker containers in simple terms.",
        "Please describe how the cache works in Redis.",
        "do i live in denver",
        "If I get the job, I live in Denver.",
        "I wish I lived in Denver.",
        "I'm moving to Denver next month.",
        "I might quit and move to Denver.",
        "Bo says I live in Denver.",
        'The sign read "Welcome. My name is Bob."',
        "I lived in Denver.",
        "I flew to Denver on Monday.",
        "Just for today, standup is at 11.",
        "Thanks, that is great! I am so tired.",
        "My manager is lovely.",
        "Run the tests",
        "Gotcha: the build is slow on Mondays.",
        "Release builds crash on the map screen because the shrinker strips two classes.",
        "Dropped the splash animation.",
        "Ich wohne in Berlin und die Miete ist hoch.",
        "Mi nombre es Ana y vivo en Madrid.",
        "我住在杭州",
    ],
)
def test_what_is_not(text):
    assert facts(text) == []


def test_the_speaker_is_the_subject_unless_it_is_the_assistant():
    assert facts("I live in Leeds.", "Ada") == [("Ada", "current_city", "Leeds")]
    assert facts("I live in the cloud. Your name is Bob.", "assistant") == []


WORDS = """I my the user Dana 's is was not no longer now moved to from and but , : ( ) " . it lives in Denver at 9:30
    left started using replaced with rather than over editor vim since last month also got married
    took over as new of"""
TEXTS = st.lists(st.sampled_from(WORDS.split()), max_size=10).map(" ".join) | st.text(max_size=20)


@settings(max_examples=1500)
@given(TEXTS, TEXTS)
@pytest.mark.slow
def test_any_text_can_be_read_and_compared(first, second):
    old, new = (read(text, None, date(2026, 3, 20)).statements for text in (first, second))
    for statement in old:
        assert all([statement.subject, statement.key, statement.value, first[slice(*statement.span)]])
        assert judge(statement, statement) is None
        assert all(verdict.reason for other in new if (verdict := judge(statement, other)))
