import csv
import io
import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anonymization.evaluation.documents import Document
from anonymization.evaluation.generated import generated_documents
from anonymization.evaluation.labels import label_name, suggested_type
from anonymization.evaluation.preview import Preview
from anonymization.evaluation.readers.files import SUFFIXES, read_files
from anonymization.evaluation.readers.problems import CorpusError
from anonymization.evaluation.readers.prose import PART_CHARACTERS
from tests.evaluation.files import docx, json_lines, pdf, xlsx

FIRST = "Zoë Marti called Helvo AG, twice; Marti was calm."
SECOND = "Nothing to see here."
EXPECTED = [
    (FIRST, [("Zoë Marti", "PERSON"), ("Helvo AG", "ORGANIZATION"), ("Marti", "PERSON")]),
    (SECOND, []),
]
ROWS = [["text", "person", "company"], [FIRST, "Zoë Marti; Marti", "Helvo AG"], [SECOND, "", ""]]
SPANS = [(0, 9, "PERSON"), (17, 25, "ORGANIZATION"), (34, 39, "PERSON")]
RECORDS = [
    {"text": FIRST, "spans": [{"start": s, "end": e, "type": t} for s, e, t in SPANS]},
    {"text": SECOND, "spans": []},
]
TOKENS = """Zoë B-PER|Marti I-PER|called O|Helvo B-ORG|AG I-ORG|, O|twice O|; O|Marti B-PER|was O\
|calm O|. O||Nothing O|to O|see O|here O|. O""".replace("|", "\n")


def read(name, data):
    preview = Preview()
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return list(preview.counting(read_files([(name, file)]))), preview


def values(name, data):
    documents, preview = read(name, data)
    typed = [document.with_types(preview.types({})) for document in documents]
    return [(d.text, [(d.text[x.start : x.end], x.type) for x in d.labels]) for d in typed]


def problems(name, data):
    with pytest.raises(CorpusError) as caught:
        read(name, data)
    return [str(problem) for problem in caught.value.problems]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def lines(records, **options):
    return "".join(json.dumps(record, ensure_ascii=False, **options) + "\n" for record in records)


def nfd(text):
    return unicodedata.normalize("NFD", text)


def columns(layout):
    rows = (line.split() for line in TOKENS.split("\n"))
    return "\n".join(layout.format(n, *row) if row else "" for n, row in enumerate(rows, 1))


SAME_CORPUS = {
    "json lines": ("a.jsonl", lines(RECORDS)),
    "json lines from Windows": ("A.JSONL", "\ufeff" + lines(RECORDS).replace("\n", "\r\n\r\n")),
    "json lines from a chat": ("a.jsonl", f"```json\n{lines(RECORDS)}```"),
    "json lines with split accents": ("a.jsonl", nfd(lines(RECORDS))),
    "a json array": ("a.json", json.dumps(RECORDS, indent=2)),
    "json with triples": (
        "a.jsonl",
        lines([{"Text": FIRST, "label": SPANS}, {"Text": SECOND, "label": []}]).replace(
            '"PERSON"', '" per."'
        ),
    ),
    "conll": ("a.conll", TOKENS),
    "conll named .txt": ("train.txt", TOKENS.replace("\n", " \r\n")),
    "conll with phrase tags": ("a.conll", columns("{1} NN I-NP {2}")),
    "conll with numbered tokens": ("a.tsv", "# source\n" + columns("{0}\t{1}\t{2}\tO")),
    "iob1": ("a.iob", TOKENS.replace("B-", "I-")),
    "bioes": ("a.bio", TOKENS.replace("I-", "E-").replace("Marti B-", "Marti S-")),
    "csv": ("a.csv", table(ROWS)),
    "csv from a Swiss Excel": ("a.csv", "\ufeffsep=;\r\n" + table(ROWS, delimiter=";") + ";;\r\n"),
    "tsv": ("a.tsv", table(ROWS, delimiter="\t", quoting=csv.QUOTE_ALL)),
    "csv with split accents": ("a.csv", nfd(table(ROWS))),
    "csv with a title": ("a.csv", table([["Our test set"], [], *ROWS[:2], [], ROWS[2]])),
    "csv typed by hand": (
        "a.csv",
        f'Firma , Personen , TEXT\nhelvo  ag, "Zoë Marti, Marti", "{FIRST} "\n-,n/a,{SECOND}',
    ),
    "csv with a value in each row": (
        "a.csv",
        table(
            [
                ["Text", "Value", "Type"],
                [FIRST, "Zoë Marti", "person"],
                [FIRST, "Helvo AG", "Org"],
                ["", "Marti", "person"],
                [SECOND],
            ]
        ),
    ),
    "xlsx": ("a.xlsx", xlsx(ROWS)),
    "xlsx behind notes": ("a.xlsx", xlsx([["Read me"]], [[], *([None, *row] for row in ROWS)])),
}


@pytest.mark.parametrize(("name", "data"), SAME_CORPUS.values(), ids=SAME_CORPUS)
def test_a_corpus_is_the_same_however_it_was_saved(name, data):
    assert values(name, data) == EXPECTED


def test_an_export_reads_back_as_it_was():
    documents = list(generated_documents(16))
    again, _ = read("a.jsonl", json_lines(documents))
    assert [document[1:] for document in again] == [document[1:] for document in documents]


def test_a_column_of_remarks_is_left_out_and_one_of_values_is_scored():
    rows = [["id", "lang", "text", "remark", "code name"], ["7", "de-CH", FIRST, "ok", "Helvo"]]
    [document], preview = read("a.csv", table(rows))
    assert (document.name, document.language) == ("a.csv, 7", "de")
    assert preview.types({}) == {"CODE_NAME": "CODE_NAME"}
    assert preview.notes == [
        "a.csv: The column REMARK is left out, since most of its cells are not in their text."
    ]


def test_a_title_that_says_document_is_no_header():
    assert values("a.csv", table([["Document", "Export 2027"], [], *ROWS])) == EXPECTED


def test_a_sheet_with_no_column_of_texts_is_named():
    _, preview = read("a.xlsx", xlsx(ROWS, [["Notiz", "Person"], [FIRST, "Marti"]], []))
    assert preview.notes == ["a.xlsx: Sheet 2 is left out, since no column is named text."]


def test_a_value_is_labelled_wherever_it_stands_whole():
    text = "Ann, ANN and Ann\nLee planned it; ann did not."
    assert values("a.xlsx", xlsx([["text", "name"], [text, "Ann\nAnn Lee"]])) == [
        (text, [("Ann", "PERSON"), ("ANN", "PERSON"), ("Ann\nLee", "PERSON")])
    ]


def test_conll_documents_keep_their_sentences_together():
    assert values("a.conll", f"-DOCSTART- O\n\n{TOKENS}\n-DOCSTART- O\n# O\nBern B-LOC") == [
        (f"{FIRST}\n{SECOND}", EXPECTED[0][1]),
        ("# Bern", [("Bern", "LOCATION")]),
    ]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.jsonl", lines([{"text": FIRST}])),
        ("a.csv", table([["Text"], [FIRST]])),
        ("a.txt", FIRST),
    ],
)
def test_no_labels_is_not_the_same_as_nothing_to_label(name, data):
    assert [(d.text, d.labels) for d in read(name, data)[0]] == [(FIRST, None)]


def test_docx_gives_all_its_text_once():
    def run(text):
        return f"<w:r><w:t>{text}</w:t></w:r>"

    box = f"<mc:Choice>{run('Box')}</mc:Choice><mc:Fallback>{run('Box')}</mc:Fallback>"
    body = (
        f"<w:p><w:tabs><w:tab/></w:tabs>{run('Zoë Ma')}<w:ins>{run('rti')}</w:ins></w:p>"
        f"<w:tbl><w:tc><w:p>{run('Tel')}<w:tab/>{run('1')}</w:p></w:tc></w:tbl><w:p>{box}</w:p>"
    )
    [document], _ = read("a.docx", docx(footer1=f"<w:p>{run('Helvo AG')}</w:p>", document=body))
    assert document == Document("a.docx", "und", "Zoë Marti\nTel\t1\nBox\nHelvo AG", None)


def test_pdf_gives_its_pages():
    [document], _ = read("a.pdf", pdf(FIRST, SECOND))
    assert document.text == f"{FIRST}\n\n{SECOND}"


def test_a_long_text_is_cut_between_paragraphs():
    text = "\n\n".join([FIRST * 9] * 120)
    parts, _ = read("a.txt", text.replace("\n", "\r\n"))
    assert [part.name for part in parts] == ["a.txt", "a.txt, part 2", "a.txt, part 3"]
    assert max(len(part.text) for part in parts) <= PART_CHARACTERS
    assert "\n\n".join(part.text for part in parts) == text


def span(**fields):
    return {"text": FIRST, "spans": [{"start": 0, "end": 9, "type": "PERSON"} | fields]}


def test_every_bad_line_is_reported_with_its_number_and_cause():
    bad = [span(end=99), span(start=9), span(start="x"), span(text="Zoë"), {"spans": []}, 5]
    data = lines([RECORDS[0], *bad, span() | {"language": "12"}])
    said = problems("a.jsonl", data + '{"text": "Zoë Marti')
    assert [line.split(": ")[0] for line in said] == [f"a.jsonl, line {n}" for n in range(2, 10)]
    causes = [
        "ends after the text, which has 49 characters",
        "end after that",
        "spans.0.start: Input should be a valid integer",
        "does not point at its value",
        "text: Field required",
        "must be a JSON object",
        "a code such as en",
        "not valid JSON",
    ]
    assert all(cause in line for cause, line in zip(causes, said, strict=True))
    assert "Marti" not in "".join(said)


def test_offsets_that_cut_words_are_pointed_out():
    assert read("a.jsonl", lines(RECORDS))[1].notes == []
    [note] = read("a.jsonl", lines([span(end=8)]))[1].notes
    assert note.startswith("a.jsonl: 1 of 1 spans start or end inside a word.")


LONG_FORM = [["text", "value", "type"], [FIRST, "Marti", "PER"], [SECOND], [FIRST, "Helvo", "ORG"]]
REFUSED = {
    "a value that is not there": ("a.csv", table([*ROWS, [SECOND, "Marti"]]), "row 4: A value in"),
    "an unquoted comma": ("a.csv", table(ROWS) + "Hi, you, two, there", "row 4: It has more cells"),
    "no text column": ("a.csv", "person,company\nMarti,Helvo", "No column is named text"),
    "rows of one text apart": ("a.csv", table(LONG_FORM), "row 4: Its text was also in row 2"),
    "a value with no type": ("a.csv", table([LONG_FORM[0], [FIRST, "Marti"]]), "has no type"),
    "a token with no tag": ("a.conll", TOKENS.replace("calm O", "calm"), "line 11: Column 2"),
    "no tags": ("a.conll", FIRST, "No column holds tags"),
    "empty": ("a.jsonl", "\n", "holds no documents"),
    "only a header": ("a.csv", "text,person", "holds no documents"),
    "a scan": ("a.pdf", pdf(""), "run text recognition"),
    "a locked pdf": ("a.pdf", pdf(FIRST, password="secret"), "has a password"),
    "a damaged pdf": ("a.pdf", pdf(FIRST)[:90], "it is damaged"),
    "an old Word file": ("a.docx", b"\xd0\xcf\x11\xe0", "not a DOCX file"),
    "a zip bomb": ("a.docx", docx(document=" " * (51 << 20)), "unpacks to over 50 MB"),
    "another format": ("a.doc", b"", "must end in one of"),
    "a long text": ("a.jsonl", lines([{"text": "x" * 1_000_001}]), "at most 1000000 characters"),
    "a long line": ("a.jsonl", "x" * 9_000_000, "line 1: It has over 8,000,000"),
    "many labels": ("a.conll", "".join(f"a B-T{n}\n" for n in range(300)), "200 different labels"),
}


@pytest.mark.parametrize(("name", "data", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_its_cause(name, data, cause):
    [said] = problems(name, data)
    assert cause in said and "Marti" not in said


@settings(max_examples=150)
@given(st.sampled_from(SUFFIXES), st.sampled_from(list(SAME_CORPUS.values())), st.data())
def test_a_damaged_file_is_read_or_refused_but_never_a_crash(suffix, sample, data):
    name, content = sample
    content = content.encode() if isinstance(content, str) else content
    cut = data.draw(st.integers(0, len(content)))
    damaged = content[:cut] + data.draw(st.binary(max_size=3)) + content[cut + 1 :]
    try:
        documents, _ = read(data.draw(st.sampled_from([name, name, "a" + suffix])), damaged)
    except CorpusError as error:
        assert error.problems
    else:
        assert all(0 <= x.start < x.end <= len(d.text) for d in documents for x in d.labels or ())


@pytest.mark.parametrize(
    ("label", "ours"),
    [
        ("PER", "PERSON"),
        ("Person 2", "PERSON"),
        ("E-Mails", "EMAIL_ADDRESS"),
        ("Société", "ORGANIZATION"),
        ("ＩＢＡＮ.", "IBAN"),
        ("LOCderiv", None),
        ("date", None),
        ("patient 1", "PATIENT1"),
        ("顧客", "CONFIDENTIAL"),
    ],
)
def test_suggested_types(label, ours):
    assert suggested_type(label_name(label)) == ours
