import pytest

from tests.hmr.importers.samples import (
    NOON,
    as_lines,
    chatgpt,
    claude,
    claude_message,
    event,
    read,
    said,
    write,
)


@pytest.fixture
def imported(tmp_path):
    return lambda content: read(write(tmp_path / "file", content))


def test_a_chatgpt_turn_keeps_its_words_time_speaker_and_conversation(imported):
    turns = said("user", "  I keep bees.\n", time=NOON + 60.5), said("assistant", "How many?", time=None)
    shared = {"session": "c1", "source": "chatgpt", "metadata": {"conversation": "Bees"}}
    shared["occurred_at"] = "2026-03-05T12:01:00.500000+00:00"
    assert imported([chatgpt(*turns)]).records == [
        {"content": "  I keep bees.\n", "speaker": "user", **shared},
        {"content": "How many?", "speaker": "assistant", **shared},
    ]


def test_milliseconds_that_look_like_a_compact_date_are_milliseconds(imported):
    [turn] = imported([chatgpt(said("user", "Hi", time=1_700_100_300_000))]).records
    assert turn["occurred_at"] == "2023-11-16T02:05:00+00:00"


def test_only_what_chatgpt_showed_comes_in(imported):
    conversation = chatgpt(
        said("system", "Be brief."),
        said("user", "About me", metadata={"is_visually_hidden_from_conversation": True}),
        said("user", {"content_type": "image_asset_pointer"}, "What is this?", kind="multimodal_text"),
        said("assistant", "Pondering", kind="thoughts"),
        said("assistant", "search('wasp')", recipient="web.run"),
        said("tool", "Ten results"),
        said("assistant", "Withdrawn", weight=0.0),
        said("assistant", "A wasp. \ue200cite\ue202turn0search1\ue201", recipient="all", weight=1.0),
        said("user", {"content_type": "audio_transcription", "text": "Thanks"}, kind="multimodal_text"),
    )
    found = imported([conversation])
    assert (found.contents, found.problems) == (["What is this?", "A wasp.", "Thanks"], [])


@pytest.mark.parametrize(("current", "answer"), [("n2", "First try"), ("retry", "Second try"), (None, "Second try")])
def test_chatgpt_follows_the_branch_that_was_kept(imported, current, answer):
    conversation = chatgpt(said("user", "Name a bee."), said("assistant", "First try"))
    conversation["mapping"]["retry"] = {"parent": "n1", "message": said("assistant", "Second try", time=NOON + 9)}
    assert imported([conversation | {"current_node": current}]).contents == ["Name a bee.", answer]


def test_bad_messages_and_broken_links_are_reported_with_their_place(imported):
    looped = chatgpt(said("user", "Lost"), said("user", "Round"), title="Loop")
    looped["mapping"]["n2"]["parent"] = "n2"
    found = imported([chatgpt(said("user", "Hi", time="soon"), said("user", "Still here")), {"title": "x"}, looped])
    assert found.contents == ["Still here", "Round"]
    first, second, third = found.problems
    assert first.startswith("file, conversation 'Bees', message 1: cannot read 'soon'")
    assert "record 2: is a conversation without `mapping`" in second
    assert third.startswith("file, conversation 'Loop': a link")


def test_claude_leaves_out_thinking_and_edited_prompts(imported):
    conversation = claude(
        claude_message("a", "root", "human", "My kiln is gas."),
        claude_message("b", "a", "assistant", "Gas, then.", 1),
        claude_message("c", "root", "human", "My kiln is electric.", 2),
        claude_message("d", "c", "assistant", "Electric, then.", 3),
    )
    found = imported([conversation])
    assert found.contents == ["My kiln is electric.", "Electric, then."]
    assert [(each["speaker"], each["session"]) for each in found.records] == [("user", "k1"), ("assistant", "k1")]
    assert imported([conversation | {"current_leaf_message_uuid": "b"}]).contents == ["My kiln is gas.", "Gas, then."]


def test_an_older_claude_export_has_plain_text_and_no_parents(imported):
    turns = [("a", "human", "Hello"), ("b", "robot", "Beep"), ("c", "assistant", "Hi")]
    found = imported([claude(*({"uuid": id, "sender": sender, "text": text} for id, sender, text in turns))])
    assert found.contents == ["Hello", "Hi"]
    assert found.records[0]["occurred_at"] == "2026-03-05T11:00:00+00:00"
    assert "conversation 'Kilns', message 2: has the role 'robot'" in found.problems[0]


def test_claudes_own_summaries_are_the_assistants_words(imported):
    found = imported([{"conversations_memory": "Ines fires pots.", "project_memories": {"p": " "}}])
    assert found.records == [{"content": "Ines fires pots.", "speaker": "assistant", "source": "claude memory"}]


def test_a_transcript_keeps_only_what_was_said(imported):
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "And the docs."}
    events = [
        {"type": "file-history-snapshot", "snapshot": {}},
        event("a", None, "user", "<command-name>/model</command-name>\n<command-args>big</command-args>"),
        event("b", "a", "user", "Skill text", isMeta=True),
        event(
            "c",
            "b",
            "user",
            "<system-reminder>Be good.</system-reminder>\nFix the <command-name> tag.",
            cwd="/srv/shop",
        ),
        event("d", "c", "assistant", [{"type": "thinking", "thinking": "Hm"}, {"type": "tool_use", "name": "Read"}]),
        event("e", "d", "user", [{"type": "tool_result", "content": "I live in a file."}]),
        event("x", None, "user", "Search the code.", isSidechain=True),
        {"type": "attachment", "uuid": "f", "parentUuid": "e", "attachment": queued},
        event("g", "f", "assistant", [{"type": "text", "text": "Fixed."}]),
        event("h", "g", "user", [{"type": "text", "text": "[Request interrupted by user]"}]),
        {"type": "custom-title", "customTitle": "Tags"},
    ]
    found = imported(as_lines(events))
    assert (found.contents, found.problems) == (["Fix the <command-name> tag.", "And the docs.", "Fixed."], [])
    assert found.records[0]["metadata"] == {"conversation": "Tags", "folder": "shop"}


def test_a_rewind_abandons_a_branch_but_compaction_and_parallel_tools_do_not(imported):
    call, result = [{"type": "tool_use"}], [{"type": "tool_result"}]
    events = [
        event("a", None, "user", "Start"),
        event("b", "a", "assistant", "Ready"),
        event("c", "b", "user", "Use tabs"),
        event("d", "c", "assistant", "Tabs it is"),
        event("e", "b", "user", "Use spaces"),
        event("f", "e", "assistant", call),
        event("g", "f", "assistant", "Looking"),
        event("h", "f", "user", result),
        {"type": "system", "subtype": "compact_boundary", "uuid": "i", "parentUuid": None, "logicalParentUuid": "h"},
        event("j", "i", "user", "What happened so far", isCompactSummary=True),
        event("k", "j", "user", "Go on"),
    ]
    assert imported(as_lines(events)).contents == ["Start", "Ready", "Use spaces", "Looking", "Go on"]
