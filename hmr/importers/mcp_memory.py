"""The knowledge graph of the MCP reference memory server. It has no times."""

from collections.abc import Iterator

from hmr.importers.items import Fields, Item, Problem, as_keyword, as_text, attempt, required_text
from hmr.importers.turns import BOOKKEEPING

SOURCE = "mcp-memory"


def recognises(record: Fields) -> bool:
    return bool({"entityType", "relationType"} & set(record)) or {"name", "observations"} <= set(record)


def relation(start: object, kind: object, end: object) -> Fields:
    subject, value = _name(start, "from"), _name(end, "to")
    key = required_text(kind, "relationType").replace("_", " ")
    fact = {"subject": subject, "key": key, "value": value, "many": True}
    return {"content": f"{subject} {key} {value}", "facts": [fact], "source": SOURCE}


def read_record(place: str, record: Fields) -> Iterator[Item]:
    kind = as_keyword(record.get("type"))
    if kind == "relation" or "relationType" in record:
        yield from attempt(place, relation, record.get("from"), record.get("relationType"), record.get("to"))
    elif isinstance(observations := record.get("observations", [] if kind == "entity" else None), list):
        for observation in observations or [record.get("entityType")]:
            yield from attempt(place, _observation, record, observation)
    elif kind == "_aim":  # The marker line of a popular fork.
        yield BOOKKEEPING
    else:
        yield Problem(place, "is neither an entity with a list of `observations` nor a relation.")


def _observation(entity: Fields, observation: object) -> Fields:
    # An observation doesn't name its entity, and would be about nobody if recalled alone.
    return {
        "content": f"{_name(entity.get('name'), 'name')}: {required_text(observation, 'observations')}",
        "tags": [kind] if (kind := as_text(entity.get("entityType"))) else [],
        "source": SOURCE,
        "metadata": {"entity": entity["name"]},
    }


def _name(value: object, field: str) -> str:
    name = required_text(value, field).strip()
    if name == "default_user":  # What the server's suggested prompt calls the user.
        return "user"
    # Ines_Vale is a name with a space in it, but load_prefs and MAX_SIZE are spelled that way.
    return name if name.islower() or name.isupper() else name.replace("_", " ")
