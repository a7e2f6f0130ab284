"""What each allow preset lets through, and what trimming leaves of a name."""

import pytest

from anonymization.engine.allow_presets import cleared
from anonymization.engine.finds import Find
from anonymization.engine.policy import Policy
from anonymization.engine.trimming import trim
from anonymization.engine.vocabulary import is_common, listed

DEFAULT = Policy().allow_presets
PERSON, ORGANIZATION, LOCATION = "PERSON", "ORGANIZATION", "LOCATION"


def found(marked, entity_type):
    text = marked.replace("⟦", "").replace("⟧", "")
    return text, Find(marked.index("⟦"), marked.index("⟧") - 1, entity_type, 0.9, "test")


@pytest.mark.parametrize(
    ("preset", "entity_type", "marked"),
    [
        ("labels", PERSON, "Können ⟦Sie⟧ helfen?"),
        ("labels", PERSON, "⟦BENUTZER⟧: Hallo"),
        ("labels", LOCATION, "⟦Ville⟧ : Dijon"),
        ("labels", ORGANIZATION, "⟦Annex IV⟧"),
        ("labels", LOCATION, "siehe ⟦Position 2⟧"),
        ("labels", ORGANIZATION, "⟦the Borrower⟧ shall"),
        ("labels", PERSON, "Thank you, Mr ⟦Chairman⟧"),
        ("labels", PERSON, "a breach of ⟦Art⟧. 8 ECHR"),
        ("labels", PERSON, "signs of ⟦Parkinson⟧'s disease"),
        ("jurisdictions", LOCATION, "a visa for ⟦Jordan⟧"),
        ("jurisdictions", LOCATION, "in den ⟦Vereinigten Staaten⟧"),
        ("jurisdictions", LOCATION, "aux ⟦ETATS-UNIS⟧"),
        ("jurisdictions", LOCATION, "⟦Deutschlands⟧ Nachbarn"),
        ("jurisdictions", LOCATION, "under ⟦New York⟧ law"),
        ("jurisdictions", LOCATION, "the ⟦State of New York⟧"),
        ("jurisdictions", LOCATION, "im Kanton ⟦Zürich⟧"),
        ("jurisdictions", LOCATION, "a ⟦Delaware⟧ LLC"),
        ("public_bodies", ORGANIZATION, "Art. 8 ⟦ECHR⟧"),
        ("public_bodies", ORGANIZATION, "des ⟦Bundesgerichts⟧"),
        ("public_bodies", ORGANIZATION, "the ⟦Supreme Court of New South Wales⟧"),
        ("public_bodies", ORGANIZATION, "la ⟦Cour d’appel de Lyon⟧"),
        ("public_bodies", ORGANIZATION, "the ⟦Equality Act 2010⟧"),
        ("public_bodies", ORGANIZATION, "European Court of ⟦Human Rights⟧"),
        ("technology", ORGANIZATION, "an index in ⟦PostgreSQL 16⟧"),
        ("technology", ORGANIZATION, "Is ⟦Julia⟧ faster than C?"),
        ("technology", ORGANIZATION, "on ⟦Google Cloud Run⟧"),
        ("technology", ORGANIZATION, "open ⟦Microsoft⟧ Excel"),
        ("published_cases", "CASE_NUMBER", "See ⟦Roe v. Wade, 410 U.S. 113⟧ (1973)"),
        ("published_cases", PERSON, "See ⟦Roe⟧ v. Wade, 410 U.S. 113"),
        ("published_cases", "CASE_NUMBER", "⟦BGE 140 III 86⟧"),
    ],
)
def test_a_preset_clears_its_words(preset, entity_type, marked):
    text, find = found(marked, entity_type)
    assert cleared(text, find, [preset])
    assert not cleared(text, find, [])


@pytest.mark.parametrize(
    ("entity_type", "marked"),
    [
        (PERSON, "⟦Julia⟧ has cancer"),
        (PERSON, "tell ⟦Jordan⟧ and Chad"),
        (PERSON, "Mr ⟦He⟧ called"),
        (PERSON, "Frau ⟦Mutter⟧ kommt"),
        (PERSON, "⟦Phil⟧ called"),
        (PERSON, "I spoke to ⟦Art⟧. He is 8."),
        (PERSON, "⟦He Xi⟧ called"),
        (PERSON, "⟦Swift⟧ called"),
        (LOCATION, "Mr ⟦Holland⟧ called"),
        (LOCATION, "her flat in ⟦Nice⟧"),
        (LOCATION, "his flight to ⟦Darwin⟧"),
        (PERSON, "⟦Anna⟧'s disease"),
        (PERSON, "⟦Anna Parkinson⟧'s disease"),
        (PERSON, "⟦Customer Quill⟧"),
        (PERSON, "⟦Patient 4821397⟧"),
        (PERSON, "⟦Ines Varga⟧ relies on Roe v. Wade, 410 U.S. 113"),
        (LOCATION, "She lives in ⟦Zürich⟧."),
        (LOCATION, "He moved to ⟦New York⟧. Law school starts soon"),
        (LOCATION, "born in ⟦Phoenix⟧"),
        (LOCATION, "on ⟦Texas Street⟧"),
        (ORGANIZATION, "⟦Delaware Dental Partners⟧"),
        (ORGANIZATION, "⟦Supreme Court Cleaners⟧"),
        (ORGANIZATION, "⟦Larkmead Court⟧"),
        (ORGANIZATION, "⟦Python Plumbing⟧"),
        (ORGANIZATION, "⟦Cloud Services⟧"),
        (ORGANIZATION, "⟦Phoenix⟧ GmbH"),
        (ORGANIZATION, "She works at ⟦Slack⟧."),
        (ORGANIZATION, "⟦Apple⟧ is buying us."),
        ("CASE_NUMBER", "No. ⟦1:24-cv-00123⟧"),
        ("SECRET", "password: ⟦python⟧"),
    ],
)
def test_no_preset_clears_what_could_identify_someone(entity_type, marked):
    assert not cleared(*found(marked, entity_type), [*DEFAULT, "published_cases"])


def test_published_cases_are_masked_by_default():
    assert not cleared(*found("⟦Roe v. Wade, 410 U.S. 113⟧", "CASE_NUMBER"), DEFAULT)


@pytest.mark.parametrize("listing", ["jurisdictions", "public_bodies", "technology"])
def test_only_labels_clears_a_person(listing):
    presets = [preset for preset in DEFAULT if preset != "labels"]
    for entry in listed(listing):
        assert not cleared(*found(f"⟦{entry}⟧", PERSON), presets)
        assert cleared(*found(f"⟦{entry}⟧", ORGANIZATION), presets), entry


@pytest.mark.parametrize(
    ("entity_type", "value", "names"),
    [
        (PERSON, "Herr Prof. Dr. med. Ansel Duvoir", ["Ansel Duvoir"]),
        (PERSON, "Dott.ssa Ines Varga", ["Ines Varga"]),
        (PERSON, "Ms Halloway’s", ["Halloway"]),
        (PERSON, "Name: Tomas Quill, Esq.", ["Tomas Quill"]),
        (PERSON, '**"Tomas Quill"**,', ["Tomas Quill"]),
        (PERSON, "Tomas Quill | Priya Oakhurst", ["Tomas Quill", "Priya Oakhurst"]),
        (PERSON, "Tomas\nQuill", ["Tomas\nQuill"]),
        (PERSON, "Phil Oakhurst", ["Phil Oakhurst"]),
        (PERSON, "van der Plas", ["van der Plas"]),
        (PERSON, "Rene\u0301", ["Rene\u0301"]),
        (PERSON, "per lindqvist", ["per lindqvist"]),
        (PERSON, "Ji-woo Im", ["Ji-woo Im"]),
        (ORGANIZATION, "Brandt GmbH & Co. KG", ["Brandt"]),
        (ORGANIZATION, "Quill Holdings, Inc.", ["Quill Holdings"]),
        (ORGANIZATION, "dell'Oduya S.p.A.", ["Oduya"]),
        (ORGANIZATION, "Quill (Europe)", ["Quill (Europe)"]),
        (LOCATION, "of the", []),
        (LOCATION, "2019", []),
        (LOCATION, "--", []),
        ("EMAIL_ADDRESS", "dr.x@example.org", ["dr.x@example.org"]),
    ],
)
def test_trimming_leaves_the_name(entity_type, value, names):
    text, find = found(f"so ⟦{value}⟧ too", entity_type)
    assert [text[part.start : part.end] for part in trim(text, find)] == names


def test_everyday_words_are_common_and_ordinary_names_are_not():
    assert all(map(is_common, ["lease", "THE", "Rechnung", "STRASSE", "toujours", "grazie"]))
    names = "Smith Brown Taylor Müller Schneider Fischer Martin Dubois Rossi Anna Peter Marie Julia"
    assert not any(map(is_common, names.split()))


@pytest.mark.parametrize(
    ("text", "end", "names"),
    [
        ("Pay Wren Halloway", 17, ["Wren Halloway"]),
        ("Ask Wren Halloway", 3, []),
        ("Priya Oakhurst paid", 19, ["Priya Oakhurst"]),
        ("Sue Oakhurst", 12, ["Sue Oakhurst"]),
        ("John brown", 10, ["John brown"]),
    ],
)
def test_a_verb_beside_a_name_stays_in_clear(text, end, names):
    finds = trim(text, Find(0, end, "PERSON", 1.0, "tagger"))
    assert [text[find.start : find.end] for find in finds] == names
