"""Years of one person's memories, put together from the sentences of the evaluation data. Seeded."""

import random
import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import count

from benchmarks import suites

START = datetime(2022, 1, 1, tzinfo=UTC)
APART = timedelta(minutes=20)
PROJECTS = [f"project-{number}" for number in range(20)]
NAMESPACES = ["work", "home", "health", "travel", "food", "family", "money", "hobbies", "reading", "tools"]
KEYS = ["owner", "version", "deadline", "status", "region", "budget", "reviewer", "priority"]


def time_of(number):
    return (START + number * APART).isoformat()


def questions(data):
    stores = [*suites.turns(data), *suites.assistant_chats(data), *suites.preferences(data)]
    texts = [question.text for store in stores for question in store.questions]
    random.Random(0).shuffle(texts)
    return texts


def memories(data, seed=0):
    """Without end, and all different: about 55% conversation turns, 37% notes and 8% named facts that keep changing."""
    chance, seen = random.Random(seed), set()
    chats, notes = _pools(data)
    for episode in count():
        project = chance.choices([None, *PROJECTS], [4, *(1 / rank for rank in range(1, 21))])[0]
        if (draw := chance.random()) < 0.08:
            items = _conversation(chance, chance.choice(chats), f"chat-{seed}-{episode}")
        elif draw < 0.84:
            words = " ".join(chance.sample(chance.choice(notes), chance.choice([1, 2, 2])))
            items = [{"content": words, "namespace": chance.choice(NAMESPACES), "tags": [f"tag-{episode % 50}"]}]
        else:
            subject = f"service {int(chance.paretovariate(0.5)) % 5000}"
            key, value = chance.choice(KEYS), f"{chance.choice(NAMESPACES)} {chance.randrange(10_000)}"
            fact = {"subject": subject, "key": key, "value": value}
            items = [{"content": f"The {key} of {subject} is {value}.", "facts": [fact]}]
        for item in items:
            if item["content"] not in seen:
                seen.add(item["content"])
                yield item | {"project": project, "occurred_at": time_of(len(seen))}


def _conversation(chance, sentences, session):
    for turn in range(chance.randrange(4, 24)):
        words = " ".join(chance.sample(sentences, chance.choice([1, 2, 2, 3])))
        yield {"content": words, "session": session, "speaker": ("user", "assistant")[turn % 2]}


def _pools(data):
    """Sentences by conversation and by topic, so that those of one memory belong together."""
    chats, notes = defaultdict(list), defaultdict(list)
    for number, store in enumerate([*suites.turns(data), *suites.assistant_chats(data)]):
        for item in store.items:
            sentences = re.split(r"(?<=[.!?])\s+|\n+", item["content"])
            chats[number, item["session"]] += [each for each in sentences if 20 <= len(each) <= 200]
    for number, store in enumerate([*suites.notes(data), *suites.preferences(data)]):
        notes[number] += [item["content"] for item in store.items]
    for pool in chats.values():
        notes["said"] += [each for each in pool if each.startswith(("I ", "My "))]
    return [pool for pool in chats.values() if len(pool) >= 20], list(notes.values())
