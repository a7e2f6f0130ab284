"""The allow presets: finds that identify nobody, and that the model needs for its answer."""

import re
from collections.abc import Callable, Collection
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import ahocorasick

from anonymization.engine.deadline import Deadline
from anonymization.engine.entity_types import NAMES
from anonymization.engine.finds import Find
from anonymization.engine.public_bodies import is_built_of, is_public_body
from anonymization.engine.trimming import legal_form_pattern
from anonymization.engine.vocabulary import spelling, words

if TYPE_CHECKING:
    from anonymization.engine.recognizers.base import Recognizer

LONGEST = 160  # characters; nothing that a preset allows is longer
SURROUNDINGS = 80

_SHORT_NUMBER = re.compile(
    r"(?: [Nn][or°]\.?)? #?(?:\d{1,3}[a-zA-Z]?|[IVX]{1,4})(?:\.\d{1,2}){0,2}$"
)
_CITED_NUMBER = re.compile(r"\. ?\d")
_HONORIFIC = re.compile(r"\b(?:Mr|Mrs|Ms|Miss|Dr|Prof|Herrn?|Frau|Mme|Madame|Monsieur|Sig)\.? $")
_ARTICLE = re.compile(r"(?i)^(?:(?:the|der|die|das|dem|den|le|la|les|il|lo) |l['’])")
# What makes a name someone's employer, party or home. These read spellings.
_TIES = re.compile(
    r"\b(?:(?:work|works|worked|working|job|intern|employee|engineer|manager|director) (?:at|for)"
    r"|(?:employed|hired|fired|sued) by|employer|our client|my client|sue|sued|suing|joined|versus"
    r"|(?:arbeite\w*|angestellt|tatig)(?: \w+){0,3} bei|arbeitgeber\w*|mandantin|firma"
    r"|(?:travaill\w+|salariee?|employee?)(?: \w+){0,3} chez|employeur|societe"
    r"|lavor\w+ (?:presso|per|da)|azienda|ditta"
    r"|(?:live|lives|lived|living|born|resides?|residing|based|grew up) in|city|town"
    r"|(?:wohn\w+|lebt|lebe|geboren) in|wohnort|stadt|(?:habit\w+|vit|nee?|domiciliee?) a|ville de"
    r"|(?:abit\w+|viv[eo]|nat[oa]|residente) a)(?: is| ist| est)?$"
)
_AS_A_STATE = re.compile(
    r"\b(?:state of|laws? of|courts? of|district of|kantons?|kt|land|landes|bundesland|canton"
    r"|canton d[eiu]|cantone|cantone di|etat de|stato di|incorporated in|licensed in|legal in)$"
)
_BEFORE_LAW = re.compile(
    r"(?:state|(?:\w+ ){0,2}(?:laws?|courts?|statutes?|code|bar|rules|regulations?|tax)"
    r"|corporation|llc)\b"
)
_TECHNICAL = re.compile(
    r"\b(?:api|sdk|apps?|cloud|driver|treiber|laptop|server|install\w*|login|oauth|plugin|browser"
    r"|database|datenbank|gpu|cpu|router|firmware|software|logiciel|query|version|drucker"
    r"|printer)\b"
)


class Mention(NamedTuple):
    """A find's value, and the text on either side of it."""

    name: str  # as a spelling
    before: str
    after: str

    def ties_someone(self) -> bool:
        return bool(_TIES.search(spelling(self.before)) or _legal_form().match(self.after))

    def is_inside(self, listing: str) -> bool:
        """Whether it is a part of a longer entry that the text has here: "Human Rights"."""
        if self.name.partition(" ")[0] not in _phrase_words(listing):
            return False
        left = f" {spelling(self.before)} "
        around = f"{left}{self.name} {spelling(self.after)} "
        return any(
            last - length < len(left) and last >= len(left) + len(self.name)
            for last, length in _phrases(listing).iter(around)
        )


@cache
def _legal_form() -> re.Pattern[str]:
    return re.compile(rf",? (?!SE\b)(?:{legal_form_pattern()})\b")


@cache
def _phrase_words(listing: str) -> frozenset[str]:
    return frozenset(word for entry in words(listing) if " " in entry for word in entry.split())


@cache
def _phrases(listing: str) -> ahocorasick.Automaton:
    automaton = ahocorasick.Automaton()
    for entry in words(listing):
        if " " in entry:
            automaton.add_word(f" {entry} ", len(entry) + 1)
    automaton.make_automaton()
    return automaton


def _is_namesake(value: str, after: str) -> bool:
    """Nice is a town, NICE a public body, and "Ville:" a form's label."""
    return not value.isupper() and spelling(value) in words("namesakes") and ":" not in after[:2]


def _label(mention: Mention) -> bool:
    name = mention.name
    if name in words("titles") or name in words("offices"):
        return True
    # After "Mr" or "Frau", He and Mutter are surnames.
    cites_article = name == "art" and bool(_CITED_NUMBER.match(mention.after))
    listed = name in words("labels") or mention.is_inside("terms") or cites_article
    return listed and not _HONORIFIC.search(mention.before)


def _jurisdiction(mention: Mention) -> bool:
    if _legal_form().match(mention.after) and not mention.after.startswith(
        (" LLC", " Corporation")
    ):
        return False
    name = re.sub(
        r"^(?:state|commonwealth|republic|kingdom|canton|kantons?|cantone|land|freistaat|republik"
        r"|republique|repubblica|regione)(?: of| d[eiu]?)? | state$",
        "",
        mention.name,
    )
    if name in words("city_states"):
        stated = name != mention.name or _AS_A_STATE.search(spelling(mention.before))
        return bool(
            stated or (mention.after[:1] in " -" and _BEFORE_LAW.match(spelling(mention.after)))
        )
    listed = words("jurisdictions")
    return name in listed or name.removesuffix("s") in listed or mention.is_inside("jurisdictions")


def _public_body(mention: Mention) -> bool:
    if _legal_form().match(mention.after):
        return False
    return is_public_body(mention.name) or mention.is_inside("public_bodies")


def _technology(mention: Mention) -> bool:
    if mention.ties_someone():
        return False
    parts = mention.name.split()
    if mention.name in words("vendors"):
        following = spelling(mention.after).partition(" ")[0] if mention.after[:1] in " -" else ""
        with_product = following in words("technology") or following in words("product_words")
        return with_product or bool(_TECHNICAL.search(spelling(mention.before + mention.after)))
    # A product's name starts with a listed one: "Google Cloud Run", but not "Cloud Services".
    starts = (" ".join(parts[:count]) for count in range(1, 5))
    return mention.is_inside("technology") or (
        any(start in words("technology") or start in words("vendors") for start in starts)
        and is_built_of(mention.name, "technology", "vendors", "product_words")
    )


_FOR_THINGS: dict[str, Callable[[Mention], bool]] = {
    "jurisdictions": _jurisdiction,
    "public_bodies": _public_body,
    "technology": _technology,
}


@cache
def _published_cases() -> "Recognizer":
    # These import Presidio, which a command that detects nothing should not wait for.
    from anonymization.engine.recognizers.built_in import RuleRecognizer
    from anonymization.engine.recognizers.rules.legal import PUBLISHED

    return RuleRecognizer(PUBLISHED)


def _is_published_case(text: str, find: Find) -> bool:
    """The names in a reported decision's caption are part of its citation, not people."""
    start = max(find.start - 2 * LONGEST, 0)
    (cites,) = _published_cases().scan([text[start : find.end + 2 * LONGEST]], Deadline())
    return any(cite.start <= find.start - start and find.end - start <= cite.end for cite in cites)


def cleared(text: str, find: Find, presets: Collection[str]) -> bool:
    """Whether one of the presets lets the whole find through."""
    citable = find.type in NAMES or find.type == "CASE_NUMBER"
    if citable and "published_cases" in presets and _is_published_case(text, find):
        return True
    if find.type not in NAMES or find.end - find.start > LONGEST:
        return False
    before = text[max(find.start - SURROUNDINGS, 0) : find.start]
    after = text[find.end : find.end + SURROUNDINGS]
    value = text[find.start : find.end]
    if find.type != "ORGANIZATION" and _is_namesake(value, after):
        return False
    if find.type != "PERSON":
        value = _ARTICLE.sub("", value)
    label = Mention(spelling(_SHORT_NUMBER.sub("", value)), before, after)
    if "labels" in presets and _label(label):
        return True
    if find.type == "PERSON" or _HONORIFIC.search(before):
        return False
    mention = Mention(spelling(value), before, after)
    return any(allows(mention) for preset, allows in _FOR_THINGS.items() if preset in presets)
