from hmr.store import marks, memories


def mark(api, kind, earlier, later):
    """Leaves the mark that the judge would, without loading it."""
    with api.store._writer.transaction() as ledger:
        keys = [memories.find(ledger.db, each["id"]).key for each in (earlier, later)]
        marks.add(ledger.db, kind, *keys, ledger.now)
        ledger.touched.update(keys)


def likely_change(api, old, new, **fields):
    pair = api.save(old, **fields), api.save(new, **fields)
    mark(api, "outdated", *pair)
    return pair
