"""Whether a name is that of a court, an authority or a statute, from how such names are built."""

import re

from anonymization.engine.vocabulary import words

# All of these read spellings (see vocabulary.spelling).
_HEAD = re.compile(
    r"\b(?:courts?|tribunale?|circuit|ministry|department of|parliament|government|code|amendment"
    r"|constitution|cour|ministere|parlement|gouvernement|conseil de prud|corte|ministero"
    r"|parlamento|governo|codice|\w*(?:gericht|gerichtshof|ministerium|gesetz|gesetzbuch)(?:e?s)?"
    r"|\w{4,}(?:ordnung|behorde|anwaltschaft|amt|amte?s)|amt|obligationenrechts?)\b"
)
_WITH_ITS_SEAT = re.compile(
    r"(?:\w+gerichts?|olg|lg|finanzamt|staatsanwaltschaft)(?: \w+)(?: am \w+)?"
    r"|(?:cour d appel|tribunal(?: judiciaire| administratif| de commerce)?) d[eu]? \w+"
    r"|(?:tribunale|corte d appello|corte di appello|procura) di \w+"
    r"|\w+ (?:crown|county|district|regional|magistrates|high) court|\w+ court of appeal"
)
_STATUTE = re.compile(r"(?:\w+ ){1,8}(?:act|directive)(?: of)?(?: \d{4})?")


def is_public_body(name: str) -> bool:
    if name in words("public_bodies") or _WITH_ITS_SEAT.fullmatch(name) or _STATUTE.fullmatch(name):
        return True
    rest, heads = _HEAD.subn(" ", name)
    return heads > 0 and is_built_of(rest, "public_words", "jurisdictions", "city_states")


def is_built_of(name: str, *listings: str) -> bool:
    """Whether it is nothing but entries of these word lists, and numbers."""
    parts = name.split()
    reached = {0}
    for start in range(len(parts)):
        for end in range(start + 1, min(start + 5, len(parts)) + 1) if start in reached else ():
            entry = " ".join(parts[start:end])
            if re.fullmatch(r"v?\d{1,4}(?:st|nd|rd|th)?", entry) or any(
                entry in words(listing) for listing in listings
            ):
                reached.add(end)
    return len(parts) in reached
