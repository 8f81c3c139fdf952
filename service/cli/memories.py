"""Commands that save, find and look after memories."""

import sys

import click

from hmr.connection import Json
from hmr.text.encoding import unicode_encoding
from service.cli.base import ask_daemon, command, json_option, printed_as_json, project_here, project_option
from service.cli.output import say, table, warn

_TIERS = click.Choice(["core", "long_term", "short_term"], case_sensitive=False)
_words = click.argument("words", nargs=-1, required=True)
_as_of = click.option("--as-of", help="A date, to ask about the past.")
_namespace = click.option("--namespace", help="A category, such as preferences.")


@command('save "I moved to Porto" --namespace home')
@_words
@_namespace
@click.option("--tag", "tags", multiple=True, help="May be repeated.")
@click.option("--tier", type=_TIERS, help="The default is long_term.")
@click.option("--pin", "pinned", is_flag=True, help="Pin it.")
@click.option("--at", "occurred_at", help="When it was said, if not now.")
@click.option("--replaces", "supersedes", metavar="ID", help="The memory that this makes untrue.")
@click.option("--here", is_flag=True, help="It is true only of the current repository.")
@click.option("--project", help="It is true only of this project.")
@json_option
def save(words: tuple[str, ...], here: bool, project: str | None, as_json: bool, **fields: object) -> None:
    """Save a memory. A single - reads it from standard input."""
    if here and not (project := project or project_here()):
        raise click.UsageError("--here needs a git repository. Use --project NAME.")
    reply = ask_daemon("POST /ingest", content=_content(words), project=project, **fields)
    if not printed_as_json(reply, as_json):
        say(f"{'Saved' if reply['created'] else 'Already saved'} as {reply['id']}.")
        warn(f"It is for the project {reply['project']}." if reply["project"] else "It is for all projects.")
        for old in reply["superseded"]:
            say(f"It supersedes {old}.")
        for near in reply.get("related", []):
            warn(f"Related: {near['id']} {' '.join(near['content'].split())}")
        _mention_questions(reply)


@command('edit mem_1a2b3c "Standup is at 9:45"')
@click.argument("id")
@click.argument("words", nargs=-1)
@click.option("--replaced-by", metavar="ID", help="Retire it in favour of this memory.")
@click.option("--still-true", is_flag=True, help="Rule that it holds, though it was marked or retired.")
@json_option
def edit(id: str, words: tuple[str, ...], replaced_by: str | None, still_true: bool, as_json: bool) -> None:
    """Reword, replace or confirm a memory. A single - reads the words from standard input."""
    if bool(words) + bool(replaced_by) + still_true != 1:
        raise click.UsageError("Give just one of the new words, --replaced-by and --still-true.")
    if words:
        reply = ask_daemon("PATCH /memories/{id}", id, content=_content(words))
    elif replaced_by:
        reply = ask_daemon("POST /memories/{id}/replace", id, by=replaced_by)
    else:
        reply = ask_daemon("POST /memories/{id}/restore", id)
    if not printed_as_json(reply, as_json):
        table(["id", "said", "memory"], [_row(reply)], "")
        _mention_questions(reply)


@command("facts --subject user --as-of 2020")
@click.argument("key", required=False)
@click.option("--subject", help="Whose facts.")
@_as_of
@_namespace
@project_option
@json_option
def facts(key: str | None, namespace: str | None, as_json: bool, **fields: object) -> None:
    """List the facts that hold, or those of one key, such as home/city."""
    in_key, _, key = (key or "").rpartition("/")
    reply = ask_daemon("GET /facts", namespace=namespace or in_key, key=key, **fields)
    if not printed_as_json(reply, as_json):
        rows = [(_slot(e), e["value"], e["valid_from"][:10], e["citation"]["memory_id"]) for e in reply["facts"]]
        table(["fact", "value", "since", "from"], rows, "No facts.")


@command("recall where do I live --as-of 2020")
@_words
@click.option("--top-k", "-k", default=5, show_default=True, help="How many.")
@click.option("--deep", is_flag=True, help="Slower, and a little better.")
@_as_of
@_namespace
@project_option
@json_option
def recall(words: tuple[str, ...], deep: bool, as_json: bool, **fields: object) -> None:
    """Find the memories that bear on a question."""
    reply = ask_daemon("POST /recall", query=" ".join(words), effort="deep" if deep else "fast", **fields)
    if not printed_as_json(reply, as_json):
        found = reply["memories"] + reply["faded_memories"]
        rows = [(f"{each['score']:.2f}", *_row(each)) for each in found]
        table(["score", "id", "said", "memory"], rows, "Nothing found.")
        _mention_questions(reply)


@command("ask what is my dog called")
@_words
@_as_of
@project_option
@json_option
def ask(words: tuple[str, ...], as_json: bool, **fields: object) -> None:
    """Answer a question with exact quotes. Exits 1 if memory holds no answer."""
    reply = ask_daemon("POST /query", query=" ".join(words), **fields)
    if not printed_as_json(reply, as_json):
        say(reply["answer"] or "Memory holds no answer to that.")
        for citation in reply["citations"]:
            say(f"  from {citation['memory_id']}")
    if reply["answer"] is None:
        sys.exit(1)


@command("list --pinned", name="list")
@click.option("--pinned", is_flag=True, default=None, help="Only pins.")
@click.option("--tier", type=_TIERS, help="Only this tier.")
@click.option("--status", help="current, superseded, ended, future, pending or archived.")
@click.option("--tag", "tags", multiple=True, help="May be repeated.")
@click.option("--limit", default=30, show_default=True, help="How many.")
@click.option("--cursor", help="Where the last page ended.")
@_namespace
@project_option
@json_option
def list_memories(as_json: bool, **fields: object) -> None:
    """List memories, newest first."""
    reply = ask_daemon("GET /memories", **fields)
    if not printed_as_json(reply, as_json):
        table(["id", "said", "memory"], map(_row, reply["memories"]), "No memories.")
        if reply["next_cursor"]:
            warn(f"There are more. Add: --cursor {reply['next_cursor']}")


@command("show mem_1a2b3c")
@click.argument("id")
@json_option
def show(id: str, as_json: bool) -> None:
    """Show one memory whole."""
    memory = ask_daemon("GET /memories/{id}", id)
    if not printed_as_json(memory, as_json):
        say(memory.pop("content") + "\n")
        facts = [("fact", f"{_slot(each)} = {each['value']} ({each['status']})") for each in memory.pop("facts")]
        shown = [(name, value) for name, value in memory.items() if value and name not in ("title", "summary")]
        table(["", ""], shown + facts, "")


@command("history home/city")
@click.argument("target", metavar="ID_OR_KEY")
@click.option("--subject", help="Whose fact. The default is the user.")
@project_option
@json_option
def history(target: str, as_json: bool, **fields: object) -> None:
    """Show a memory's versions, or the values that a fact has had."""
    if target.startswith("mem_"):
        reply = ask_daemon("GET /memories/{id}/history", target)
        header = ["from", "memory"]
        rows = [[(each["edited_at"] or each["recorded_at"])[:19], _marked(each)] for each in reply["versions"]]
    else:
        namespace, _, key = target.rpartition("/")
        reply = ask_daemon("GET /facts/history", namespace=namespace, key=key, **fields)
        header = ["from", "to", "value"]
        rows = [[each["valid_from"][:10], (each["valid_to"] or "")[:10], each["value"]] for each in reply["facts"]]
    if not printed_as_json(reply, as_json):
        table(header, rows, "No fact has that key. `hmr facts` shows the keys in use.")


@command("changes --since 2026-03")
@click.option("--since", help="A date.")
@click.option("--until", help="A date. The default is now.")
@project_option
@json_option
def changes(as_json: bool, **fields: object) -> None:
    """Show what began, ended or was replaced."""
    reply = ask_daemon("GET /changes", **fields)
    if not printed_as_json(reply, as_json):
        rows = [
            (e["at"][:10], _slot(e["old"] or e["new"]), *(e[side] and e[side]["value"] for side in ("old", "new")))
            for e in reply["changes"]
        ]
        rows += [(e["at"][:10], e["old"]["id"], _worded(e["old"]), _worded(e["new"])) for e in reply["replaced"]]
        table(["when", "what", "was", "became"], sorted(rows, key=lambda row: row[0]), "Nothing changed.")


@command("pin mem_1a2b3c")
@click.argument("id")
@json_option
def pin(id: str, as_json: bool) -> None:
    """Pin a memory, so that it is in every briefing and first when relevant."""
    if not printed_as_json(ask_daemon("PATCH /memories/{id}", id, pinned=True), as_json):
        say(f"Pinned {id}.")


@command("unpin mem_1a2b3c")
@click.argument("id")
@json_option
def unpin(id: str, as_json: bool) -> None:
    """Take a pin off."""
    if not printed_as_json(ask_daemon("PATCH /memories/{id}", id, pinned=False), as_json):
        say(f"Unpinned {id}.")


@command("questions q_1a2b3c keep_both")
@click.argument("id", required=False)
@click.argument("resolution", required=False, type=click.Choice(["replace", "keep_old", "keep_both"]))
@project_option
@json_option
def questions(id: str | None, resolution: str | None, project: str | None, as_json: bool) -> None:
    """List the open questions, or settle one."""
    if id and not resolution:
        raise click.UsageError("After the id, give replace, keep_old or keep_both.")
    reply = (
        ask_daemon("POST /questions/{id}", id, resolution=resolution)
        if id
        else ask_daemon("GET /questions", project=project)
    )
    if printed_as_json(reply, as_json):
        return
    if id:
        table(["id", "said", "memory"], map(_row, reply["memories"]), "")
    else:
        table(["id", "question"], [(each["id"], each["text"]) for each in reply["questions"]], "No open questions.")


def _content(words: tuple[str, ...]) -> str:
    if words != ("-",):
        return " ".join(words)
    raw = sys.stdin.buffer.read()
    try:
        return raw.decode(unicode_encoding(raw)).replace("\r\n", "\n").rstrip("\n")
    except UnicodeDecodeError as error:
        raise click.UsageError(f"Standard input is not UTF-8 (byte {error.start}). Convert it first.") from None


def _row(memory: Json) -> tuple[str, str, str]:
    return memory["id"], memory["occurred_at"][:10], _marked(memory)


def _marked(memory: Json) -> str:
    pin = "[pinned] " if memory["pinned"] else ""
    status = "" if memory["status"] == "current" else f"[{memory['status']}] "
    status += f"[outdated by {memory['outdated_by']}] " if memory.get("outdated_by") else ""
    status += f"[said {memory['times_said']} times] " if memory.get("times_said", 1) > 1 else ""
    return f"{pin}{status}{_worded(memory)}"


def _worded(memory: Json) -> str:
    from hmr.text.context import in_context  # It brings the word lists, which most commands don't need.

    return in_context(memory["context"], memory["content"]) if memory.get("context") else str(memory["content"])


def _slot(fact: Json) -> str:
    return f"{fact['subject']}: " + "/".join(filter(None, [fact["namespace"], fact["key"]]))


def _mention_questions(reply: Json) -> None:
    for question in reply["questions_to_consider"]:
        warn(f"{question['text']}\n  hmr questions {question['id']} replace|keep_old|keep_both")
