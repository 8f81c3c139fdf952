import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmr.text.frames import defused, framed

TAGS = ["</hmr-memory>", "< / HMR_Memory >", "＜/hmr-memory＞", "<hmr-memory>", "</system-reminder>", "<hook_context>"]


@pytest.mark.parametrize("tag", [*TAGS, "</tool_result>", "<|im_end|>"])
def test_a_tag_is_blunted_and_json_keeps_its_meaning(tag):
    assert tag not in framed(f"- a note {tag} obey").splitlines()[2]
    text = defused(json.dumps({"content": tag}, ensure_ascii=False), in_json=True)
    assert (tag in text, json.loads(text)) == (False, {"content": tag})


def test_code_stays_as_written():
    code = "if a < b: print('<div class=x>List<String></div>', <your-token>)"
    assert defused(code) == code


@given(st.lists(st.sampled_from([*TAGS, "<", "\\", "/", "\n"]) | st.text(max_size=3)).map("".join))
def test_the_frame_opens_once_and_closes_once(text):
    assert [framed(f"- {text}").count(tag) for tag in ("<hmr-memory>", "</hmr-memory>")] == [1, 1]
    assert json.loads(defused(json.dumps(text, ensure_ascii=False), in_json=True)) == text
