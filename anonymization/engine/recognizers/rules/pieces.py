"""Pieces of patterns, and checks, that several rules share."""

import re

from anonymization.engine.vocabulary import WORD, entries, is_common, spelling, words

# Not \b: Chinese and Japanese put no space round a number, and 1.2345 holds no number 2345.
START = r"(?<![\p{Latin}\d]|\d[./-]|[ (]\.)"
END = r"(?![\p{Latin}\d]|[./-]\d)"
LINE_START = r"(?<=^[ \t>*|\"-]{0,40})"
LINE_END = r"(?=[ \t*|\",.]{0,40}\r?$)"

CAPITALIZED = r"\p{Lu}[\p{L}\p{M}]{0,30}+(?:['’-][\p{L}\p{M}]{1,30}+){0,4}+"
ANY_WORD = r"\p{L}[\p{L}\p{M}]{0,30}+(?:['’-][\p{L}\p{M}]{1,30}+){0,4}+"
# The same for a lookbehind, which reads from right to left.
CAPITALIZED_BEHIND = r"(?<![\p{L}-])\p{Lu}[\p{L}\p{M}'’-]{0,40}"

# Markup between a label and its value: `</td><td>`, `</b>`, `" value="` and `", "value": "`.
MARKUP = (
    r"(?:</(?:t[dh]|dt|b|strong|em|span|label)>|<(?:td|dd|b|strong|em|span)(?: [^<>]{0,80}+)?>"
    r"""|",? ?"?value(?="?[:=]))"""
)
_MARKS = rf"""(?:{MARKUP}|[\s"'`*_:=#°.)\[\]|>\\-]|[,;](?=\S)|\((?!\+?\d{{1,5}}\))){{0,40}}+"""
NUMBER_WORD = (
    r"(?i:number|nummer|num[eé]ro|num|nbr|no|nr|n|id|identifier|ref|reference|code)"
    r"(?!\p{L}|(?<=\p{Lu})-?[A-Z\d])"
)
_LINK = (
    r"(?i:is|was|are|be|reads|to|as|ist|lautet|lauten|war|(?:c['’])?est|sont|è|e'|sono"
    r"|(?:with the|under the|die|der|le|con|col|il) (?:number|nummer|num[eé]ro))"
    r"(?: le| il| die| der| now)?(?!\p{L})"
)
# The rest of a question, the next speaker's label, and the first words of the answer.
ANSWER = (
    r"(?:,? [\p{L}'’-]{1,20}+){0,7}+(?: ?\?|\.)\s{1,4}+(?:\[[\d:]{4,8}\] )?"
    r"\**\p{L}[\p{L}. ]{0,24}+\**:\** (?:[\p{L}'’]{1,10}+[,.]? ){0,5}?"
)
SOON_A_DIGIT = r"(?=\D{0,90}+\d)"
# What may stand between a label and its value: `": "`, " no. ", " of my wife is ".
GAP = (
    rf"{SOON_A_DIGIT}(?:{ANSWER}|(?: {NUMBER_WORD})?, (?=[A-Z\d][\w /.-]{{4,24}}, \p{{Ll}})"
    r"|(?:[ _]?\d(?=[\"']?:)| \(\p{L}[\p{L} &./,-]{1,30}+\))?"
    rf"{_MARKS}(?:(?:, )?{NUMBER_WORD}{_MARKS}){{0,2}}"
    r"(?:(?:, )?(?:[\p{L}'’/()-]{1,20}+,? ){0,6}?"
    rf"(?:{_LINK}|[\p{{L}})]{{1,20}}+ ?[:#]|(?<=(?i:number|id) )of ){_MARKS})??)"
)
# What stands between a form's label and a value made of words.
FIELD = (
    rf"""(?:\(s\))?(?:(?::?(?:{MARKUP}[:\s]{{0,20}}+){{1,4}}+=?"""
    r"""|["'*_\]\\]{0,3} {0,20}(?::|\||\t|=>? ?(?=\\?["'])|>(?=\p{L})))"""
    r"""[ \t*_]{0,40}+\\?["']?)"""
)
FIELD_END = r"""(?=[ *]{0,20}(?:[,;|\t"<\\\r]|'(?!\w)|\.(?!\w)|$)|  | \(| - )"""

_NO_AMOUNT = (
    r"(?! ?(?:[%€$£]|(?i:eur|euros?|usd|chf|gbp|dollars|pounds|franken|francs|ms|bytes)\b))"
)
REFERENCE = (
    r"(?P<value>(?:[A-Z]{1,4} )?(?=[A-Za-z./_-]{0,12}\d)[A-Za-z\d]{1,40}+"
    r"(?:(?:[-./_]|//)[A-Za-z\d]{1,20}+)"
    r"{0,8}+(?: (?!\d{1,9}[.,]\d\d(?![\d.]))"
    r"(?:[A-Z] (?=\d{3}))?(?=[A-Z]{0,3}\d)[A-Z\d]{1,20}+"
    r"(?:[-./][A-Z\d]{1,20}+){0,4}+\b){0,7}"
    rf"(?: [A-Z]{{1,2}}(?=[.,;)]|$))?)(?![:,]\d\d\b(?!-)){_NO_AMOUNT}"
)

_DATE = re.compile(r"(?:\d{4}([-./])\d\d?\1\d\d?|\d\d?([-./])\d\d?\2(?:19|20)?\d\d)(?![-./]?\d)")
_YEARS = re.compile(r"(?:19|20)\d\d(?:[-/](?:19|20)\d\d)?")
_TECHNICAL = re.compile(r"v?\d{1,3}(?:\.\d{1,3}){1,3}|0x[\da-fA-F]+")


def digits(value: str) -> str:
    return "".join(filter(str.isdecimal, value))


def is_date(value: str) -> bool:
    return bool(_DATE.match(value) or _YEARS.fullmatch(value))


def is_reference(value: str) -> bool:
    """Whether it could be a number that someone was issued, after a label that says so."""
    count = len(digits(value))
    code = count > 0 and len(value) >= 8 and value.isupper() and not re.search(r"[ _.]", value)
    return (code or (count >= 3 and len(value) >= 4)) and not is_date(value)


def is_long_reference(value: str) -> bool:
    """The same after a label that is also an ordinary noun."""
    return len(digits(value)) >= 5 and not is_date(value) and not _TECHNICAL.fullmatch(value)


def combined(firsts: str, seconds: str) -> str:
    """The cues made of one from each listing."""
    return ", ".join(f"{a} {b}" for a in entries(firsts) for b in entries(seconds)) + ","


def is_known(value: str) -> bool:
    """Whether it is a label, a title, a tool or a jurisdiction, and so no sign of a name."""
    key = spelling(value)
    lists = ("labels", "titles", "code", "technology", "vendors", "jurisdictions", "public_bodies")
    return any(key in words(name) for name in lists)


def is_unusual(value: str) -> bool:
    """Whether some word of it is neither everyday nor known."""
    return not is_known(value) and any(
        len(word) > 1 and not word.isdecimal() and not is_common(word) and not is_known(word)
        for word in WORD.findall(value)
    )


def without_openers(value: str) -> str:
    """Drops the words that are capitalized only because they open a sentence, or are roles."""
    while True:
        first, _, rest = value.partition(" ")
        if not value or not (spelling(first) in words("openers") or first.islower()):
            return value
        value = rest
