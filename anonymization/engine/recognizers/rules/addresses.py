"""Street addresses."""

import re

from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.recognizers.rules.pieces import (
    ANY_WORD,
    CAPITALIZED,
    CAPITALIZED_BEHIND,
    FIELD,
    is_known,
    is_unusual,
    without_openers,
)
from anonymization.engine.vocabulary import WORD, entries, is_common

HOUSE = (
    r"\d{1,4}(?:[a-zA-Z]\b| [a-hA-H](?=[,.]|$)| bis\b| ter\b)?(?:[/-]\d{1,4}[a-zA-Z]?"
    r"|/[A-Za-z]\b){0,3}(?!\w|[.:]\d)"
)
_FIRST_HOUSE = r"(?<![\w.:/$£€-])\d{1,6}[a-zA-Z]?(?:[-/]\d{1,5}[a-zA-Z]?)?"
_UNIT = (
    r"(?:(?i:flat|apt|apartment|suite|ste|unit|floor|room|building|bldg)\.? ?#?|#)"
    r"(?:\d{1,5}[A-Za-z]?|[A-Z]\d{0,4})\b"
)
_UNITS = rf"(?:\.?,?\s(?:{_UNIT}|\d\d?(?:st|nd|rd|th) (?i:floor))){{0,2}}"
_DOOR = (
    r"(?:,? (?:Top|Stiege|Tür|Whg\.|int\.|interno|scala|bât\.|bâtiment|appt?\.?) ?\w{1,3}\b){0,2}"
)
_SURE = "street, st, road, rd, avenue, ave, boulevard, blvd, lane, ln, crescent, terrace"
_ENGLISH = f"""{_SURE}, drive, dr, close, court, ct, place, pl, square, sq, way, row, gardens,
    grove, mews, walk, hill, rise, park, parade, green, view, vale, circle, cir, parkway, pkwy,
    highway, hwy, trail, plaza, loop, alley, pike, turnpike, quay, wharf, gate, crossing, heights,
    ridge, broadway, path, end, yard, fields, meadow, meadows, cove, creek, run, point, estate,
    approach, circus, bridge, bypass"""
_GERMAN = "straße, strasse, str, gasse, gässchen, gässli, allee, chaussee, promenade"
# These also end everyday words (Arbeitsplatz, Engineering), so they need a house number.
_GERMAN_UNSURE = (
    "weg, platz, ring, damm, ufer, steig, stieg, pfad, graben, markt, rain, quai, zeile, kamp, "
    "gürtel, halde, matte"
)
_NORTHERN = "straat, laan, gracht, plein, gatan, vägen, veien, gade, vej, katu"
_FRENCH = (
    "rue, avenue, av, boulevard, bd, chemin, ch, impasse, allée, quai, route, rte, place, cours, "
    "ruelle, passage, faubourg, square, esplanade, promenade, sentier, montée, rond-point, "
    "résidence, lotissement"
)
_ITALIAN = (
    "via, viale, v.le, piazza, p.zza, p.za, piazzale, piazzetta, corso, c.so, vicolo, largo, "
    "strada, lungomare, lungolago, contrada, salita, località, calle, avenida, rua, ulica, ul"
)
_PARTICLE = (
    r"(?:(?i:de|du|des|la|le|les|aux?|et|di|del|dell[aeo]|dei|degli|da|al|alla|ai|do|dos) "
    r"|(?i:[dl]|dell)['’])"
)
_DAY = (
    r"(?:\d\d?(?:er)? (?i:janvier|f[eé]vrier|mars|avril|mai|juin|juillet|ao[uû]t|\w{3,6}bre"
    r"|febbraio|marzo|aprile|maggio|giugno)(?: 1\d{3})?)"
)
_ROMANCE_NAME = (
    rf"(?:{_PARTICLE}{{0,2}}(?:(?:\p{{Lu}}|St|Ste|Dr)\. ?){{0,2}}(?:{CAPITALIZED}|{_DAY}))"
)
_ROMANCE = rf"[\p{{L}}.-]{{2,12}}+ {_ROMANCE_NAME}(?: {_ROMANCE_NAME}){{0,4}}"
_COUNTED = (
    r"(?! ?(?:%|€|Euro|Franken|Jahre?n?|Minuten|Meter|km|Uhr|Mal|times|fois|volte|ans|anni)\b)"
)


def _endings(listing: str) -> str:
    return ", ".join(f"*{ending}" for ending in entries(listing))


def _has_own_name(value: str) -> bool:
    """Whether what stands between the number and "Way" or "Court" could be a street's name."""
    name = " ".join(word for word in WORD.findall(value) if not word.isdecimal())
    year = re.match(r"(?:19|20)\d\d ", value)
    return not re.search(
        r"(?i)(?:supreme|high|district|circuit|crown|county|hard|flash|disk|test) "
        r"(?:court|drive|run)",
        name,
    ) and (not year or is_unusual(name))


def _is_street_compound(value: str) -> bool:
    first = value.split()[0]
    if re.search("[a-z][A-Z]|(?i:ering|igade)$", first):
        return False
    return not is_common(first) and not is_known(first)


def _is_french_street(value: str) -> bool:
    """Not "500 av. J.-C.", nor an English "route Kafka 3"."""
    name = re.sub(r"^[\d, ]*\S+ |\W*\d+$", "", value)
    return not re.match(r"J\b", name) and (" de " in value or not is_known(name))


def _is_no_means(value: str) -> bool:
    """English has a "via" too: via Python 3, via HTTP 2, via Route 66."""
    means = re.fullmatch(r"via (\w+) \d+", value)
    return not means or not (means[1].isupper() or is_known(means[1]) or means[1] == "Route")


def _german_street(value: str) -> str:
    street = without_openers(value)
    return (
        ""
        if re.match(r"(?i)(?:stra\w+e|str|gasse|allee|weg|platz|ring|markt)\b", street)
        else street
    )


RULES = (
    Rule(
        "street_english",
        "ADDRESS",
        rf"(?<=(?P<lead>(?:{_UNIT},? )?{_FIRST_HOUSE},? "
        rf"(?:(?:{CAPITALIZED_BEHIND}|\p{{Lu}}t?\.|\d{{1,3}}(?:st|nd|rd|th)) ){{1,4}}"
        rf"|{_FIRST_HOUSE} (?=Broadway)))\p{{Lu}}\p{{L}}{{1,9}}\b"
        r"(?:\.?,? (?:[NS][EW]|North|South|East|West|[NSEW](?=[,.]))\b"
        rf"(?! \p{{Lu}}\p{{Ll}}))?{_UNITS}",
        score=0.8,
        at=_ENGLISH,
        check=_has_own_name,
        examples=(
            "at ⟦14 Larkmead Close, Flat 2⟧.",
            "lives at ⟦9 Tansy Row⟧",
            "⟦Flat 3, 221B St. Anne's Road⟧",
            "⟦350 W. 42nd St., Suite 1200⟧",
            "⟦1600 Pennsylvania Avenue NW⟧",
        ),
        near_misses=("the 2019 Supreme Court ruling", "3 ways to drive", "a 2 TB Hard Drive"),
    ),
    Rule(
        "street_english_lower_case",
        "ADDRESS",
        rf"(?<=(?P<lead>{_FIRST_HOUSE} "
        r"(?:(?!(?:the|a|of|on|in|to|per|and|for|miles?|km|minutes?"
        rf"|years?)\b)\p{{L}}{{2,20}} ){{1,2}}))\p{{Ll}}{{2,9}}\b{_UNITS}",
        score=0.55,
        at=_SURE + ", close, drive",
        check=lambda value: value.endswith(("street", " st", " rd", " ave")) or is_unusual(value),
        examples=("im at ⟦14 larkmead close⟧ now", "⟦12 high street⟧"),
        near_misses=("a 20 minute drive", "2 on the road"),
    ),
    Rule(
        "street_german",
        "ADDRESS",
        r"(?<=(?P<lead>(?:(?:Alte|Neue|Obere|Untere|Große|Kleine|St\.) )?(?<![\p{L}-])"
        rf"(?:\p{{Lu}}[\p{{L}}.-]{{1,40}}|{CAPITALIZED_BEHIND}(?:er|e|en) (?=\p{{Lu}}))))"
        rf"\p{{L}}{{3,9}}(?:(?<=(?i:str))\.)?(?: ?(?:Nr\. ?)?{HOUSE}{_COUNTED}{_DOOR})?",
        score=0.8,
        at=_endings(f"{_GERMAN}, {_NORTHERN}"),
        cut=_german_street,
        check=lambda value: (
            re.search(r"\d", value)
            or (_is_street_compound(value) and not re.search(r"(?i)str\.?$", value))
        ),
        examples=(
            "in der ⟦Lärchenstraße 14a⟧, bei",
            "⟦Bahnhofstr. 5/2/11⟧",
            "⟦Karl-Marx-Allee 90⟧",
            "⟦Mariahilfer Straße 12 Top 4⟧",
        ),
        near_misses=("Die Straße ist nass", "eine Sackgasse", "Einbahnstraße"),
    ),
    Rule(
        "street_german_with_number",
        "ADDRESS",
        rf"(?<=(?P<lead>(?<![\p{{L}}-])(?:\p{{Lu}}[\p{{L}}.-]{{2,40}}|{CAPITALIZED_BEHIND}er "
        r"(?=\p{Lu}))"
        r"|\b\p{Ll}{3,30}(?=stra(?:ß|ss)e|str\.|gasse|weg )))\p{L}{3,9}\.? "
        rf"(?!(?:19|20)\d\d){HOUSE}{_COUNTED}{_DOOR}",
        score=0.7,
        at=_endings(f"{_GERMAN_UNSURE}, straße, strasse, str, gasse"),
        cut=lambda value: value if value.islower() else _german_street(value),
        check=lambda value: (
            _is_street_compound(value) and not re.match(r"\w*(?:[tou]|[^n]i|ha|ai)ring\b", value)
        ),
        examples=("⟦Amselweg 7⟧", "wohne ⟦lärchenstrasse 14⟧", "⟦Potsdamer Platz 1⟧"),
        near_misses=(
            "Arbeitsplatz 3",
            "Monitoring 24",
            "Der Platz 3",
            "Engineering 101",
            "String 12",
        ),
    ),
    Rule(
        "street_french",
        "ADDRESS",
        rf"(?<=(?P<lead>{_FIRST_HOUSE}(?: bis| ter)?,? )?)"
        rf"(?:(?<=[\dsr],? )(?(lead)|(?!)){_ROMANCE}|{_ROMANCE},? (?!\d{{4}}){HOUSE}{_COUNTED}"
        rf"|(?=rue |Rue |impasse |chemin d[eu]s? |boulevard |avenue ){_ROMANCE}){_DOOR}",
        score=0.75,
        at=_FRENCH,
        check=_is_french_street,
        examples=(
            "au ⟦12 bis, rue de la Grange-aux-Belles⟧ à",
            "⟦3 avenue du 8 Mai 1945⟧",
            "⟦Chemin des Mélèzes 4⟧, 1009",
            "habite ⟦rue Victor Hugo⟧.",
        ),
        near_misses=("en cours de Python", "mise en place de 3 outils", "la rue est calme"),
    ),
    Rule(
        "street_french_lower_case",
        "ADDRESS",
        rf"(?<=(?P<lead>{_FIRST_HOUSE}"
        rf"(?: bis| ter)?,? ))\p{{L}}{{3,9}} {_PARTICLE}{{0,2}}{ANY_WORD}"
        rf"(?: {_PARTICLE}{{0,2}}{ANY_WORD}(?=,| \d{{5}}|\.|$))?",
        score=0.6,
        at="rue, impasse, allée, boulevard, avenue de, avenue du, avenue des, chemin",
        check=str.islower,
        examples=("j'habite au ⟦12 rue des lilas⟧ depuis mai",),
        near_misses=("12 rues",),
    ),
    Rule(
        "street_italian",
        "ADDRESS",
        rf"(?:{_ROMANCE},? (?:n[.°] ?|nr\. ?)?(?!\d{{4}}){HOUSE}{_COUNTED}{_DOOR}"
        rf"|(?<=\b(?:in|di|da) )(?=(?i:via|viale|piazza|vicolo) ){_ROMANCE}"
        rf"|(?<=\b(?:in|di) )(?:via|viale|piazza|corso) {_PARTICLE}?\p{{Ll}}{{3,20}}"
        rf"(?: \p{{Ll}}{{3,20}})?,? {HOUSE}{_COUNTED})",
        score=0.75,
        at=_ITALIAN,
        check=_is_no_means,
        examples=(
            "⟦Via Giuseppe Verdi, 14/B⟧",
            "in ⟦piazza dei Mille⟧ a",
            "abito in ⟦via garibaldi 3⟧",
        ),
        near_misses=("sent via Slack", "via Python 3", "via HTTP 2", "in corso di validità"),
    ),
    Rule(
        "post_office_box",
        "ADDRESS",
        r"(?i:p\.? ?o\.? ?box|post office box|postfach|bo[iî]te postale|case postale"
        r"|casella postale|(?-i:B\.?P\.?(?= \d{3,5}(?![/\d])(?:,|\s\d))))"
        r" ?\d{1,6}(?: \d\d\b){0,2}\b",
        at="p.o. box, post office box, postfach, boîte postale, case postale, casella postale, b.p",
        examples=("⟦P.O. Box 4821⟧", "⟦Postfach 10 04 21⟧"),
        near_misses=("BP 120/80", "Postfach leeren"),
    ),
    Rule(
        "military_post",
        "ADDRESS",
        r"(?<=(?P<lead>(?:PSC|CMR|Unit) \d{1,5},? Box \d{1,5},?\s)?)(?i:[adf]po,? a[aep]) \d{5}\b",
        at="apo, dpo, fpo",
        examples=("⟦CMR 402 Box 118, APO AE 09180⟧",),
        near_misses=("the DPO at 12345",),
    ),
    Rule(
        "address_labelled",
        "ADDRESS",
        r"(?<!(?i:ip|mac|mail|web|server|remote|local|bind|memory|base"
        rf"|wallet)[ _-]?\p{{L}}{{7,9}})(?: ?(?i:line)? ?\d)?{FIELD}"
        r"(?P<value>[\p{L}\d](?:[\p{L}\d '’/#-]|,(?= )|\.(?<!\p{L}{5}\.)){4,120}+)(?![\w@=(:])",
        score=0.6,
        after="*address, address line, street, *adresse, *anschrift, straße, strasse, wohnsitz, "
        "domicile, indirizzo, residenza",
        cut=lambda value: value.rstrip(" ,.-'"),
        check=lambda value: (
            re.search(r"\d", value) and re.search(r"\b[^\W\d]{3,}\b", value) and " " in value
        ),
        examples=("Address: ⟦Kalevankatu 12 B, Turku⟧", '{"street": "⟦Im Winkel 3⟧"}'),
        near_misses=("address: 0x7ffe12", "IP address: host 12", "address: str"),
    ),
    Rule(
        "lives_at",
        "ADDRESS",
        rf":? (?P<value>(?:{_FIRST_HOUSE},? {CAPITALIZED}(?: {_ROMANCE_NAME}){{0,3}}"
        rf"|{CAPITALIZED}(?: {_ROMANCE_NAME}){{0,3}},? (?!\d{{4}}){HOUSE}){_UNITS})",
        score=0.6,
        after="""live at, lives at, living at, lived at, reside at, resides at, residing at,
            located at, address is, moved to, deliver to, delivered to, ship to, wohnhaft,
            adresse ist, adresse lautet, adresse est, indirizzo è""",
        check=is_unusual,
        examples=("She lives at ⟦48 Kalevankatu⟧.", "wohnhaft ⟦Im Brühl 3⟧"),
        near_misses=("We moved to Python 3", "located at Line 12"),
    ),
)
