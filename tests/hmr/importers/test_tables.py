import pytest

from hmr.errors import BadInput
from tests.hmr.importers.samples import NOON, as_lines, read, write

CLEAN = 'content,occurred_at,confidence\n"Café, then the “old” pier",2026-03-25,0.5\nFigs,2026-04-03,1\n'


@pytest.fixture
def imported(tmp_path):
    return lambda content, name="a.csv", **options: read(write(tmp_path / name, content), **options)


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n\n , ,\n"),
        CLEAN.rstrip(),
        CLEAN.replace("0.5", "０．５"),
        f"Notes\nExported by,Ines\n\n{CLEAN}Total,,1.5\n",
        CLEAN.replace("content,occurred_at,confidence", " Text ,Created At,CONFIDENCE"),
        "sep=;\nNote;Date;Confidence\nCafé, then the “old” pier;25.03.2026;0,5\nFigs;03.04.2026;1\n",
        "date\tmemory\tconfidence\n3/25/2026\tCafé, then the “old” pier\t50%\n4/3/2026\tFigs\t100%\n",
        CLEAN.replace("2026-03-25", "25 Mar 2026").replace("2026-04-03", "46115"),
        CLEAN.replace("2026-03-25", "1774389600").replace("2026-04-03", "1775167200000"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(imported, saved):
    found = imported(saved)
    assert found.problems == []
    assert [(each["content"], each["occurred_at"], each["confidence"]) for each in found.records] == [
        ("Café, then the “old” pier", "2026-03-24T22:00:00+00:00", 0.5),
        ("Figs", "2026-04-02T22:00:00+00:00", 1),
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Zoë", "cp1252"),
        ("José", "cp1252"),
        ("BMW café", "cp1252"),
        ("Привет", "cp1251"),
        ("我住在北京", "gb18030"),
        ("Señor Müller paid 5 € for crème brûlée", "cp1252"),
        ("Встреча перенесена на четверг, потому что зал занят", "cp1251"),
        ("下周三在杭州开会，请带上去年的报告和预算。", "gb18030"),
    ],
)
def test_a_guessed_encoding_is_named(imported, text, encoding):
    found = imported(("text\n" + ("plain " * 2_000 + "\n") * 6 * (text == "Zoë") + f"{text}\n").encode(encoding))
    assert found.contents[-1] == text
    assert f"read as {encoding}" in found.notices[0]


def test_the_encoding_can_be_given(imported):
    found = imported("text\nŁódź\n".encode("cp1250"), encoding="cp1250")
    assert (found.contents, found.notices) == (["Łódź"], [])


def test_one_damaged_byte_does_not_change_the_encoding(imported):
    found = imported("text\nCafé crème\n".encode() + b"Fig\xff\n")
    assert found.contents == ["Café crème", "Fig\ufffd"]
    assert found.notices[0].startswith("a.csv, line 3: has a damaged character")


@pytest.mark.parametrize("day", ["03/04/2026", "03/04/26"])
def test_an_ambiguous_date_stops_the_file_and_names_the_fix(imported, day):
    table = f"text,date\nPlums,2026-01-01\nFigs,{day} 14:30\n"
    found = imported(table)
    assert found.records == []
    assert found.problems[0].startswith("a.csv, line 3:")
    assert "--date-order" in found.problems[0]
    assert imported(table, date_order="dmy").records[1]["occurred_at"] == "2026-04-03T12:30:00+00:00"
    assert imported(table, date_order="mdy").records[1]["occurred_at"] == "2026-03-04T12:30:00+00:00"


def test_bad_rows_are_reported_by_line_and_the_rest_come_in(imported):
    found = imported('text,date\n"Two\nlines",\nBad day,someday\n,2026-01-01\nOne,comma,more\nLast,\n"Cut o')
    assert found.contents == ["Two\nlines", "Last"]
    assert [problem.split(":")[0] for problem in found.problems] == [f"a.csv, line {at}" for at in (4, 5, 6, 8)]
    assert "cut short" in found.problems[-1]


def test_columns_become_fields_and_the_others_metadata(imported):
    header = "Message,Role,Thread,Tags,Type,Mood,Date,Time\n"
    found = imported(f'{header}Hi,Human,7,"a; b",memo,calm,2026-03-05,14:00\nLog,tool,7,,,,,\nYes,AI,7,,Task,,n/a,\n')
    shared = {"source": "a.csv", "session": "7"}
    assert found.records == [
        {"content": "Hi", "speaker": "user", "tags": ["a", "b"], "metadata": {"Mood": "calm", "Type": "memo"}}
        | {"occurred_at": "2026-03-05T12:00:00+00:00", **shared},
        {"content": "Yes", "speaker": "assistant", "memory_type": "Task", **shared},
    ]


def test_an_unknown_header_is_refused_until_the_text_column_is_named(imported):
    table = "Inhalt,Art\nFeigen,note\nBirnen,note\n"
    with pytest.raises(BadInput, match="--text-column"):
        imported(table)
    assert imported(table, text_column="inhalt").contents == ["Feigen", "Birnen"]


@pytest.mark.parametrize("names", ["id,occurred_at,content", "ID,Occurred At,Content"])
def test_our_own_csv_loses_its_formula_guards_and_nothing_else(imported, names):
    header = f"\ufeff{names},status,tier,tags,valid_to\r\n"
    found = imported(
        f'{header}m1,2026-03-05T12:00:00Z,"\'- one\r\ntwo ",current,core,"a, b",\r\n'
        "m2,2026-03-05T12:00:00Z,'Tis gone,archived,core,,\r\n"
    )
    assert found.contents == ["- one\r\ntwo ", "'Tis gone"]
    assert [(each.get("tags"), each.get("archived")) for each in found.records] == [(["a", "b"], None), (None, True)]


def test_json_records_take_the_same_names_as_lines_or_as_an_array(imported):
    facts = [{"key": "pet", "value": "newt"}]
    records = [
        {"content": " I have a newt. ", "facts": facts, "trusted": False, "metadata": {"a": 1}, "source": "diary"},
        {"Text": "Noted.", "role": "assistant", "speaker": "Quill", "createdAt": NOON * 1000},
        {"record": "state", "goal": "Feed it", "saved_at": NOON},
    ]
    found = imported(as_lines(records), "a.json")
    assert found.records[0] == records[0]
    assert found.records[1]["speaker"] == "assistant"
    assert found.records[1]["occurred_at"] == found.records[2]["saved_at"] == "2026-03-05T12:00:00+00:00"
    assert imported(records, "a.json") == imported({"memories": records}, "a.json") == found


@pytest.mark.parametrize("roles", [["system"], ["system", "admin"], ["user", "system"], ["assistant", "manager"]])
def test_a_role_beside_a_note_is_a_job_and_drops_no_row(imported, roles):
    found = imported("name,role,note\n" + "".join(f"Ada,{role},Keeps the keys\n" for role in roles))
    assert [(each["metadata"]["role"], each.get("speaker")) for each in found.records] == [(r, None) for r in roles]


def test_a_chat_log_counts_its_system_and_tool_rows(imported):
    found = imported("role,content\nsystem,Be brief\nuser,Hi\ntool,42\nassistant,Hello\n")
    assert found.contents == ["Hi", "Hello"]
    assert found.reasons == {"system messages": 1, "tool calls and their output": 1}


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("confidence", ["high", "low"]),
        ("confidence", ["1", "4", "5"]),
        ("tier", ["gold", "silver", "core"]),
        ("day", ["Weekdays", "Weekends"]),
        ("trusted", ["by Ada"]),
        ("pinned", ["to the wall"]),
        ("type", ["memo"]),
        ("metadata", ["none"]),
        ("facts", ["It is red"]),
    ],
)
def test_a_column_that_only_shares_a_field_s_name_goes_to_metadata(imported, column, values):
    table = imported(f"text,{column}\n" + "".join(f"Figs,{value}\n" for value in values))
    objects = imported([{"text": "Figs", column: value} for value in values], "a.json")
    for found, source in (table, "a.csv"), (objects, "a.json"):
        assert found.records == [{"content": "Figs", "source": source, "metadata": {column: v}} for v in values]


def test_every_row_is_a_record_a_problem_or_a_count(imported):
    found = imported("My notes\ntext,cost\nFigs,1\n,\ntext,cost\n,2\nTotal,3\n")
    assert (found.contents, found.problems) == (["Figs"], ["a.csv, line 6: has no text in `text`."])
    reasons = "lines above a table's header", "blank rows", "repeats of a table's header", "rows of totals"
    assert found.reasons == dict.fromkeys(reasons, 1)
