"""What reaches the agent through the hooks, over whole lives: as they are, and with ten times each project's notes."""

import json
import random
import subprocess
import uuid
from collections import Counter

from benchmarks import suites
from benchmarks.daemon import fresh_daemon, share, table
from hmr.text.dictation import dictated
from service import installation

CROWDING = 10
OPENING = 50


def crowded(life):
    """The added notes are spread over the same months, so that they are no older or newer than the rest."""
    chance, pool = random.Random(0), suites.read_lines(suites.OWN / "work_notes.jsonl")
    bodies = [memory["body"] for memory in life["memories"]]
    added = [
        {name: note[name] for name in note.keys() - {"routine"}}
        | {"project": project, "occurred_at": chance.choice(bodies)["occurred_at"]}
        for project, count in Counter(body["project"] for body in bodies if body.get("project")).items()
        for note in chance.sample(pool, min(count * (CROWDING - 1), len(pool)))
    ]
    return sorted(bodies + added, key=lambda body: body["occurred_at"])


def hook(daemon, project, **event):
    folder = daemon.folder / "work" / (project or "")
    if not folder.exists():
        folder.mkdir(parents=True)
        if project:
            subprocess.run(["git", "init", "-q", folder], check=True)
    sent = json.dumps(event | {"cwd": str(folder)})
    printed = subprocess.check_output(installation.command("hook"), input=sent, env=daemon.environment, text=True)
    return printed, json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed else ""


def measure(daemon, life, tally):
    openings = {memory["id"]: " ".join(memory["body"]["content"].split())[:OPENING] for memory in life["memories"]}
    stale = [openings[memory["id"]] for memory in life["memories"] if memory["truth"] == "stale"]
    briefings = {}
    for asked in life["prompts"]:
        session = {"session_id": str(uuid.uuid4())}
        printed, start = hook(daemon, asked["project"], hook_event_name="SessionStart", source="startup", **session)
        _, added = hook(daemon, asked["project"], hook_event_name="UserPromptSubmit", prompt=asked["prompt"], **session)
        briefings[asked["project"]], tally["longest"] = start, max(tally["longest"], len(printed))
        wanted, fine = (
            {openings[name] for each in asked[side] for name in each.split("|")} for side in ("want", "fine")
        )
        if wanted:
            tally.update({asked["kind"]: 1, (asked["kind"], "met"): any(each in start + added for each in wanted)})
        else:
            shown = [line for line in added.splitlines() if line.startswith("- (")]
            tally.update({"quiet": 1, ("quiet", "met"): all(any(each in line for each in fine) for line in shown)})
    for line in (line for text in briefings.values() for line in text.splitlines() if line.startswith("- ")):
        marked = "may be outdated" in line or "no longer true" in line
        tally.update({"lines": 1, "stale": any(each in line for each in stale) and not marked})


def lives(data, environment):
    columns = []
    for bodies_of in (lambda life: [memory["body"] for memory in life["memories"]], crowded):
        tally = Counter()
        for path in sorted(data.glob("lives/*.json")):
            life = json.loads(path.read_text("utf-8"))
            with fresh_daemon(**environment) as daemon:
                for body in bodies_of(life):
                    daemon.post("/ingest", **body)
                daemon.settle()
                measure(daemon, life, tally)
        columns.append(
            {kind: share(tally[kind, "met"], tally[kind]) for kind in ("implicit", "direct", "quiet")}
            | {"longest start": tally["longest"], "lines stale and unmarked": share(tally["stale"], tally["lines"])}
        )
    table(["", "as they are", "crowded"], [(name, *(column[name] for column in columns)) for name in columns[0]])


def dictation():
    """Only every second prompt counts. The rules were written against the others."""
    rows = suites.read_lines(suites.OWN / "remember.jsonl")[1::2]
    saved = {save: [bool(dictated(row["prompt"])) for row in rows if row["save"] == save] for save in (True, False)}
    names = {True: "says to remember", False: "only seems to"}
    table(["prompt", "saved"], [(names[save], share(sum(found), len(found))) for save, found in saved.items()])


def main():
    parser = suites.parser(__doc__)
    parser.add_argument("--no-judge", action="store_true", help="the rules work alone")
    options = parser.parse_args()
    dictation()
    lives(options.data, {"HMR_JUDGE": "off"} if options.no_judge else {})


if __name__ == "__main__":
    main()
