"""The schema. A released step is never edited or renamed: add a new one.

Times are microseconds since 1970. A row with `known_from` and `known_to` is what the store believed
in that half-open period; changing it closes the row and adds another.
"""

import secrets
import threading
from pathlib import Path

from sqlite_utils import Database, Migrations

from hmr.store import database, memories, reasons, synced
from hmr.store.claims import Link
from hmr.store.memories import IS_PIECE

migrations = Migrations("hmr")


def known_steps() -> set[str]:
    with Database(memory=True, execute_plugins=False) as blank:
        return {step.name for step in migrations.pending(blank)}


@migrations()
def first_schema(db: Database) -> None:
    db.executescript("""
    CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);

    -- Long columns come last, so that reading the others doesn't walk through them.
    CREATE TABLE memories (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        digest BLOB NOT NULL,
        type TEXT NOT NULL,
        tier TEXT NOT NULL,
        pinned INTEGER NOT NULL,
        immutable INTEGER NOT NULL,
        trusted INTEGER NOT NULL,
        archived INTEGER NOT NULL,
        follows_facts INTEGER NOT NULL,
        confidence REAL,
        occurred_at INTEGER NOT NULL,
        recorded_at INTEGER NOT NULL,
        known_from INTEGER NOT NULL,
        valid_from INTEGER NOT NULL,
        valid_to INTEGER NOT NULL,
        namespace TEXT, project TEXT, source TEXT, speaker TEXT, session TEXT,
        title TEXT, summary TEXT,
        tags TEXT NOT NULL,
        metadata TEXT NOT NULL,
        content TEXT NOT NULL
    );
    CREATE INDEX memories_digest ON memories (digest);

    CREATE TABLE versions (
        memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        known_to INTEGER NOT NULL,
        fields TEXT NOT NULL
    );
    CREATE INDEX versions_memory ON versions (memory, known_to);

    -- Derived from a memory, its claims and its links, so that a search needn't work it out.
    CREATE TABLE standings (
        memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
        listed INTEGER NOT NULL,
        holds_from INTEGER NOT NULL,
        holds_to INTEGER NOT NULL,
        changed_at INTEGER NOT NULL
    );

    CREATE TABLE passages (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        known_from INTEGER NOT NULL,
        known_to INTEGER NOT NULL,
        start INTEGER NOT NULL,
        end INTEGER NOT NULL,
        length INTEGER NOT NULL,
        whole INTEGER NOT NULL,
        asks INTEGER NOT NULL,
        personal INTEGER NOT NULL,
        -- The first two dates that it mentions, as half-open ranges of day numbers; 0 for none.
        date_start INTEGER NOT NULL, date_end INTEGER NOT NULL,
        other_date_start INTEGER NOT NULL, other_date_end INTEGER NOT NULL,
        terms TEXT NOT NULL
    );
    CREATE INDEX passages_memory ON passages (memory);

    -- Terms arrive analysed and separated by spaces, so the tokenizer must leave them as they are.
    CREATE VIRTUAL TABLE keywords USING fts5 (
        terms, content=passages, content_rowid=key, columnsize=0, tokenize="ascii tokenchars '._-/+#:@'"
    );
    INSERT INTO keywords (keywords, rank) VALUES ('secure-delete', 1);
    CREATE VIRTUAL TABLE occurrences USING fts5vocab (keywords, instance);
    CREATE TRIGGER passages_insert AFTER INSERT ON passages BEGIN
        INSERT INTO keywords (rowid, terms) VALUES (new.key, new.terms);
    END;
    CREATE TRIGGER passages_delete AFTER DELETE ON passages BEGIN
        INSERT INTO keywords (keywords, rowid, terms) VALUES ('delete', old.key, old.terms);
    END;

    -- A reindex fills `next_vectors`, then swaps it in together with the fingerprint.
    CREATE TABLE vectors (passage INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE, code BLOB NOT NULL);
    CREATE TABLE next_vectors (
        passage INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE, code BLOB NOT NULL
    );

    -- What was said about a slot. Periods are worked out from these, never stored.
    CREATE TABLE claims (
        key INTEGER PRIMARY KEY,
        id TEXT NOT NULL,
        memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        known_from INTEGER NOT NULL,
        known_to INTEGER NOT NULL,
        recorded_at INTEGER NOT NULL,
        state TEXT NOT NULL,
        origin TEXT NOT NULL,
        kind TEXT,
        corrects INTEGER NOT NULL,
        corrected_by INTEGER REFERENCES memories ON DELETE SET NULL,
        slot TEXT NOT NULL,
        project TEXT, subject TEXT NOT NULL, namespace TEXT, name TEXT NOT NULL,
        value TEXT NOT NULL,
        many INTEGER NOT NULL,
        valid_from INTEGER NOT NULL,
        valid_to INTEGER NOT NULL,
        source TEXT,
        start INTEGER NOT NULL,
        quote TEXT NOT NULL
    );
    CREATE INDEX claims_slot ON claims (slot, valid_from);
    CREATE INDEX claims_kind ON claims (kind, subject) WHERE kind IS NOT NULL;
    CREATE INDEX claims_extracted ON claims (key) WHERE origin = 'rules';
    CREATE INDEX claims_memory ON claims (memory);
    CREATE INDEX claims_corrected_by ON claims (corrected_by) WHERE corrected_by IS NOT NULL;

    -- One memory replaces another, or just one claim of it, from the moment `at`.
    CREATE TABLE links (
        key INTEGER PRIMARY KEY,
        old INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        new INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        known_from INTEGER NOT NULL,
        known_to INTEGER NOT NULL,
        at INTEGER NOT NULL,
        pending INTEGER NOT NULL,
        reason TEXT NOT NULL,
        claim TEXT
    );
    CREATE INDEX links_old ON links (old);
    CREATE INDEX links_new ON links (new);

    CREATE TABLE questions (
        key INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        kind TEXT NOT NULL,
        old INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        new INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        claim TEXT,
        known_from INTEGER NOT NULL,
        known_to INTEGER NOT NULL,
        resolution TEXT
    );
    CREATE INDEX questions_old ON questions (old);
    CREATE INDEX questions_new ON questions (new);

    CREATE TABLE unread (
        memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        reader TEXT NOT NULL,
        PRIMARY KEY (memory, reader)
    ) WITHOUT ROWID;

    -- The days on which a short-term memory came up.
    CREATE TABLE mentions (
        memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        day INTEGER NOT NULL,
        PRIMARY KEY (memory, day)
    ) WITHOUT ROWID;

    -- What each consolidation did, so that it can be undone.
    CREATE TABLE actions (
        key INTEGER PRIMARY KEY,
        run TEXT NOT NULL,
        action TEXT NOT NULL,
        memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        question TEXT
    );
    CREATE INDEX actions_memory ON actions (memory);

    CREATE TABLE states (
        key INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        saved_at INTEGER NOT NULL,
        scope TEXT NOT NULL,
        project TEXT,
        goal TEXT,
        plan TEXT NOT NULL,
        context TEXT NOT NULL
    );
    CREATE INDEX states_scope ON states (scope, saved_at);
    CREATE INDEX states_saved_at ON states (saved_at);
    """)
    # Kept inside the database, so that the index file is exactly as private as the store.
    db.execute("INSERT INTO meta VALUES ('index_key', ?)", [secrets.token_hex(32)])


@migrations()
def imports_and_backups(db: Database) -> None:
    db.executescript("""
    CREATE TABLE imports (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        label TEXT,
        started_at INTEGER NOT NULL,
        finished INTEGER NOT NULL
    );

    -- The digest is of the line that brought it.
    CREATE TABLE imported (
        import INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE,
        memory INTEGER REFERENCES memories ON DELETE CASCADE,
        state INTEGER REFERENCES states ON DELETE CASCADE,
        digest BLOB
    );
    CREATE INDEX imported_import ON imported (import);
    CREATE INDEX imported_memory ON imported (memory);
    CREATE INDEX imported_state ON imported (state) WHERE state IS NOT NULL;
    CREATE INDEX imported_digest ON imported (digest);

    -- Still to be erased from the daemon's own backups.
    CREATE TABLE erased (id TEXT PRIMARY KEY) WITHOUT ROWID;
    """)


@migrations()
def kept_readings(db: Database) -> None:
    db.execute("""CREATE TABLE readings (
        memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE, stamp TEXT NOT NULL, statements TEXT NOT NULL
    )""")


@migrations()
def sources_stored_once(db: Database) -> None:
    # A fact cites its memory's source. `transform` would drop the table's partial indexes.
    db.execute("ALTER TABLE claims DROP COLUMN source")
    # Finds an exact repeat among many tellings of one sentence.
    db.execute("DROP INDEX memories_digest")
    db.table("memories").create_index(["digest", "occurred_at"])


@migrations()
def marks(db: Database) -> None:
    db.executescript("""
    -- What is noted of a memory that still holds. `by` is the later memory, and is null for the user's own ruling.
    CREATE TABLE marks (
        key INTEGER PRIMARY KEY,
        kind TEXT NOT NULL,
        memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        by INTEGER REFERENCES memories ON DELETE CASCADE,
        known_from INTEGER NOT NULL,
        known_to INTEGER NOT NULL
    );
    CREATE INDEX marks_memory ON marks (memory);
    CREATE INDEX marks_by ON marks (by);
    CREATE INDEX unread_reader ON unread (reader);
    """)


@migrations()
def tasks_and_repositories(db: Database) -> None:
    db.executescript("""
    ALTER TABLE states ADD COLUMN finished_at INTEGER;

    -- A row of `states` is a task as it now stands. These are its saves before that.
    CREATE TABLE earlier_states (
        state INTEGER NOT NULL REFERENCES states ON DELETE CASCADE,
        saved_at INTEGER NOT NULL,
        goal TEXT,
        plan TEXT NOT NULL,
        context TEXT NOT NULL,
        UNIQUE (state, saved_at)
    );

    -- A row for each checkout that has been seen. What isn't known of it is ''.
    CREATE TABLE repositories (
        key INTEGER PRIMARY KEY,
        project TEXT NOT NULL,
        hooks INTEGER NOT NULL,
        name TEXT NOT NULL,
        path TEXT NOT NULL,
        inode TEXT NOT NULL,
        remote TEXT NOT NULL,
        first_commit TEXT NOT NULL
    );

    CREATE INDEX memories_captured ON memories (valid_to) WHERE source = 'hmr capture';
    """)


@migrations()
def adopted_imports(db: Database) -> None:
    db.executescript("""
    -- The user has since saved, pinned or edited it, so undoing the import leaves it.
    ALTER TABLE imported ADD COLUMN adopted INTEGER NOT NULL DEFAULT 0;
    UPDATE imported SET adopted = 1 FROM memories m, imports i
    WHERE m.key = memory AND i.key = import AND m.known_from > max(m.recorded_at, i.started_at);
    """)


@migrations()
def reasons_without_words(db: Database) -> None:
    store = database.Database(db.conn, Path(), threading.Event())
    for link in [Link(*row) for row in store.rows("SELECT key, old, new, at, pending, reason, claim FROM links")]:
        store.run("UPDATE links SET reason = ? WHERE key = ?", [reasons.to_store(store, link), link.key])


@migrations()
def synced_files(db: Database) -> None:
    db.executescript("""
    ALTER TABLE imports ADD COLUMN changed INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE imports ADD COLUMN ended INTEGER NOT NULL DEFAULT 0;

    -- `name` is a digest of the path, which itself is kept only while the file has memories.
    -- A file is not `intact` once something of it has been erased or taken back.
    CREATE TABLE files (key INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, path TEXT, stamp TEXT, intact INTEGER);

    -- `words` is a digest of the piece's text. `ended_by` is the import that found it gone or edited.
    CREATE TABLE pieces (
        file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
        memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        words BLOB NOT NULL,
        ended_by INTEGER,
        PRIMARY KEY (file, memory)
    ) WITHOUT ROWID;
    CREATE INDEX pieces_memory ON pieces (memory);
    CREATE INDEX pieces_words ON pieces (words);
    CREATE TRIGGER pieces_delete AFTER DELETE ON pieces BEGIN
        UPDATE files SET intact = 0, path = iif(EXISTS (SELECT 1 FROM pieces WHERE file = old.file), path, NULL)
        WHERE key = old.file;
    END;

    -- The versions that an import made, by when each began. Any other version is the user's.
    CREATE TABLE import_edits (
        memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        at INTEGER NOT NULL,
        import INTEGER REFERENCES imports ON DELETE SET NULL,
        PRIMARY KEY (memory, at)
    ) WITHOUT ROWID;
    CREATE INDEX import_edits_import ON import_edits (import);
    """)
    store = database.Database(db.conn, Path(), threading.Event())
    # Until now a piece was read without its headings, and no file was remembered.
    store.run(f"INSERT OR IGNORE INTO unread SELECT key, 'pieces' FROM memories m WHERE {IS_PIECE}")
    sql = f"""SELECT m.key, label, source FROM memories m JOIN imported ON memory = m.key
              JOIN imports i ON i.key = import WHERE label NOT NULL AND {IS_PIECE}"""
    for key, label, source in store.rows(sql):
        path = Path(label) if Path(label).name == source else Path(label, source)
        synced.add_piece(store, str(path), key, memories.versions(store, memories.get(store, key))[0].content)
