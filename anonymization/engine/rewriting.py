"""Replacing parts of a text, and finding the way back to the original's offsets."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

Span = tuple[int, int]
Edit = tuple[int, int, str]  # start, end, new text; a list of them is in order and disjoint


def splice(text: str, edits: Iterable[Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, new in edits:
        pieces += (text[position:start], new)
        position = end
    return "".join([*pieces, text[position:]]) if pieces else text


class Rewritten:
    """An edited copy of a text, which may itself be the copy that `after` made."""

    __slots__ = ("_after", "_edits", "_ends", "_starts", "text")

    def __init__(
        self, original: str, edits: Iterable[Edit] = (), after: "Rewritten | None" = None
    ) -> None:
        self._after = after
        self._edits = list(edits)
        self._starts: list[int] = []
        self._ends: list[int] = []
        shift = 0
        for start, end, new in self._edits:
            self._starts.append(start + shift)
            shift += len(new) - (end - start)
            self._ends.append(end + shift)
        self.text = splice(original, self._edits)

    def edited_spans(self) -> list[Span]:
        """Where each edit's new text lies in the copy."""
        return list(zip(self._starts, self._ends, strict=True))

    def original_span(self, start: int, end: int) -> Span:
        """The span of the original that covers this span of the copy."""
        if (index := bisect_right(self._starts, start) - 1) >= 0:
            old_start, old_end, _ = self._edits[index]
            start = old_start if start < self._ends[index] else old_end + start - self._ends[index]
        if (index := bisect_left(self._starts, end) - 1) >= 0:
            end = self._edits[index][1] + max(0, end - self._ends[index])
        return self._after.original_span(start, end) if self._after else (start, end)


class Spans:
    """Disjoint spans in order, for asking what overlaps them."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._spans = sorted(spans)
        self._ends = [end for _, end in self._spans]

    def __bool__(self) -> bool:
        return bool(self._spans)

    def overlap(self, start: int, end: int) -> bool:
        index = bisect_right(self._ends, start)
        return index < len(self._spans) and self._spans[index][0] < end

    def outside(self, start: int, end: int) -> list[Span]:
        """The parts of a span that none of these covers."""
        parts = []
        for index in range(bisect_right(self._ends, start), len(self._spans)):
            left, right = self._spans[index]
            if left >= end:
                break
            if start < left:
                parts.append((start, left))
            start = right
        return [*parts, (start, end)] if start < end else parts


def union(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
