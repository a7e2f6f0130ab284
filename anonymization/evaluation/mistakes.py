"""A run's misses and false finds: grouped by value, in context, and beside another run's."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from django.db.models import Count, Exists, F, Min, OuterRef, QuerySet, Value

from anonymization.evaluation.models import Mistake, Run, StoredDocument
from anonymization.evaluation.storage import open_document

_CONTEXT_CHARACTERS = 70


class Example(NamedTuple):
    mistake: Mistake
    times: int  # how often the run made it on this value
    document: str  # its name
    before: str
    value: str
    after: str


class Changes(NamedTuple):
    closed_leaks: QuerySet[Mistake]
    new_leaks: QuerySet[Mistake]
    gone_false_finds: QuerySet[Mistake]
    new_false_finds: QuerySet[Mistake]


def by_value(mistakes: QuerySet[Mistake]) -> QuerySet[Mistake, Any]:
    """The id of one mistake on each value, and how many there are: the most frequent first."""
    groups = mistakes.values("kind", "digest").annotate(one=Min("id"), times=Count("id"))
    return groups.order_by("-times", "one")


def each(mistakes: QuerySet[Mistake]) -> QuerySet[Mistake, Any]:
    """As `by_value`, but with a row for every mistake."""
    return mistakes.order_by("document", "start").values(one=F("id"), times=Value(1))


def in_context(rows: Iterable[Mapping[str, Any]]) -> list[Example]:
    times = {row["one"]: row["times"] for row in rows}
    mistakes = Mistake.objects.in_bulk(times)
    holders = StoredDocument.objects.filter(pk__in={m.document_id for m in mistakes.values()})
    documents = {row.pk: open_document(row) for row in holders.prefetch_related("upload")}
    examples = []
    for mistake in filter(None, map(mistakes.get, times)):
        name, _, text, _ = documents[mistake.document_id]
        start, end = mistake.start, mistake.end
        left, right = max(0, start - _CONTEXT_CHARACTERS), end + _CONTEXT_CHARACTERS
        before = "…" * (left > 0) + text[left:start]
        after = text[end:right] + "…" * (right < len(text))
        examples.append(Example(mistake, times[mistake.pk], name, before, text[start:end], after))
    return examples


def changes(before: Run, after: Run) -> Changes:
    miss, false_find = Mistake.Kind.MISS, Mistake.Kind.FALSE_FIND
    return Changes(
        closed_leaks=_only_in(before, after, miss),
        new_leaks=_only_in(after, before, miss),
        gone_false_finds=_only_in(before, after, false_find),
        new_false_finds=_only_in(after, before, false_find),
    )


def _only_in(run: Run, other: Run, kind: str) -> QuerySet[Mistake]:
    place = {name: OuterRef(name) for name in ("document", "start", "end")}
    return run.mistakes.filter(~Exists(other.mistakes.filter(kind=kind, **place)), kind=kind)
