"""A document's language only groups the results: detection never needs it."""

import re

from anonymization.evaluation.documents import UNKNOWN_LANGUAGE
from anonymization.evaluation.labels import label_name

NAMES = {
    "en": "English",
    "de": "German",
    "fr": "French",
    "it": "Italian",
    UNKNOWN_LANGUAGE: "Not given",
}
_SPELLINGS = {
    "en": "ENG ENGLISH ENGLISCH ANGLAIS INGLESE",
    "de": "DEU GER GERMAN DEUTSCH ALLEMAND TEDESCO",
    "fr": "FRA FRE FRENCH FRANZOSISCH FRANCAIS FRANCESE",
    "it": "ITA ITALIAN ITALIENISCH ITALIEN ITALIANO",
}
_CODE_OF = {word: code for code, words in _SPELLINGS.items() for word in words.split()}


def language_code(typed: str) -> str:
    """`de` for `DE`, `de-CH` and `German`."""
    name = label_name(typed).partition("_")[0] or UNKNOWN_LANGUAGE
    code = _CODE_OF.get(name, name.lower())
    if not re.fullmatch("[a-z]{2,3}", code):
        raise ValueError("The language must be a code such as en or de-CH.")
    return code
