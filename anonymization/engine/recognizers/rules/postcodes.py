"""Postcodes with their towns. Four or five digits are a postcode only where an address is."""

import re

from presidio_analyzer.predefined_recognizers import UkPostcodeRecognizer

from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.recognizers.rules.addresses import HOUSE
from anonymization.engine.recognizers.rules.pieces import (
    CAPITALIZED,
    CAPITALIZED_BEHIND,
    END,
    FIELD,
    FIELD_END,
    GAP,
    LINE_END,
    LINE_START,
    is_date,
    is_unusual,
    without_openers,
)
from anonymization.engine.vocabulary import spelling, words

_STATES = (
    "A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|P[AR]|RI|S[CD]"
    "|T[NX]|UT|V[AT]|W[AIVY]"
)
_TOWN = (
    rf"(?:(?:St\.|Sankt|Bad|La|Le|Les|San|Santa|Sant'|Neu|Reggio|Wiener) ?)?{CAPITALIZED}"
    rf"(?:(?: (?:am|im|an der|ob der|bei|sur|di|del|sul|in der) | a\. ?|/){CAPITALIZED})?"
    r"(?: (?i:cedex)(?: \d\d?\b)?| \([A-Z]{2}\)| [A-Z]{2}(?=[,.]|$))?"
)
_TOWN_BEHIND = rf"(?:(?:St|Ft|Mt)\. )?{CAPITALIZED_BEHIND}(?: {CAPITALIZED_BEHIND}){{0,2}}"
_CODE = r"(?:\d{4,5}|\d{4} ?[A-Z]{2}|\d\d-\d{3}|\d{3} \d\d)"
_STREET_BEHIND = (
    rf"{CAPITALIZED_BEHIND}\.?(?: "
    rf"(?:(?:de[mnrs]?|la|du|di|del|della) )?{CAPITALIZED_BEHIND}\.?){{0,3}}"
    rf",? {HOUSE}"
)
_THEN = r"(?:,\s{1,20}|[ \t]{0,3}\r?\n[ \t>]{0,20}| [-·•|] | | in | a | à )"


def _town_of(value: str) -> str:
    return re.split(r"\d ", value)[-1]


def _names_a_town(value: str) -> bool:
    town = _town_of(value)
    return spelling(town) in words("city_states") or (is_unusual(town) and not town.isupper())


def _from_town(value: str) -> str:
    return without_openers(value) if "," in value else value


def _ends_in_state(value: str) -> bool:
    state = re.search(r", ([^\d,]+?),? \d", value)
    return bool(
        state and (re.fullmatch(r"(?:[A-Z]\.?){2}", state[1]) or _is_jurisdiction(state[1]))
    )


def _is_jurisdiction(name: str) -> bool:
    return any(spelling(name) in words(listing) for listing in ("jurisdictions", "city_states"))


RULES = (
    Rule(
        "postcode_after_street",
        "ADDRESS",
        rf"\b(?=[A-Z-]{{0,3}}\d\d)(?<=(?P<lead>{_STREET_BEHIND}{_THEN}))(?:[A-Z]{{1,2}}-)?"
        rf"(?!(?:19|20)\d\d (?<!\n\d{{4}} )){_CODE} {_TOWN}",
        score=0.7,
        shapes=("0000 A", "00-000 A", "000 00 A"),
        reach=(4, 6),
        check=_names_a_town,
        examples=("⟦Im Winkel 3, 8952 Schlieren⟧", "⟦Hohe Bleichen 12\n60311 Frankfurt am Main⟧"),
        near_misses=("on March 3, 2020 Smith left", "Tabelle 3, 5000 Euro"),
    ),
    Rule(
        "postcode_and_town",
        "ADDRESS",
        rf"(?<![\w.'’/-])(?:(?:CH|FL|DE|AT|[DAFI])[- ]\d{{4,5}} {_TOWN}"
        r"|(?<=(?:\p{L}\.?|\d\p{L}?)(?:, {0,2}| [-·•|] )|\b(?:in|à|a|aus|nach|wohnhaft) )"
        rf"(?!(?:1[5-9]|20)\d\d |\d000 (?!Zü|Be|Ba|Lu|La|St|Aa))\d{{4,5}} {_TOWN}"
        rf"|{LINE_START}(?:\d{{5}} {_TOWN}|(?!(?:19|20)\d\d)\d{{4}} {_TOWN}(?=,|[ \t]*\r?$))"
        rf"|(?<![A-Z]{{2}} )\d{{5}} {_TOWN}(?=[,.)]|[ \t]*\r?$))",
        score=0.6,
        shapes=("0000 A",),
        reach=(4, 6),
        check=_names_a_town,
        examples=(
            "wohnhaft in ⟦79098 Freiburg im Breisgau⟧.",
            "⟦CH-8001 Zürich⟧",
            "ici, ⟦75011 Paris Cedex 11⟧",
            "⟦20121 Milano (MI)⟧",
        ),
        near_misses=(
            "in 2019 Halloway left",
            "etwa 25000 Euro.",
            "ISO 27001 Audit",
            "in 5000 Fällen",
        ),
    ),
    Rule(
        "us_zip",
        "ADDRESS",
        rf"(?<=(?P<lead>{_TOWN_BEHIND}, (?:{_STATES}|D\.C\.|N\.Y\.|{CAPITALIZED_BEHIND}"
        rf"(?: {CAPITALIZED_BEHIND})?),? "
        rf"|(?:{_TOWN_BEHIND} |\b(?!ID|IN|OR|OK|ME|HI|PR|MS|SC|CO|MD))(?!ID|PR)"
        rf"(?:{_STATES}) ))\d{{5}}(?:-\d{{4}})?{END}",
        score=0.75,
        shapes=("a 00000", "A 00000", ". 00000", ", 00000"),
        reach=(0, 7),
        cut=_from_town,
        check=lambda value: _ends_in_state(value) or re.search(r"\b[A-Z]{2} \d", value),
        examples=("in ⟦Grand Rapids, MI 49503-1234⟧.", "⟦Salem, New Hampshire 03079⟧"),
        near_misses=("Process ID 48213", "Error, Code 48213"),
    ),
    Rule(
        "australian_postcode",
        "ADDRESS",
        rf"(?<=(?P<lead>{_TOWN_BEHIND},? ))(?:NSW|VIC|QLD|TAS|(?<=\d[^\n]{{5,60}})(?:ACT|WA|SA|NT))"
        rf" \d{{4}}{END}",
        score=0.7,
        at="nsw, vic, qld, tas, act, wa, sa, nt",
        cut=without_openers,
        check=lambda value: not re.search(r"(?:ACT|SA) (?:19|20)\d\d", value),
        examples=("to ⟦Wagga Wagga NSW 2650⟧.",),
        near_misses=("Part 2 of the DATA PROTECTION ACT 2018",),
    ),
    Rule(
        "coordinates",
        "ADDRESS",
        rf"{GAP}(?P<value>-?\d{{1,3}}\.\d{{4,15}}+)"
        r"(?:(?:°? ?[NS])?, ?(?P<value>-?\d{1,3}\.\d{4,15}+)"
        r"|(?<!(?i:location)\W{1,6}[\d.]{6,19}))",
        score=0.6,
        after="""lat, latitude, lon, lng, longitude, coordinates, coords, gps, location,
            koordinaten, standort, coordonnées, coordinate, latitudine, longitudine""",
        examples=("GPS: ⟦47.37688⟧, ⟦8.54169⟧", '{"lat": ⟦47.37688⟧, "lng": ⟦8.54169⟧}'),
        near_misses=("latitude: 47.4", "location=0.12345"),
    ),
    Rule(
        "uk_postcode",
        "ADDRESS",
        rf"(?<=(?P<lead>(?<=,\s|^){_TOWN_BEHIND},?\s)?)(?<![\w#/+=-])"
        rf"(?:{UkPostcodeRecognizer.PATTERNS[0].regex}"
        r"|[ABCEGHJ-NPRSTVXY]\d[A-Z] \d[A-Z]\d\b)(?![/+=-])",
        score=0.75,
        shapes=("0 0AA", "A 0AA", "00AA", "A0AA", "A0A 0A0"),
        reach=(5, 3),
        check=lambda value: not re.fullmatch(r"[A-Z]\d ?\d[GT]B|[A-F\d]{5,7}", value),
        examples=("Row, ⟦Leeds LS6 2QT⟧", "to ⟦SW1A 1AA⟧.", "⟦K1A 0B1⟧"),
        near_misses=("an M2 8GB laptop", "#E12AB1", "S3 2TB"),
    ),
    Rule(
        "postcode_labelled",
        "ADDRESS",
        rf"(?<!\bcap)(?:[ /,]{{1,3}}(?i:ort|localité|ville|città))?{GAP}"
        rf"(?P<value>(?:\d{{5}}-\d{{3,4}}|{_CODE}|\d{{6}}"
        r"|(?i:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z][A-Z\d]))"
        rf"{END}(?: {_TOWN}{LINE_END})?)",
        score=0.7,
        after="zip, *zip code, *post code, *postal code, plz, postleitzahl, code postal, npa, "
        "cap, codice postale, cep",
        check=lambda value: not is_date(value) or len(value) == 4,
        examples=("zip code is ⟦49503⟧", "postcode: ⟦ls6 2qt⟧", "PLZ/Ort: ⟦3011 Bern⟧"),
        near_misses=("zip 12 files", "the cap is 50000"),
    ),
    Rule(
        "town_labelled",
        "LOCATION",
        rf"{FIELD}(?P<value>{CAPITALIZED}(?: {CAPITALIZED}){{0,3}}){FIELD_END}",
        score=0.6,
        after="""city, town, home town, village, place of birth, birth place, ort, wohnort,
            geburtsort, heimatort, stadt, gemeinde, ville, commune, localité, lieu de naissance,
            città, comune, luogo di nascita""",
        check=lambda value: (
            spelling(value) not in words("code") and spelling(value) not in words("labels")
        ),
        examples=('{"city": "⟦Little Snoring⟧"}', "Wohnort: ⟦Au⟧"),
        near_misses=("city: Optional[str]", "City: Unknown"),
    ),
)
