"""The four recall suites, as stores of memories with questions and their evidence."""

import argparse
import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from training import data as training_data

OWN = Path(__file__).with_name("data")
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}


class Question(NamedTuple):
    text: str
    asked_at: str | None
    evidence: frozenset[int]
    """Positions in the store's items."""
    category: str
    group: str
    """The conversation, topic or person, for leaving it out of a fit."""
    project: str | None = None
    parts: tuple[frozenset[int], ...] = ()
    """For our own people: the evidence in groups, of each of which one is enough."""
    stale: frozenset[int] = frozenset()


class Store(NamedTuple):
    items: list[dict]
    questions: list[Question]
    judged: bool = False

    @property
    def texts(self):
        """For a system with no speaker field, the name goes into the text, where it helps."""
        return [": ".join(filter(None, [item.get("speaker"), item["content"]])) for item in self.items]


def parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of evaluation data; see docs/benchmarks.md")
    return parser


def read(path):
    return json.loads(path.read_text("utf-8-sig"))


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8-sig").splitlines()]


def turns(data, categories=(1, 2, 3, 4)):
    for sample in _conversations(data):
        items, sources = [], []
        for session, when in _sessions(sample):
            for turn in sample["conversation"][session]:
                photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                said = {"speaker": turn["speaker"], "session": session, "occurred_at": when}
                items.append({"content": turn["text"] + photo} | said)
                sources.append({turn["dia_id"]})
        yield Store(items, _locomo_questions(sample, sources, categories))


def notes(data):
    for sample in _conversations(data):
        items, sources = [], []
        for session, when in _sessions(sample):
            for observations in sample["observation"].get(f"{session}_observation", {}).values():
                for sentence, source in observations:
                    items.append({"content": sentence, "occurred_at": when})
                    sources.append(_turn_ids(source))
        yield Store(items, _locomo_questions(sample, sources, (1, 2, 3, 4)))


def assistant_chats(data):
    items, places, questions = [], {}, []

    def add(turn, session, date):
        said = turn["role"], turn["content"]
        if said not in places and turn["content"].strip():
            places[said] = len(items)
            items.append({"content": said[1], "speaker": said[0], "session": session, "occurred_at": chat_time(date)})
        return places.get(said)

    for row in read(data / "longmemeval/five_haystacks.json"):
        for session, date, chat in zip(
            row["haystack_session_ids"], row["haystack_dates"], row["haystack_sessions"], strict=True
        ):
            for turn in chat:
                add(turn, session, date)
    for row in read(data / "longmemeval/evidence_turns.json"):
        chats = enumerate(zip(row["haystack_dates"], row["haystack_sessions"], strict=True))
        evidence = {add(turn, f"{row['question_id']}/{at}", date) for at, (date, chat) in chats for turn in chat}
        if evidence and not row["question_id"].endswith("_abs"):
            asked = row["question"], chat_time(row["question_date"])
            questions.append(Question(*asked, frozenset(evidence), row["question_type"], "chats"))
    yield Store(items, questions)


def preferences(data):
    rows = [(path.stem, row) for path in sorted(data.glob("prefeval/*.json")) for row in read(path)]
    questions = [Question(row["question"], None, frozenset([at]), topic, topic) for at, (topic, row) in enumerate(rows)]
    yield Store([{"content": row["preference"]} for _, row in rows], questions)


def people(_):
    """Our own training data. The judge would flatter the people that it was trained on, so they go without it."""
    for person in training_data.people():
        place = {note["id"]: at for at, note in enumerate(person.notes)}
        items = [
            {"content": note["text"], "project": note["project"], "occurred_at": note["occurred_at"].isoformat()}
            for note in person.notes
        ]
        questions = []
        for row in person.questions:
            *parts, stale = (frozenset(place[each] for each in ids) for ids in [*row["want"], row["avoid"]])
            asked = row["query"], training_data.TODAY.isoformat(), frozenset().union(*parts), row["kind"], person.name
            questions.append(Question(*asked, row["project"], tuple(parts), stale))
        yield Store(items, questions, judged=person.unseen)


SUITES = {"turns": turns, "notes": notes, "chats": assistant_chats, "preferences": preferences}


def evidence_recall(question, found, ids, k):
    """The share of a question's evidence among the first k. An exact repeat shares its original's id."""
    return sum(ids[at] in found[:k] for at in question.evidence) / len(question.evidence)


def chat_time(text):
    return datetime.strptime(text, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC).isoformat()


def _conversations(data):
    return [sample for path in sorted(data.glob("locomo/*.json")) for sample in read(path)]


def _sessions(sample):
    chat = sample["conversation"]
    for session in (name for name in chat if re.fullmatch(r"session_\d+", name)):
        when = datetime.strptime(chat[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        yield session, when.isoformat()


def _turn_ids(value):
    return set(re.findall(r"D\d+:\d+", str(value)))


def _locomo_questions(sample, sources, categories):
    asked_at = max(when for _, when in _sessions(sample))
    questions = []
    for row in sample["qa"]:
        wanted = _turn_ids(row["evidence"])
        evidence = frozenset(at for at, source in enumerate(sources) if source & wanted)
        if evidence and row["category"] in categories:
            questions.append(
                Question(row["question"], asked_at, evidence, CATEGORIES[row["category"]], sample["sample_id"])
            )
    return questions
