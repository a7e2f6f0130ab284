"""Names that went out without their placeholders' brackets, as providers demand of a schema.

In a tool's arguments such a placeholder would be left alone like a variable, so where a whole JSON
string is one of these names, it gets its brackets back before it is restored.
"""

import re
from collections.abc import Sequence
from typing import Any

from allonym.relay.body import parse_exactly
from allonym.relay.fields import SCHEMA_REFERENCES
from anonymization.engine import json_text
from anonymization.engine.document import dumps
from anonymization.engine.engine import Masked
from anonymization.engine.passages import Passage
from anonymization.engine.rewriting import splice


class BareNames:
    def __init__(self, bracketed: dict[str, str] | None = None) -> None:
        self._strings = {_quoted(old): _quoted(new) for old, new in (bracketed or {}).items()}
        self._pattern = re.compile("|".join(map(re.escape, self._strings)))

    @classmethod
    def of(cls, passages: Sequence[Passage], masked: Masked) -> "BareNames":
        bracketed = {}
        for passage, text, found in zip(passages, masked.texts, masked.replacements, strict=True):
            edits = [(f.start, f.end, f"[{new}]") for f, new in found] if passage.bare else []
            if edits and all(new in masked.mapping.issued for _, _, new in edits):
                for prefix in "", *SCHEMA_REFERENCES:
                    bracketed[prefix + text] = prefix + splice(passage.text, edits)
        return cls(bracketed)

    def in_text(self, text: str) -> str:
        return self._pattern.sub(lambda m: self._strings[m[0]], text) if self._strings else text

    def in_value(self, value: Any) -> Any:
        if not self._strings:
            return value
        return parse_exactly(self.in_text(dumps(value).decode()).encode())

    def in_fragment(self, text: str) -> tuple[str, str]:
        """What is decided of unfinished JSON, and the rest, which may yet become a name."""
        text = self.in_text(text)
        start = text.rfind('"') if self._strings else -1
        if start >= 0 and any(string.startswith(text[start:]) for string in self._strings):
            return text[:start], text[start:]
        return text, ""


def _quoted(name: str) -> str:
    return f'"{json_text.escape(name)}"'
