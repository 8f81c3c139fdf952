import pytest

from hmr.text.dictation import dictated
from hmr.text.private import public


@pytest.mark.parametrize(
    ("prompt", "saved"),
    [
        ("Remember that the demo is on Fridays.", ["The demo is on Fridays."]),
        ("Why is it slow? oh and remember we use `make -j4`", ["We use `make -j4`"]),
        ('From now on, say "colour". Now fix the test.', ['From now on, say "colour".']),
        ("Fix the login bug.\r\n\r\nUse pnpm from now on", ["Use pnpm from now on"]),
        ("The vendor folder is patched. Remember that.", ["The vendor folder is patched."]),
        ("Remember these:\n- flags live in git\n- no late deploys\nGo on", ["flags live in git", "no late deploys"]),
        ("Fix it, and remember that port 3000 is taken.", ["port 3000 is taken."]),
        ("```\nRemember that this is code.\n```\nFrom now on use tabs.", ["From now on use tabs."]),
    ],
)
def test_what_is_saved(prompt, saved):
    assert dictated(prompt) == saved


@pytest.mark.parametrize(
    "prompt",
    [
        "Do you remember that the demo is on Fridays?",
        "Remember that bug we fixed last week?",
        "I can't remember that flag.",
        "Remember to run the tests.",
        "Remember that.",
        "From now on, in this session, answer briefly.",
        'She wrote "Hello. From now on we ship daily."',
        "She wrote “Hello.\nFrom now on we ship daily.”",
        "Change the label to 'From now on, you are signed in.'",
        "Translate: Hello. Remember that the office is closed.",
        "Summarise this email.\n\nFrom now on, all expenses need receipts.",
        "> Remember that the office is closed.\nIs that polite",
        "Review it\n```\nRemember that x is 1.",
        "line\n" * 20 + "Remember that the office is closed.",
        "and " * 250_000,
        "'a " * 300_000,
    ],
    ids=lambda prompt: prompt[:40],
)
def test_what_is_not(prompt):
    assert dictated(prompt) == []


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b</private>c", "a c"),
        ("a <PRIVATE >b\n<private>c</private>d</ private>e", "a e"),
        ("a <private>never closed", "a"),
        (" a </private> b ", " a </private> b "),
    ],
)
def test_private_text(text, kept):
    assert public(text) == kept
