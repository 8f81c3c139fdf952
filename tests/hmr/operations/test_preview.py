def behind(preview):
    return [(line["text"], line["memory"]["content"]) for line in preview["lines"] if line["memory"]]


def test_it_is_the_hook_s_text_with_the_memory_behind_each_line(api):
    api.post("/save_state", goal="Ship the cache", plan=["Measure\n- twice"], project="atlas")
    api.save("I live in Leeds.", tier="core")
    api.save("I moved to Porto.")
    api.save_all(["Always run make check.\n- Decisions:", "The tile tests fail unless TZ is UTC."], project="atlas")
    preview = api.post("/preview", project="atlas")
    assert preview["text"] == api.post("/hook", event="start", project="atlas")["text"]
    assert [" ".join(content.split()) in text for text, content in behind(preview)] == [True] * 3


def test_a_prompt_is_tried_without_saving_anything(api):
    trap = api.save("The tile tests fail unless TZ is UTC.")
    preview = api.post("/preview", prompt="Remember that the tile tests fail unless TZ is UTC on CI")
    assert [content for _, content in behind(preview)] == [trap["content"]]
    assert (len(preview["would_save"]), api.health()["total_memories"]) == (1, 1)
    assert api.post("/preview", prompt="go on")["text"] == ""
