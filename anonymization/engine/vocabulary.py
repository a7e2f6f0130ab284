"""The word lists in words/, and the one spelling under which a word is looked up in them."""

import re
import unicodedata
from functools import cache
from importlib.resources import files

_ACCENTS = re.compile("[\u0300-\u036f]")
WORD = re.compile(r"[^\W_]+[+#]*")


def spelling(text: str) -> str:
    """Lower case, without accents or punctuation: "Cour d'Appel" is "cour d appel"."""
    plain = text.casefold()
    if not plain.isascii():
        plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", plain))
    return " ".join(WORD.findall(plain))


def entries(listing: str) -> list[str]:
    """The entries of a listing, in which commas and line ends separate."""
    return [entry for part in re.split("[,\n]", listing) if (entry := part.strip())]


def _read(name: str) -> str:
    text = files(__package__).joinpath(f"words/{name}.txt").read_text(encoding="utf-8")
    return re.sub(r"(?m)^#.*", "", text)


def listed(name: str) -> list[str]:
    """The entries of words/NAME.txt as they are written there."""
    return entries(_read(name))


@cache
def words(name: str) -> frozenset[str]:
    """The spellings of the entries of words/NAME.txt."""
    return frozenset(map(spelling, listed(name)))


@cache
def _common() -> frozenset[str]:
    return frozenset(_read("common").casefold().split())


def is_common(word: str) -> bool:
    """Whether it is an everyday English, German, French or Italian word, in any case.

    Accents count here: "René" is not "rene".
    """
    return word.casefold() in _common()
