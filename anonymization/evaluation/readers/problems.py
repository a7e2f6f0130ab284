"""Why a file cannot be imported. No message quotes a document."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from anonymization.evaluation.documents import Document


class Problem(NamedTuple):
    place: str  # such as "line 12"; empty when it is the whole file
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause


class Note(NamedTuple):
    """Something in a good file that was left out."""

    text: str


class CorpusError(ValueError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = list(problems)
        super().__init__("\n".join(map(str, problems)))


# A reader goes on after a bad line, so that one attempt shows several of them.
Reading = Iterator[Document | Problem | Note]


def refusal(cause: str, place: str = "") -> CorpusError:
    return CorpusError([Problem(place, cause)])
