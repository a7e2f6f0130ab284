"""Numbers and dates in words, as transcripts of calls have them."""

from anonymization.engine.recognizers.rule import Rule
from anonymization.engine.recognizers.rules.pieces import ANSWER, combined
from anonymization.engine.vocabulary import entries, spelling

_DIGITS = (
    "zero, one, two, three, four, five, six, seven, eight, nine, oh, double, triple",
    "null, eins, zwei, drei, vier, fünf, sechs, sieben, acht, neun, zwo",
    "zéro, un, deux, trois, quatre, cinq, six, sept, huit, neuf, dix, onze, douze, treize, "
    "quatorze, quinze, seize, vingt, trente, quarante, cinquante, soixante, vingts",
    "zero, uno, due, tre, quattro, cinque, sei, sette, otto, nove",
)
_DIGIT = "(?i:" + "|".join(dict.fromkeys(entries(",".join(_DIGITS)))) + r")\b"
_MONTH = (
    "(?i:january|february|march|april|may|june|july|august|september|october|november|december"
    "|januar|februar|märz|mai|juni|juli|oktober|dezember|janvier|février|mars|avril|juin|juillet"
    "|août|septembre|octobre|novembre|décembre|gennaio|febbraio|marzo|aprile|maggio|giugno|luglio"
    r"|agosto|settembre|ottobre|dicembre)\b"
)
# A word that is, or starts with, a number.
_NUMERAL = (
    r"(?:(?i:first|second|third|fifth|eighth|twe|thi?r|ten|eleven|fo[ur]r|fi[fv]|six|seven|eight"
    r"|nin|one|two|oh\b|hundred|thousand|erst|zw[eaö]|dr[ei]i?t?|vier|fünf|sech|sieb|acht|neun|zehn"
    r"|elf|einund|premier|deux|trois|quat|cinq|sept\b|huit|neuf|dix|onze|douze|treize|quinze|seize"
    r"|vingt|trente|quarant|soixante|mille|cent\b|primo|due|tre|sei|sett[ea](?!mbre)|ott[oa](?!bre)"
    r"|nov[ea](?!mbre)|dieci|undici|dodici|quindici|sedici|dici|vent|sessant)\p{L}{0,30}+|\d{1,4}\b)"
)
_NUMERALS = rf"{_NUMERAL}(?:(?:[ -]| and | et ){_NUMERAL}){{0,6}}"


def _is_no_counting(value: str) -> bool:
    said = spelling(value).split()
    return not any(" ".join(said[:5]) in spelling(digits) for digits in _DIGITS)


RULES = (
    Rule(
        "digits_in_words",
        "PHONE_NUMBER",
        rf"{_DIGIT}(?:[ ,-]{{1,3}}+{_DIGIT}){{6,30}}+",
        score=0.6,
        at="".join(combined(digits, digits) for digits in _DIGITS),
        check=_is_no_counting,
        examples=("It's ⟦oh seven seven double oh, nine four one⟧.",),
        near_misses=("one two three four five six seven", "two or three, four at most"),
    ),
    Rule(
        "birth_date_in_words",
        "DATE_OF_BIRTH",
        rf"(?:{ANSWER}|(?: (?:is|ist|est|è|on|am|le|il|the)){{0,2}}:? )"
        rf"(?P<value>(?:{_NUMERALS} (?:of )?{_MONTH}|{_MONTH} (?:the )?{_NUMERALS})"
        rf"(?:,? (?:del )?{_NUMERALS})?)",
        score=0.7,
        after="""date of birth, birthday, born, geburtsdatum, geboren, date de naissance, né, née,
            data di nascita, nato, nata""",
        examples=(
            "Date of birth?\nCaller: It's the ⟦twenty-first of May, nineteen sixty-two⟧.",
            "sono nata il ⟦tre giugno del settantuno⟧ a",
        ),
        near_misses=("Her birthday may be soon",),
    ),
)
