from collections.abc import Collection

from anonymization.engine.entity_types import NAMES
from anonymization.engine.finds import Find
from anonymization.engine.vocabulary import spelling, words


def cleared(text: str, find: Find, presets: Collection[str]) -> bool:
    value = spelling(text[find.start : find.end])
    return "labels" in presets and find.type in NAMES and value in words("labels")
