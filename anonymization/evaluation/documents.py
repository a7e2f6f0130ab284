"""A labelled text, as the readers give it and the scoring takes it."""

from collections.abc import Mapping
from typing import NamedTuple, Self

MAX_CHARACTERS = 1_000_000
UNKNOWN_LANGUAGE = "und"
_MAX_LAYERS = 20  # labels may nest, but scoring costs the sum of their lengths


class Label(NamedTuple):
    """A half-open span of code points that is known to hold a value of some type."""

    start: int
    end: int
    type: str
    must_mask: bool = True  # false for `"mask": "none"`, such as a court's own name
    scored: bool = True  # false for a label such as DATE, which only keeps words from being plain


class Document(NamedTuple):
    name: str
    language: str
    text: str
    labels: tuple[Label, ...] | None  # None until somebody has labelled the text

    def check_labels(self) -> None:
        """Raises ValueError, naming the cause."""
        labels = self.labels or ()
        for label in labels:
            where = f"The span from {label.start} to {label.end}"
            if not 0 <= label.start < label.end:
                raise ValueError(f"{where} must start at 0 or later, and end after that.")
            if label.end > len(self.text):
                raise ValueError(
                    f"{where} ends after the text, which has {len(self.text)} characters."
                    " Offsets count code points, not bytes."
                )
            if not label.type:
                raise ValueError(f"{where} has no type.")
        if sum(label.end - label.start for label in labels) > _MAX_LAYERS * len(self.text):
            raise ValueError(f"The spans cover the text more than {_MAX_LAYERS} times over.")

    def with_types(self, types: Mapping[str, str | None]) -> Self:
        """The file's own labels turned into our types. One that maps to None is not scored."""
        if self.labels is None:
            return self
        labels = (
            label._replace(type=ours)
            if (ours := types.get(label.type))
            else label._replace(scored=False)
            for label in self.labels
        )
        return self._replace(labels=tuple(sorted(set(labels))))
