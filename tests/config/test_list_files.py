import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonymization.policies.list_files import export, read_file, read_pasted
from anonymization.policies.lists import checked, identity
from anonymization.policies.versions import Entry

TYPED = [("Meier, Anna", "PERSON"), ("Zürcher Mühlen AG", "CLIENT"), ("Nightjar", "CODE_NAME")]
NAMES = [value for value, _ in TYPED]


def read(content):
    raw = content if isinstance(content, bytes) else content.encode()
    return read_file(io.BytesIO(raw), "deny")


def values(preview):
    return [entry.value for entry in preview.entries]


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        'value,type\n"Meier, Anna",PERSON\nZürcher Mühlen AG,CLIENT\nNightjar,CODE_NAME',
        "\ufeffName;Typ\r\nMeier, Anna;Person\r\n;\r\n"
        "Zürcher Mühlen AG;client\r\nNightjar;Code name",
        "sep=;\nType;Value\nPERSON;Meier, Anna\nCLIENT;Zürcher Mühlen AG\ncode-name;Nightjar\n",
        "Clients 2027\n\nNo\tName\tType\n1\tMeier,\xa0Anna\tPERSON\n"
        "2\t Zu\u0308rcher  Mühlen AG \tCLIENT\n3\tNightjar\tCODE_NAME\n4\tNIGHTJAR\tCODE_NAME",
        workbook([["Clients"], [], [None, "Name", "Type"], *([None, *row] for row in TYPED)]),
    ],
    ids=["clean", "german-excel", "stated-separator", "report", "xlsx"],
)
def test_a_typed_list_reads_the_same_however_it_was_saved(content):
    assert [(entry.value, entry.type) for entry in read(content).entries] == TYPED


@pytest.mark.parametrize("above", ["", "value{0}type\n"])
@pytest.mark.parametrize("separator", [",", ", ", ";", "\t"])
def test_typed_rows_need_no_header_and_can_be_pasted(above, separator):
    text = f"{above}Quill{{0}}CLIENT\nNightjar{{0}}CODE_NAME".format(separator)
    expected = [Entry("deny", "Quill", "CLIENT"), Entry("deny", "Nightjar", "CODE_NAME")]
    assert read(text).entries == read_pasted(text, "deny").entries == expected


@pytest.mark.parametrize("above", [[], ["Quill AG", "Tasker"]])
def test_a_name_that_begins_with_a_heading_is_an_entry(above):
    lines = [*above, "Kunde, Anna", "MEIER, TOM"]
    text = "\n".join(lines)
    assert values(read(text)) == values(read_pasted(text, "deny")) == lines
    assert f"Row {len(above) + 1} was read as an entry" in read(text).left_out[0]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Ort\nQuill AG,Bern\nTasker,Basel",
        "Name, Branche\nQuill AG, Bau\nTasker, Recht",
        "Kunde,Branche\nQuill AG,Bau\nTasker,Recht",
        "Kunde;Branche\nQuill AG;Bau, Holz\nTasker;Recht",
        'Name\tAdresse\nQuill AG\t"Weg 1\nBern"\nTasker\tBasel',
        "Kunden;;\nStand 2027;;\n;;\nNr;Name;Ort\n1;Quill AG;Bern\n2;Tasker;Basel",
        "Mandant:;Kanzlei Moser;\n;;\nNr;Name;Ort\n1;Quill AG;Bern\n2;Tasker;Basel",
        "Name;Umsatz\nQuill AG;1.200,50\nTasker;300\nSumme;1.500,50 €",
        "Name;Umsatz\nQuill AG;CHF 1'200.5\nTasker;\nTotal;CHF 1'200.50",
        "Nr;Name\n1;Quill AG\n2;Tasker\nTotal;2",
        "Quill AG\nTasker\n\nTotal: 2 clients",
    ],
)
def test_a_report_gives_its_list_and_says_what_else_it_held(text):
    for preview in read(text), read_pasted(text, "deny"):
        assert values(preview) == ["Quill AG", "Tasker"]
        assert "left out" in preview.left_out[-1]


def test_a_client_named_total_is_kept():
    preview = read("Name;Umsatz\nQuill;5\nTasker;6\nTotal;70")
    assert values(preview) == ["Quill", "Tasker", "Total"]
    assert "Row 4 was read as an entry" in preview.left_out[-1]


def test_the_columns_and_rows_that_give_no_entry_are_named():
    preview = read("Vorname;Familienname;E-Mail\nAnna;Meier;am@example.ch\n;;info@example.ch")
    assert values(preview) == ["Anna Meier"]
    assert preview.left_out == [
        "The values come from Vorname with Familienname. Columns that were left out: E-Mail.",
        "Rows with no value were left out: 3.",
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Quill AG;Bern\nTasker;Basel", "Row 1 has several columns"),
        ("Quill, Tasker, Moser", "Row 1 has several columns"),
        ("Meier, Anna\nMoser,Tom\nLind, Ada", "Row 2 has a comma that could start a column"),
        ("Vorname;Name;Firmenname\nAnna;Meier;\n;;Quill AG", "Vorname with Name, Firmenname"),
        ("Name;Ort\nQuill;Bern\n;\nOrt;Firma\nBasel;Tasker", "Row 4 is a second header"),
        ("Kunden;;\n;;\nKürzel;Partei;Sitz\nQ;Quill;Bern", "Row 3 has more columns"),
    ],
)
def test_unclear_lines_are_refused_pasted_or_not(refusal, text, words):
    assert words in str(refusal(read, text))
    assert words in str(refusal(read_pasted, text, "deny"))


def test_quotes_keep_a_comma_in_its_value():
    assert values(read_pasted('"2,4-D"\nMeier, Anna', "deny")) == ["2,4-D", "Meier, Anna"]


@pytest.mark.parametrize("above", ["Name\n", "Our clients\n\nname\n", "# Exported\nclient:\n"])
@pytest.mark.parametrize("line", ["{}", '"{}"', "{};"])
def test_one_column_keeps_its_commas(above, line):
    assert values(read(above + "\n".join(map(line.format, NAMES)))) == NAMES


@pytest.mark.parametrize(
    "line", ["{}", '"{}"', "- {}", "- **{}**", "• {}", "1. {}", "{};", "  {}\r"]
)
def test_lines_as_people_type_them(line):
    text = "\n".join(map(line.format, NAMES))
    assert values(read(text)) == values(read_pasted(text, "deny")) == NAMES


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Name;Vorname;Ort\nMeier;Anna;Bern", ["Anna Meier"]),
        ("Quill\nClient\nTasker", ["Quill", "Client", "Tasker"]),
        ("Client 1\n1. FC Basel", ["Client 1", "1. FC Basel"]),
        (workbook([["value"], [7712045.0]]), ["7712045"]),
    ],
    ids=["split-names", "heading-as-entry", "numbers", "xlsx-number"],
)
def test_what_is_a_value(content, expected):
    assert values(read(content)) == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("Zürcher".encode("cp1252"), "CSV UTF-8"),
        ("Zürcher".encode("utf-16"), "CSV UTF-8"),
        (b"PK\x03\x04 broken", "not an xlsx"),
        ("", "no values"),
        ("Anna,Meier,Bern", "Row 1 has several columns"),
        ("value,type\nQuill,CLIENT\nMeier, Anna,PERSON", "Row 3 has more columns"),
        ("Quill AG;Kunde\nTasker;Gegner\nMoser;Kunde", "has no header"),
        ('name\nMoser\n"Quill AG\nTasker\n', "Row 3 has a quote that never closes"),
        ("name,client\nQuill,Tasker", "Several columns"),
        ("value,type\nQuill,CLIENT\nquill,PARTY", "Row 3, type: This value is also listed"),
        ("value\n" + "x" * 501, "Row 2, value"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_an_unclear_file_is_refused_with_its_cause(refusal, content, words):
    assert words in str(refusal(read, content))


def test_the_preview_flags_everyday_words_and_what_it_left_out():
    rows = [["name"], ["Table"], ["Zurbriggen"], ["Haus"], ["table"]]
    preview = read(workbook(rows, [["Ask before changing"]]))
    assert (preview.everyday, preview.repeated) == (["Table", "Haus"], 1)
    assert "Sheet 3" in preview.left_out[-1]


@given(st.lists(st.text("aé1 ,;\"'=+-@|#`", max_size=6).map(lambda s: s + "x"), min_size=1))
def test_an_export_reads_back_and_runs_no_formula(texts):
    entries = list({identity(e): e for e in (checked(Entry("deny", t)) for t in texts)}.values())
    exported = export(entries)
    assert read(exported).entries == entries
    assert not any(row[0][0] in "=+-@" for row in csv.reader(exported.decode().splitlines()))
