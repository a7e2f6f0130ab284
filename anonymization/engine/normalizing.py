"""The copies of a text that recognizers and lists read, so that a spelling hides nothing."""

import html
import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

import regex

from anonymization.engine.rewriting import Edit, Rewritten

_TRAIL = "%[89ABab][0-9A-Fa-f]"
# In LIKE '%4111 1111%', the first sign is a wildcard and no escape.
_WILDCARD = r"""(?<![^'"])%[0-9]{2}[0-9 ./-][^%'"\n]{1,80}+%?(?![^'"])"""
# \n before a small letter is left alone, because C:\nina is a path.
_ESCAPE = re.compile(
    r"\\(?:u[Dd][89ABab][0-9A-Fa-f]{2}\\u[Dd][C-Fc-f][0-9A-Fa-f]{2}"
    r"|u(?![Dd][89A-Fa-f])[0-9A-Fa-f]{4}|[nrt](?![a-z])|[/\"])"
    rf"|%(?<!(?={_WILDCARD})%)"
    rf"(?:0[9ADad]|[2-7][0-9A-Fa-f]|[CDcd][0-9A-Fa-f]{_TRAIL}|[Ee][0-9A-Fa-f]{_TRAIL}{_TRAIL})"
    r"|&(?:#[0-9]{2,6}|#[Xx][0-9A-Fa-f]{2,5}|[A-Za-z]{2,8});"
)
_SHORT_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "/": "/", '"': '"'}
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}+")
_IRREGULAR = regex.compile(
    r"\p{Default_Ignorable_Code_Point}+|\P{M}\p{M}{1,30}|\p{NFKC_Quick_Check=No}"
)
_LONGEST_EXPANSION = 4  # one ligature stands for 18 letters, which would multiply the work


def normalize(text: str) -> Rewritten:
    """NFKC without invisible characters, and with URL, JSON and HTML escapes decoded."""
    decoded = Rewritten(text, _decoded(text))
    plain = decoded.text
    if plain.isascii() or (
        unicodedata.is_normalized("NFKC", plain) and not _INVISIBLE.search(plain)
    ):
        return decoded
    return Rewritten(plain, _regular(plain), after=decoded)


def _decoded(text: str) -> Iterator[Edit]:
    if "\\" in text or "%" in text or "&" in text:
        for match in _ESCAPE.finditer(text):
            if (new := _decode(match[0])) != match[0]:
                yield match.start(), match.end(), new


def _decode(escape: str) -> str:
    if escape[0] == "%":
        return unquote(escape)
    if escape[0] == "&":
        return html.unescape(escape)
    if escape[1] == "u":
        return bytes.fromhex(escape.replace("\\u", "")).decode("utf-16-be")
    return _SHORT_ESCAPES[escape[1]]


def _regular(text: str) -> Iterator[Edit]:
    for match in _IRREGULAR.finditer(text):
        new = _INVISIBLE.sub("", unicodedata.normalize("NFKC", match[0]))
        if new != match[0] and len(new) <= _LONGEST_EXPANSION * len(match[0]):
            yield match.start(), match.end(), new


class _Folds(dict[int, str]):
    """One character to one: small, unaccented, and a space for whatever joins words."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isspace() or unicodedata.category(character) in ("Pd", "Pc"):
            folded = " "
        elif code < 0x530 or 0x1E00 <= code < 0x2000:  # Latin, Greek and Cyrillic
            folded = unicodedata.normalize("NFD", character.lower())[0]
        else:
            folded = character.lower()[0]
        if code < 0x10000:
            self[code] = folded
        return folded


_STROKED = dict(zip(map(ord, "łŁøØđĐħĦıς"), "llooddhhiσ", strict=True))  # NFD leaves these whole
_FOLDS = _Folds(dict.fromkeys(map(ord, "’‘ʼ`"), "'") | _STROKED)
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "æ": "ae", "ø": "oe", "å": "aa"})
_ASCII_FOLDS = bytes(ord(_FOLDS[code]) if code < 128 else code for code in range(256))
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_PLAIN = re.compile(r"[A-Za-z0-9.,'@]++(?: [A-Za-z0-9.,'@]++)*+")
_UNEVEN = re.compile("  +|ß")
_SEPARATORS = re.compile(r"[ ./+()]+")
_SHORTEST_RUN = 7  # digits; fewer turn up by chance


def fold(normalized: str) -> Rewritten:
    """The copy on which two spellings of one value are equal."""
    # Translating a text that is not all ASCII costs a look-up for each character; bytes do not.
    folded = (
        normalized.encode(errors="surrogatepass")
        .translate(_ASCII_FOLDS)
        .decode(errors="surrogatepass")
    )
    if not folded.isascii():
        folded = _NOT_ASCII.sub(lambda run: run[0].translate(_FOLDS), folded)
    if "  " not in folded and "ß" not in folded:
        return Rewritten(folded)
    matches = _UNEVEN.finditer(folded)
    return Rewritten(folded, [(*m.span(), "ss" if m[0] == "ß" else " ") for m in matches])


def folded(value: str) -> str:
    if _PLAIN.fullmatch(value):  # as most are, and a long list or history has thousands
        return value.lower()
    return fold(normalize(value).text).text.strip()


def spelt_out(value: str) -> str:
    """Folded, as a keyboard without umlauts would have it: Müller is mueller."""
    return folded(normalize(value).text.lower().translate(_SPELT_OUT))


def run_together(key: str) -> str:
    """A folded value that is a long number, without its separators. Any other stays as it is."""
    return _SEPARATORS.sub("", key) if sum(map(str.isdigit, key)) >= _SHORTEST_RUN else key
