"""One piece of a request's text, with what is known about it beforehand."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from anonymization.engine.finds import Find
from anonymization.engine.rewriting import Span


class Passage(NamedTuple):
    text: str
    context: str = ""  # words that tell what the text is, such as its JSON key
    added: tuple[Find, ...] = ()  # finds on top of the detector's
    dropped: tuple[Span, ...] = ()  # spans in which a person has ruled out any find
    # The provider has provably seen this text with only `added` replaced, so nothing else is.
    settled: bool = False
    # How the provider spelt the placeholder at an offset, where it did not keep to ours.
    spellings: Mapping[int, str] = MappingProxyType({})
    signed: bool = False  # placeholders in it are the provider's own words, not literals
    is_key: bool = False  # a JSON key or a tool's name: most are a programmer's words
    is_number: bool = False  # a JSON number, which masking turns into a string
    of_tool: bool = False  # a key that a tool's author chose, not one from anybody's data
    bare: bool = False  # a name that must stay an identifier, so placeholders lose their brackets
