"""Reads the public corpora, and brings their differing conventions to ours."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from anonymization.training.examples import Example, Label, Stretch

LABELS = {
    "PERSON": Label.PERSON,
    "ORGANIZATION": Label.ORGANIZATION,
    "LOCATION": Label.LOCATION,
    "ADDRESS": Label.LOCATION,
    "PETITIONER": Label.PARTY,
    "RESPONDENT": Label.PARTY,
    "GROUP": Label.SITE,
    "INN": Label.ORGANIZATION,
    "GRT": Label.NO_PERSON,
    "COURT": Label.NO_PERSON,
    "MRK": Label.MAYBE_ORGANIZATION,
    "PRODUCT": Label.MAYBE_ORGANIZATION,
    "OTH": Label.MAYBE_ORGANIZATION,
    "ORGPART": Label.MAYBE_ORGANIZATION,
    "LOCPART": Label.MAYBE_LOCATION,
    "PERPART": Label.ANY,
    "HANDLE": Label.ANY,
    "PRECEDENT": Label.ANY,
    "CREATIVE_WORK": Label.MAYBE_PERSON,
    "LIT": Label.MAYBE_PERSON,
    "RS": Label.MAYBE_ORGANIZATION,
}
TITLES = re.compile(
    r"(?:(?:mr|mrs|ms|miss|dr|prof|professor|sir|lord|lady|judge|justice|herrn?|frau|mme|mmes|mlle"
    r"|mm|me|madame|monsieur|mademoiselle|smt|shri|sri|president|général|docteur)\b\.?\s+|[-@]\s*)+",
    re.IGNORECASE,
)
MONSIEUR = re.compile(r"M\.\s+")
POSSESSIVE = re.compile(r"\s?['’]s?$")
LEGAL_FORM = re.compile(
    r",?\s+(?:(?:Pvt|Co|Pty)\.?,? )?(?:Inc|Ltd|Limited|LLC|L\.?P|LLP|Corp|GmbH|AG|S\.?A|S\.?p\.?A"
    r"|plc|e\. ?V)\.?$",
    re.IGNORECASE,
)
# Defined terms that some sets label as organizations. They name nobody.
GENERIC = frozenset(
    {"bank", "government", "court", "board", "commission", "company", "compagnie", "conseil"}
    | {"chambre", "empire", "lender", "borrower", "gouvernement", "cour"}
)
UNLABELLED_HANDLE = re.compile(r"((?<!\w)@\s?\w+|#\w+)")


def read_documents(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def read_corpus(path: Path) -> list[Example]:
    """Every twentieth document is left out, to measure on."""
    documents = read_documents(path)
    return [example_of(document) for row, document in enumerate(documents, 1) if row % 20]


def example_of(document: dict[str, Any]) -> Example:
    text, position = document["text"], 0
    example: Example = []
    for span in sorted(document["spans"], key=lambda span: (span["start"], -span["end"])):
        if span["start"] < position or span["type"] not in LABELS:
            continue
        example += _plain(text[position : span["start"]])
        name = text[span["start"] : span["end"]]
        example += _trimmed(name, LABELS[span["type"]], document["language"])
        position = span["end"]
    example += _plain(text[position:])
    return [stretch for stretch in example if stretch.text]


def _plain(text: str) -> Iterator[Stretch]:
    for index, part in enumerate(UNLABELLED_HANDLE.split(text)):
        yield Stretch(part, Label.ANY if index % 2 else Label.OUTSIDE)


def _trimmed(name: str, label: Label, language: str) -> Example:
    """Titles, legal forms and possessive endings stay outside a name."""
    if name.lower() in GENERIC:
        return [Stretch(name)]
    if label & Label.OUTSIDE:
        return [Stretch(name, label)]
    start, end = 0, len(name)
    if label & Label.PERSON:
        title = TITLES.match(name) or (MONSIEUR.match(name) if language == "fr" else None)
        start = title.end() if title else 0
    if ending := POSSESSIVE.search(name) or (label != Label.PERSON and LEGAL_FORM.search(name)):
        end = max(start, ending.start())
    return [Stretch(name[:start]), Stretch(name[start:end], label), Stretch(name[end:])]
