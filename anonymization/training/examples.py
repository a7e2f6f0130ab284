"""A labelled text, as a row of stretches that each say which labels are right for them."""

from enum import IntFlag
from typing import NamedTuple


class Label(IntFlag):
    """Several flags mean that any of them is right: sources differ in what they label."""

    OUTSIDE = 1
    PERSON = 2
    ORGANIZATION = 4
    LOCATION = 8
    MAYBE_PERSON = OUTSIDE | PERSON
    MAYBE_ORGANIZATION = OUTSIDE | ORGANIZATION
    MAYBE_LOCATION = OUTSIDE | LOCATION
    SITE = ORGANIZATION | LOCATION
    PARTY = PERSON | ORGANIZATION
    NO_PERSON = OUTSIDE | ORGANIZATION | LOCATION
    ANY = OUTSIDE | PERSON | ORGANIZATION | LOCATION


class Stretch(NamedTuple):
    text: str
    label: Label = Label.OUTSIDE


Example = list[Stretch]


def text_of(example: Example) -> str:
    return "".join(stretch.text for stretch in example)
