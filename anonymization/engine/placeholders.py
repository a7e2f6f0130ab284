"""What a placeholder looks like: [TYPE_1], and [TYPE_1_B] for another spelling of the same."""

import re
from collections.abc import Collection, Iterator
from string import ascii_uppercase

INSTRUCTION = (
    "Tokens of the form [TYPE_N] stand for private values: copy each exactly as it is, brackets "
    "included, never translate or invent one, and read [TYPE_N_B] as another spelling of [TYPE_N]."
)

_NAME = (
    r"(?P<{0}>[{1}][{1}0-9]*+(?:\\?_[{1}][{1}0-9]*+)*+)"
    r"(?:(?:\\?_{2})[0-9][{1}0-9]*+(?:\\?_[{1}]++)?){3}"
)
# Also the ways in which models alter one: another case, Markdown escapes, no brackets.
ANY_FORM = re.compile(
    r"\\\[" + _NAME.format("escaped", "A-Za-z", "| ", "?") + r"\\\]"
    r"|\[" + _NAME.format("bracketed", "A-Za-z", "| ", "?") + r"\]"
    r"|(?<!\w)" + _NAME.format("bare", "A-Z", "", "") + r"(?!\w|\\_)",
    re.ASCII,
)
_EXACT = re.compile(r"\[((?:[A-Z][A-Z0-9]*+_)++)([0-9][A-Z0-9]{0,9})(?:_[A-Z]{1,4})?\]")


def placeholder(entity_type: str, number: int | str) -> str:
    return f"[{entity_type}_{number}]"


def spelling(base: str, index: int) -> str:
    """The placeholder for an entity's second (index 1), third, ... spelling."""
    letters = ""
    while index:
        index, digit = divmod(index, 26)
        letters = ascii_uppercase[digit] + letters
    return f"{base[:-1]}_{letters}]"


def base_of(token: str) -> str | None:
    """[PERSON_1] for [PERSON_1_B]. None for a stand-in."""
    match = _EXACT.fullmatch(token)
    return f"[{match[1]}{match[2]}]" if match else None


def canonical(form: str) -> str:
    """The placeholder that an altered form means."""
    return "[" + form.replace("\\", "").strip("[]").replace(" ", "_").upper() + "]"


def type_of(match: re.Match[str]) -> str:
    """The type that a match of ANY_FORM names."""
    return match[match.lastgroup or 0].replace("\\", "").upper()


def literals(text: str, types: Collection[str]) -> Iterator[re.Match[str]]:
    """Text that is exactly a placeholder of one of these types."""
    return (match for match in _EXACT.finditer(text) if match[1][:-1] in types)
