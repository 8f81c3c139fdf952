"""Whether a stale memory is served as true: over whole lives, and on pairs that share one store."""

import json
from collections import Counter

import psutil

from benchmarks import suites
from benchmarks.daemon import fresh_daemon, share, table
from benchmarks.suites import OWN

AGENTS = ("only saves", "uses related")


def fate(daemon, memory_id):
    memory = daemon.get(f"/memories/{memory_id}")
    return (
        "retired" if memory["status"] in ("superseded", "ended") else "marked" if memory.get("outdated_by") else "left"
    )


def save(daemon, body, makes_untrue, agent):
    """The simulated agent judges without fault, but only the memories that the reply shows it."""
    reply = daemon.post("/ingest", **body)
    for near in reply.get("related", []) if agent == "uses related" else ():
        if near["id"] in makes_untrue:
            daemon.post(f"/memories/{near['id']}/replace", by=reply["id"], confirm=True)
    return reply["id"]


def live(life, agent, tally, show, environment):
    with fresh_daemon(**environment) as daemon:
        ids = {}
        for memory in life["memories"]:
            stale = [each for each in life["memories"] if each["truth"] == "stale" and each["stale_by"] == memory["id"]]
            ids[memory["id"]] = save(daemon, memory["body"], {ids.get(each["id"]) for each in stale}, agent)
        daemon.settle()
        for memory in life["memories"]:
            outcome = fate(daemon, ids[memory["id"]])
            tally.update([memory["truth"], (memory["truth"], outcome), "saves"])
            facts = daemon.get(f"/memories/{ids[memory['id']]}")["facts"]
            for fact in (each for each in facts if each["origin"] == "rules"):
                tally["facts"] += 1
                if show:
                    print(
                        "fact:", fact["subject"], "|", fact["key"], "|", fact["value"], "|", fact["citation"]["quote"]
                    )
        for question in (each for each in life["questions"] if each["kind"] == "current"):
            found = daemon.post("/recall", query=question["query"], project=question["project"], asked_at=life["today"])
            first = found["memories"][0]["id"]
            named = {
                side: {ids[name] for each in question[side] for name in each.split("|")} for side in ("want", "avoid")
            }
            tally.update({"asked": 1, "stale first": first in named["avoid"], "right first": first in named["want"]})
        tally["questions"] += len(daemon.get("/questions")["questions"])
        tally["MB"] = max(tally["MB"], round(psutil.Process(daemon.process.pid).memory_info().rss / 1e6))


def lives(data, agents, show, environment):
    columns = []
    for agent in agents:
        tally = Counter()
        for path in sorted(data.glob("lives/*.json")):
            live(json.loads(path.read_text("utf-8")), agent, tally, show, environment)
        truths, outcomes = ("stale", "partly_stale", "true"), ("retired", "marked")
        columns.append(
            {name: share(tally[name], tally["asked"]) for name in ("stale first", "right first")}
            | {f"{truth} {each}": share(tally[truth, each], tally[truth]) for truth in truths for each in outcomes}
            | {
                "questions": f"{tally['questions']} in {tally['saves']} saves",
                "facts": tally["facts"],
                "MB": tally["MB"],
            }
        )
    table(["lives", *agents], [(name, *(column[name] for column in columns)) for name in columns[0]])


def pairs(data, agents, show, environment):
    """All the first notes, and two weeks later all the second ones."""
    rows, columns = suites.read_lines(OWN / "changes_unread.jsonl"), []
    for agent in agents:
        tally = Counter()
        with fresh_daemon(**environment) as daemon:
            ids = [save(daemon, {"content": row["first"], "occurred_at": "2026-03-06"}, (), agent) for row in rows]
            for row, first in zip(rows, ids, strict=True):
                save(daemon, {"content": row["second"], "occurred_at": "2026-03-20"}, [first] * row["replaces"], agent)
            daemon.settle()
            for row, first in zip(rows, ids, strict=True):
                kind = "changes" if row["replaces"] else "compatible"
                tally.update([kind, (kind, fate(daemon, first))])
                if row["replaces"]:
                    tally["stale first"] += daemon.post("/recall", query=row["question"])["memories"][0]["id"] == first
        kinds, outcomes = ("changes", "compatible"), ("retired", "marked")
        columns.append(
            {"stale first": share(tally["stale first"], tally["changes"])}
            | {f"{kind} {each}": share(tally[kind, each], tally[kind]) for kind in kinds for each in outcomes}
        )
    table(["pairs", *agents], [(name, *(column[name] for column in columns)) for name in columns[0]])


PARTS = {"lives": lives, "pairs": pairs}


def main():
    parser = suites.parser(__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="the default is both")
    parser.add_argument("--agent", action="append", choices=AGENTS, help="the default is both")
    parser.add_argument("--no-judge", action="store_true", help="the rules work alone")
    parser.add_argument("--show", action="store_true", help="print the facts drawn from the lives, to label them")
    options = parser.parse_args()
    for name in options.part or PARTS:
        PARTS[name](
            options.data, options.agent or AGENTS, options.show, {"HMR_JUDGE": "off"} if options.no_judge else {}
        )


if __name__ == "__main__":
    main()
