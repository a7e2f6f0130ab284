"""Turns the network's outputs for single words into whole names."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from anonymization.engine.tagger.encoding import SHAPE, TYPES, Shape
from anonymization.engine.tagger.windows import Block

DEFAULT_THRESHOLD, LOWEST_SCORE = 0.4, 0.1
# A word this likely joins the name beside it, though it would not be masked alone.
JOINING_SCORE = 0.3
# Allow lists clear places and products but never persons, so doubt goes to the person.
PERSON_WEIGHT = 2.0
# Scripts that are written without spaces have no word to complete.
LETTER = r"[\p{L}\p{M}\p{N}--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"
REST_OF_WORD = regex.compile(rf"(?V1)(?<={LETTER}){LETTER}{{1,40}}+(?!{LETTER})")


class Tag(NamedTuple):
    start: int
    end: int
    type: str
    score: float


class Word(NamedTuple):
    start: int
    end: int
    shape: int
    begins: bool
    score: float
    chances: list[float]


class Names:
    """Collects one text's tags from its blocks, which must come in order."""

    def __init__(self, text: str, operating_points: NDArray[np.float32]) -> None:
        self._text, self._operating_points = text, operating_points
        self._tags: list[Tag] = []
        self._run: list[Word] = []

    def read(self, block: Block) -> None:
        for word in _likely_words(block, self._operating_points):
            if self._run and not self._continues(self._run[-1], word):
                self._close()
            self._run.append(word)

    def tags(self) -> list[Tag]:
        self._close()
        return self._tags

    def _continues(self, last: Word, word: Word) -> bool:
        return (
            not word.begins
            and (last.score >= JOINING_SCORE) == (word.score >= JOINING_SCORE)
            and (word.start <= last.end or self._text[last.end : word.start].isspace())
            and "\n" not in self._text[last.end : word.start]
        )

    def _close(self) -> None:
        words = [word for word in self._run if word.shape < Shape.MARK]
        self._run = []
        if not words:
            return
        chances = [math.fsum(column) for column in zip(*(w.chances for w in words), strict=True)]
        chances[0] *= PERSON_WEIGHT
        after = REST_OF_WORD.match(self._text, words[-1].end, concurrent=False)
        self._add(
            Tag(
                _word_start(self._text, words[0].start),
                after.end() if after else words[-1].end,
                TYPES[chances.index(max(chances))],
                round(max(word.score for word in words), 3),
            )
        )

    def _add(self, tag: Tag) -> None:
        """Two tags in one word, as in "AnnaKeller", become one."""
        if self._tags and tag.start < self._tags[-1].end:
            last = self._tags.pop()
            surer = max(last, tag, key=lambda one: one.score)
            tag = surer._replace(start=min(last.start, tag.start), end=max(last.end, tag.end))
        self._tags.append(tag)


def _word_start(text: str, start: int) -> int:
    before = text[max(0, start - 41) : start + 1][::-1]
    rest = REST_OF_WORD.match(before, 1, concurrent=False)
    return start - len(rest[0]) if rest else start


def _likely_words(block: Block, operating_points: NDArray[np.float32]) -> Iterator[Word]:
    encoded = block.encoded
    pieces = encoded.first_piece[block.words]
    outputs = block.outputs[pieces]
    if not np.isfinite(outputs).all():
        raise ArithmeticError("The tagger's network gave no number for a word.")
    odds = np.exp(np.minimum(outputs[:, 1:-1] - outputs[:, :1], 50))
    # Multiplying the odds keeps their order, and puts each operating point at the threshold.
    shifted = odds @ (_odds(DEFAULT_THRESHOLD) / _odds(operating_points))
    shapes = encoded.features[pieces, SHAPE]
    # A name goes on over a line break only where the network holds that more likely than not.
    likely = np.where(shapes < Shape.LINE_BREAK, shifted >= _odds(LOWEST_SCORE), odds.sum(1) > 1)
    (rows,) = np.nonzero(likely & (shapes != Shape.BLANK_LINE))
    if not len(rows):
        return iter(())
    columns = (
        encoded.starts[block.words][rows] + block.offset,
        encoded.ends[block.words][rows] + block.offset,
        shapes[rows],
        outputs[rows, -1] > 0,
        shifted[rows] / (1 + shifted[rows]),
        odds[rows] / (1 + odds[rows].sum(1, keepdims=True)),
    )
    return map(Word, *(column.tolist() for column in columns))


def _odds(chance: float | NDArray[np.float32]) -> float | NDArray[np.float32]:
    return chance / (1 - chance)
