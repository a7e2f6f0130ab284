"""Replacing parts of a text, and finding the way back to the original's offsets."""

from array import array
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
    """An edited copy of a text, which may itself be the copy that `after` made.

    It keeps offsets only, packed: neither the edits nor the earlier copies.
    """

    __slots__ = ("_earlier", "_offsets", "text")

    def __init__(
        self, original: str, edits: Iterable[Edit] = (), after: "Rewritten | None" = None
    ) -> None:
        edits = list(edits)
        self.text = splice(original, edits)
        self._offsets = _Offsets(edits) if edits else _UNMOVED
        self._earlier: tuple[_Offsets, ...] = (after._offsets, *after._earlier) if after else ()

    def edited_spans(self) -> list[Span]:
        """Where each edit's new text lies in the copy."""
        return list(zip(self._offsets.starts, self._offsets.ends, strict=True))

    def original_span(self, start: int, end: int) -> Span:
        """The span of the original that covers this span of the copy."""
        span = self._offsets.back(start, end)
        for offsets in self._earlier:
            span = offsets.back(*span)
        return span


class _Offsets:
    __slots__ = ("_old_ends", "_old_starts", "ends", "starts")

    def __init__(self, edits: list[Edit]) -> None:
        self.starts, self.ends = array("i"), array("i")
        self._old_starts, self._old_ends = array("i"), array("i")
        shift = 0
        for start, end, new in edits:
            self._old_starts.append(start)
            self._old_ends.append(end)
            self.starts.append(start + shift)
            shift += len(new) - (end - start)
            self.ends.append(end + shift)

    def back(self, start: int, end: int) -> Span:
        if (index := bisect_right(self.starts, start) - 1) >= 0:
            past = start - self.ends[index]
            start = self._old_starts[index] if past < 0 else self._old_ends[index] + past
        if (index := bisect_left(self.starts, end) - 1) >= 0:
            end = self._old_ends[index] + max(0, end - self.ends[index])
        return start, end


_UNMOVED = _Offsets([])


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
