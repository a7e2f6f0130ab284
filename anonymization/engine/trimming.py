"""Cuts a found name down to the name: the model needs the title, the legal form and the rest."""

import re
from functools import cache

from anonymization.engine.entity_types import NAMES
from anonymization.engine.finds import Find
from anonymization.engine.vocabulary import is_common, listed, spelling, words

# A name goes on over one line end, as in wrapped mail, but not into the next cell or paragraph.
_BREAK = re.compile(r"[|\t;<>]|\n[ \r]*\n|\" ?[,:] ?\"")
_CORE = re.compile(r"[^\W_](?:.*[^\W_])?[\u0300-\u036f+#]*", re.DOTALL)
_POSSESSIVE = re.compile(r"['’`][sS]$")
_FIRST_WORD = re.compile(r"([^\W\d_]+(?:\.(?:ssa|ra|na|m[oa]))?)(?:\.[\s-]*|[,\s]+)")
_BEFORE_A_NAME = re.compile(r"([^\W\d_]+) (?=[A-ZÀ-Ý])")
_AFTER_A_FULL_NAME = re.compile(r"[A-ZÀ-Ý]\S+ [A-ZÀ-Ý]\S+( ([a-z]+))")
_FIELD_LABEL = re.compile(r"([^:\n]{1,30}):\s*")
_ELISION = re.compile(r"(?:[dl]|qu|dell|dall|all|nell|sull)['’](?=[A-ZÀ-Ý])")
_LAST_WORD = re.compile(r"\s(?:([a-zü]{1,5})|(?:sull|nell|all)['’][a-z]+)$")
# A lone small letter, a count or a year. Other numbers may be postcodes.
_NO_NAME = re.compile(r"[a-z]|\d\d?|(?:19|20)\d\ds?")
_GREETINGS = frozenset({"hi", "hello", "hey", "dear", "thanks", "hallo", "bonjour", "ciao"})
_HONOURS = re.compile(r",? (?:Esq|Ph\.?D|M\.D|MD|MBA|LL\.?M|QC|KC)$")


def legal_form_pattern() -> str:
    """Matches any legal form, with or without its full stops."""
    forms = sorted(listed("legal_forms"), key=len, reverse=True)
    spelt = (form.rstrip(".").replace(" ", r"\.? ?").replace(".", "\0") for form in forms)
    return "|".join(form.replace("\\\0", r"\.").replace("\0", r"\.?") for form in spelt)


@cache
def _legal_form() -> re.Pattern[str]:
    return re.compile(rf",?\s(?:{legal_form_pattern()})$")


def trim(text: str, find: Find) -> list[Find]:
    """The names in a find, which may be none. Finds of other types stay as they are."""
    if find.type not in NAMES:
        return [find]
    edges = [find.start]
    for gap in _BREAK.finditer(text, find.start, find.end):
        edges += gap.span()
    edges.append(find.end)
    spans = (_name(text, *span, find.type) for span in zip(edges[::2], edges[1::2], strict=True))
    return [find._replace(start=start, end=end) for start, end in spans if end > start]


def _name(text: str, start: int, end: int, entity_type: str) -> tuple[int, int]:
    for _ in range(8):  # "Herr Prof. Dr. med. ..." takes a round a word
        core = _CORE.search(text, start, end)
        if not core:
            return start, start
        start = _past_prefix(text, core.start(), core.end(), entity_type)
        end = _before_suffix(text, start, core.end(), entity_type)
        if (start, end) == core.span():
            break
    if end - start < 8 and _is_no_name(text[start:end]):
        return start, start
    if text.startswith(")", end) and text.count("(", start, end) > text.count(")", start, end):
        end += 1
    return start, end


def _past_prefix(text: str, start: int, end: int, entity_type: str) -> int:
    if (label := _FIELD_LABEL.match(text, start, end)) and spelling(label[1]) in words("labels"):
        return label.end()
    if (first := _FIRST_WORD.match(text, start, end)) and _is_function_word(first[1]):
        return first.end()
    if entity_type != "PERSON":
        elision = _ELISION.match(text, start, end)
        return elision.end() if elision else start
    if (verb := _BEFORE_A_NAME.match(text, start)) and spelling(verb[1]) in words("requests"):
        return min(verb.end(), end)
    if first:
        word = spelling(first[1])
        dotted = text[first.end(1)] == "." and word in words("dotted_titles")
        if dotted or word in words("titles") or word in _GREETINGS:
            return first.end()
    return start


def _before_suffix(text: str, start: int, end: int, entity_type: str) -> int:
    endings = [_POSSESSIVE, _legal_form() if entity_type == "ORGANIZATION" else _HONOURS]
    for ending in endings:
        if suffix := ending.search(text, max(start + 1, end - 24), end):
            return suffix.start()
    after = _AFTER_A_FULL_NAME.fullmatch(text, start, end) if entity_type == "PERSON" else None
    if after and is_common(after[2]):
        return after.start(1)
    last = _LAST_WORD.search(text, max(start, end - 24), end)
    return last.start() if last and (last[1] is None or _is_function_word(last[1])) else end


def _is_function_word(word: str) -> bool:
    return word.islower() and spelling(word) in words("function_words")


def _is_no_name(value: str) -> bool:
    return bool(_NO_NAME.fullmatch(value)) or value == "The" or _is_function_word(value)
