import json

import pytest

from hmr.importers.turns import ECHOES
from hmr.importers.withheld import HOOK_TEXT, PRIVATE
from hmr.text.frames import PREFACE
from tests.hmr.importers.samples import CODEX_HEADER, FILES, as_lines, chatgpt, codex, event, read, said, write

# The first words of each sample whose text is a JSON string.
WORDS = {
    "ChatGPT export": "I keep bees.",
    "Claude export": "My kiln is new.",
    "Claude Code transcript": "Rename it.",
    "Codex transcript": "Paint the bow.",
    "Gemini CLI transcript": "Coil the rope.",
    "OpenClaw transcript": "Book the dock.",
    "engram export": "The hull is steel.",
    "mem0": "Likes figs",
    "JSON records": "Tea at four.",
}


@pytest.fixture
def told(api):
    """What the hooks really say, so that a change of their wording fails here."""
    api.save("Never deploy on Fridays", pinned=True)
    api.save("The staging database listens on port 6543.", project="ferry", memory_type="decision")
    events = [
        {"event": "start"},
        {"event": "turn_end", "tool_calls": 50},
        {"event": "prompt", "text": "Remember that the harbour crane is named Gudrun"},
    ]
    texts = [api.post("/hook", session_id="s1", project="ferry", **each)["text"] for each in events]
    assert all(texts) and "\n\n" in texts[0]
    return "\n".join(texts)


def with_text_before(words, text, sample):
    return sample.replace(words, json.dumps(f"{text}\n{words}")[1:-1])


def test_what_the_hooks_said_comes_back_through_no_format(tmp_path, told):
    for format, words in WORDS.items():
        found = read(write(tmp_path / "a.json", with_text_before(words, told, FILES[format])))
        assert (found.contents[0], found.reasons[HOOK_TEXT.reason]) == (words, 3), format


def test_nor_through_a_chat_that_was_saved_as_a_note(tmp_path, told):
    found = read(write(tmp_path / "a.md", f"Before.\n\nuser: {told}\n\nAfter."))
    assert (found.contents, found.reasons) == (["Before.", "After."], {HOOK_TEXT.reason: 3})
    found = read(write(tmp_path / "a.md", f"Before.\n\n{told[: told.index('</hmr')]}"))
    assert found.contents == ["Before."]
    assert "never closed" in found.notices[0]


def test_talk_about_the_hooks_stays(tmp_path):
    talk = ["Why does HMR wrap notes in <hmr-memory> and </hmr-memory>?", f'It says "{PREFACE}" Why?', "Who knows."]
    assert read(write(tmp_path / "a.md", "\n\n".join(talk))).contents == talk
    assert read(write(tmp_path / "a.json", [chatgpt(*(said("user", text) for text in talk))])).contents == talk


@pytest.mark.parametrize("format", WORDS)
def test_private_text_is_counted_and_left_out(tmp_path, format):
    found = read(write(tmp_path / "a.json", with_text_before(WORDS[format], "<private>Zed</private>", FILES[format])))
    assert (found.contents[0], found.reasons[PRIVATE.reason]) == (WORDS[format], 1)


def test_an_answer_or_a_title_that_repeats_a_private_word_loses_that_sentence(tmp_path):
    events = [
        event("a", None, "user", "Name the boat. <private>My code name is Zebulon.</private>"),
        event("b", "a", "assistant", "Hello, Zebulon. Call the boat Tern. <private>Zebulon is one. Or two.</private>"),
        {"type": "ai-title", "aiTitle": "A boat for Zebulon"},
    ]
    found = read(write(tmp_path / "a.jsonl", as_lines(events)))
    assert found.contents == ["Name the boat.", "Call the boat Tern."]
    assert ("Zebulon" in json.dumps(found.records), found.reasons[ECHOES.reason]) == (False, 1)


def test_a_prompt_that_is_wholly_private_is_no_record(tmp_path):
    found = read(write(tmp_path / "a.jsonl", as_lines([CODEX_HEADER, codex("user", "<private>Never closed")])))
    assert (found.records, found.problems, found.reasons[PRIVATE.reason]) == ([], [], 1)
