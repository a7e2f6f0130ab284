"""What some files hold, seen before anything is imported or scored. Imports no Django."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from anonymization.evaluation.documents import Document
from anonymization.evaluation.labels import TYPE_NAME, TYPE_NAME_RULE, label_name, suggested_type
from anonymization.evaluation.readers.problems import Note, refusal

MAX_DOCUMENTS = 500_000
MAX_TOTAL_CHARACTERS = 100_000_000
MAX_LABELS = 200
MAX_LANGUAGES = 50
_EXAMPLES = 3


@dataclass
class Preview:
    documents: int = 0
    unlabelled: int = 0
    characters: int = 0
    languages: dict[str, int] = field(default_factory=dict)
    labels: dict[str, int] = field(default_factory=dict)
    examples: dict[str, list[str]] = field(default_factory=dict, repr=False)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def counting(self, items: Iterable[Document | Note]) -> Iterator[Document]:
        for item in items:
            if isinstance(item, Note):
                self.notes.append(item.text)
            else:
                self._count(item)
                yield item

    def types(self, choices: Mapping[str, str | None]) -> dict[str, str | None]:
        """Each label's type: the one chosen, or else the suggested one. Raises ValueError."""
        types = {label: suggested_type(label) for label in self.labels}
        for typed, choice in choices.items():
            if (label := label_name(typed)) not in types:
                known = ", ".join(sorted(types)) or "none"
                raise ValueError(f"There is no label {label}. The labels are: {known}.")
            types[label] = label_name(choice or "") or None
        if not all(TYPE_NAME.fullmatch(name) for name in types.values() if name):
            raise ValueError(TYPE_NAME_RULE)
        return types

    def _count(self, document: Document) -> None:
        self.documents += 1
        self.unlabelled += document.labels is None
        self.characters += len(document.text)
        self.languages[document.language] = self.languages.get(document.language, 0) + 1
        for label in document.labels or ():
            self.labels[label.type] = self.labels.get(label.type, 0) + 1
            if len(examples := self.examples.setdefault(label.type, [])) < _EXAMPLES:
                value = document.text[label.start : label.end][:60]
                examples += [] if value in examples else [value]
        for count, limit, what in (
            (self.documents, MAX_DOCUMENTS, "documents"),
            (self.characters, MAX_TOTAL_CHARACTERS, "characters"),
            (len(self.labels), MAX_LABELS, "different labels"),
            (len(self.languages), MAX_LANGUAGES, "languages"),
        ):
            if count > limit:
                raise refusal(f"There are more than {limit:,} {what}.")
