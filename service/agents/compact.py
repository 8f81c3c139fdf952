"""Cuts replies down to what a model needs, since every character costs it context."""

from hmr.connection import Json

MOST_FACTS = 100
LISTED_CHARS = 500
_NOTICES = ("questions_to_consider", "warnings")


def only(record: Json, *names: str) -> Json:
    """These fields, without the empty ones."""
    return {name: record[name] for name in names if record.get(name)}


def memory(record: Json) -> Json:
    kept = only(record, "id", "context", "content", "score", "truncated", "pinned", "speaker", "project", "source")
    kept |= only(record, "outdated_by")
    kept["date"] = record["occurred_at"][:10]
    if record.get("times_said", 1) > 1:
        kept["times_said"] = record["times_said"]
    if record["status"] != "current":
        kept |= only(record, "status", "valid_to", "superseded_by")
    elif stale := [f"{each['key']} = {each['value']}" for each in record["facts"] if each["status"] != "current"]:
        kept["no_longer_true"] = stale
    return kept


def saved(reply: Json) -> Json:
    stated = {"facts": [only(each, "subject", "key", "value") for each in reply["facts"]]}
    stated["related"] = [only(each, "id", "content") for each in reply.get("related", [])]
    kept = {name: reply[name] for name in ("id", "created", "status")}
    kept["scope"] = f"only the project {reply['project']}" if reply["project"] else "all projects"
    return kept | only(reply | stated, "project", "facts", "superseded", "related", *_NOTICES)


def updated(reply: Json) -> Json:
    return memory(reply) | only(reply, "status", *_NOTICES)


def recalled(reply: Json) -> Json:
    faded = {"faded_memories": [memory(each) for each in reply["faded_memories"]]}
    return {"memories": [memory(each) for each in reply["memories"]]} | only(reply | faded, "faded_memories", *_NOTICES)


def listed(reply: Json) -> Json:
    """A recall gives the rest of a long one."""
    cut = (
        each | {"content": each["content"][:LISTED_CHARS], "truncated": len(each["content"]) > LISTED_CHARS}
        for each in reply["memories"]
    )
    return {"memories": list(map(memory, cut))} | only(reply, "next_cursor", "warnings")


def tasks(reply: Json) -> Json:
    found = [only(each, "runtime_id", "goal", "project", "saved_at", "finished_at") for each in reply["states"]]
    return {"states": found} | only(reply, "next_cursor", "warnings")


def answered(reply: Json) -> Json:
    cited = {"citations": [only(each, "memory_id", "context", "quote", "source") for each in reply["citations"]]}
    return {"answer": reply["answer"]} | only(
        reply | cited, "short_answer", "citations", "confidence", "as_of", *_NOTICES
    )


def facts(reply: Json) -> Json:
    return _facts(reply["facts"], slice(MOST_FACTS), "first", "Name a subject or a key.")


def history(reply: Json) -> Json:
    return _facts(reply["facts"], slice(-MOST_FACTS, None), "latest", "For an earlier one, give as_of without history.")


def _facts(found: list[Json], shown: slice, which: str, advice: str) -> Json:
    names = "subject", "namespace", "key", "value", "valid_from", "valid_to"
    kept: Json = {"facts": [only(each, *names) | only(each["citation"], "memory_id") for each in found[shown]]}
    if len(found) > MOST_FACTS:
        kept["warnings"] = [f"These are only the {which} {MOST_FACTS}. {advice}"]
    return kept
