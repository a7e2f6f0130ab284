"""Counts that add up across documents, batches and workers, and the rates that they give."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import sqrt
from typing import Any, NamedTuple, Self

# Subjects beside the types (PERSON) and their groups (persons).
ALL = "all"
PLAIN_WORDS = "plain words"
DOCUMENTS = "documents"

_Z_95 = 1.959964


class Rate(NamedTuple):
    """A fraction with its 95% confidence interval."""

    value: float
    low: float
    high: float
    count: int  # type: ignore[assignment]  # hides the method of tuples
    of: int


class Tally(Counter[tuple[str, str, str]]):
    """Whole numbers by language, subject and measure. Add one to another with `update`."""

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[Any]]) -> Self:
        return cls({(language, subject, measure): n for language, subject, measure, n in rows})

    def rows(self) -> list[list[str | int]]:
        return [[*key, count] for key, count in sorted(self.items()) if count]

    def languages(self) -> list[str]:
        return sorted({language for language, _, _ in self})

    def only(self, language: str) -> Self:
        return type(self)({key: count for key, count in self.items() if key[0] == language})

    def by_subject(self) -> defaultdict[str, Counter[str]]:
        """Each subject's counts by measure, over all languages."""
        sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for (_, subject, measure), count in self.items():
            sums[subject][measure] += count
        return sums

    def add_trials(
        self, language: str, subject: str, hits: int, trials: int, distinct: int
    ) -> None:
        """One document's part in a rate, with the products that its interval needs."""
        counts = {
            "hits": hits,
            "trials": trials,
            "distinct": distinct,
            "clusters": int(trials > 0),
            "hits*hits": hits * hits,
            "hits*trials": hits * trials,
            "trials*trials": trials * trials,
        }
        for measure, count in counts.items():
            self[language, subject, measure] += count

    def rate(self, subject: str) -> Rate | None:
        return rate_of(self.by_subject()[subject])


def rate_of(sums: Counter[str]) -> Rate | None:
    """Of a subject that was counted with `add_trials`."""
    return wilson(sums["hits"], sums["trials"], _effective_trials(sums))


def wilson(count: int, of: int, effective: float | None = None) -> Rate | None:
    """Wilson's interval, on `effective` independent trials where those are fewer than `of`."""
    if not of:
        return None
    value, widening = count / of, _Z_95**2 / (effective or of)
    middle = (value + widening / 2) / (1 + widening)
    margin = sqrt(widening * value * (1 - value) + widening**2 / 4) / (1 + widening)
    low = middle - margin if count else 0.0
    high = middle + margin if count < of else 1.0
    return Rate(value, low, high, count, of)


def _effective_trials(sums: Counter[str]) -> float:
    """Mentions in one document leak together, so they are worth fewer independent trials.

    This is the size of a simple sample with the variance that the rate has between documents,
    and never more than the number of distinct values.
    """
    hits, trials, clusters = sums["hits"], sums["trials"], sums["clusters"]
    spread = (
        sums["hits*hits"] * trials**2
        - 2 * sums["hits*trials"] * hits * trials
        + sums["trials*trials"] * hits**2
    )
    if clusters < 2 or not spread:
        return sums["distinct"]
    between_documents = hits * (trials - hits) * trials**2 * (clusters - 1) / (spread * clusters)
    return min(sums["distinct"], max(1.0, between_documents))
