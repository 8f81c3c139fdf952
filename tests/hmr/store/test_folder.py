import sqlite3
import stat
from contextlib import closing

import pytest

from hmr.errors import CannotOpen


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def key_file(home):
    return home / "keys" / "key"


@pytest.fixture
def closed_store(start):
    api = start()
    api.save("marmalade lighthouse")
    api.close()


def test_nothing_is_readable_at_rest(api, folder, key_file):
    api.save("marmalade lighthouse")
    api.post("/save_state", goal="marmalade")
    while_open = snapshot(folder)
    api.close()
    assert "memory.db-wal" in while_open
    assert "memory.hnsw" in snapshot(folder)
    assert not any(b"marmalad" in data for data in [*while_open.values(), *snapshot(folder).values()])
    for path in [folder, *folder.iterdir(), key_file, key_file.parent]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_the_first_start_says_where_the_key_is(start, key_file, caplog):
    start()
    assert f"{key_file}. Keep a copy: losing the key loses the store" in caplog.text


@pytest.mark.usefixtures("closed_store")
@pytest.mark.parametrize(
    ("held", "message"), [(None, "there is no key"), ("ab" * 32, "wrong key"), ("", "holds no key"), ("oops", "wrong")]
)
def test_a_bad_key_changes_nothing(start, folder, key_file, held, message):
    key_file.unlink()
    if held is not None:
        key_file.write_text(held)
    before = snapshot(folder), snapshot(key_file.parent)
    with pytest.raises(CannotOpen, match=message):
        start()
    assert (snapshot(folder), snapshot(key_file.parent)) == before


@pytest.mark.usefixtures("closed_store")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_file_saved_by_an_editor_works(start, key_file, encoding):
    key_file.write_bytes(f" {key_file.read_text().strip().upper()}\r\n\r\n".encode(encoding))
    assert start().found("marmalade") == ["marmalade lighthouse"]


@pytest.mark.slow
def test_a_passphrase_needs_no_key_file(start, key_file):
    api = start(key='it\'s a "long" phrase')
    api.save("marmalade lighthouse")
    api.close()
    with pytest.raises(CannotOpen, match="HMR_KEY does not open"):
        start(key="another")
    assert start(key='it\'s a "long" phrase').found("marmalade") == ["marmalade lighthouse"]
    assert not key_file.exists()


def test_encryption_can_be_off_for_a_new_store(start, folder, key_file):
    api = start(encryption="off")
    api.save("marmalade lighthouse")
    api.close()
    with closing(sqlite3.connect(folder / "memory.db")) as plain:
        assert plain.execute("SELECT content FROM memories").fetchall() == [("marmalade lighthouse",)]
    assert start().get("/status")["encryption"] == {"enabled": False, "key": None}
    assert not key_file.exists()


def test_a_newer_store_is_refused_untouched(start, folder):
    start(encryption=False).close()
    with closing(sqlite3.connect(folder / "memory.db")) as plain, plain:
        plain.execute("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('hmr', 'from_the_future')")
    before = snapshot(folder)
    with pytest.raises(CannotOpen, match="newer release"):
        start()
    assert snapshot(folder) == before


@pytest.mark.usefixtures("closed_store")
@pytest.mark.parametrize("kept", [0, 100, 6000])
def test_a_damaged_database_is_left_alone(start, folder, kept):
    (folder / "memory.db").write_bytes((folder / "memory.db").read_bytes()[:kept])
    before = snapshot(folder)
    with pytest.raises(CannotOpen, match="damaged"):
        start()
    assert snapshot(folder) == before


def test_a_folder_with_an_awkward_name_works(start, tmp_path):
    api = start(storage_path=tmp_path / "my store?#%20 é")
    assert api.save("marmalade")["created"]
    assert (tmp_path / "my store?#%20 é" / "memory.db").exists()


def test_a_file_in_place_of_the_folder_is_named(start, folder):
    folder.touch()
    with pytest.raises(CannotOpen, match="HMR_STORAGE_PATH"):
        start()
