"""Cuts text into the words and pieces that the network reads, in training and at run time alike."""

from dataclasses import dataclass
from enum import IntEnum
from itertools import chain
from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from anonymization.engine.tagger.lexicon import TRAITS, Lexicon

TYPES = ("PERSON", "ORGANIZATION", "LOCATION")
OPEN, CLOSE, UNKNOWN = 0, 2, 3
SHAPE, GAP, LENGTH, PLACE = range(4)
FEATURES = 4 + TRAITS
MAX_PIECES = 5
FURTHER_PIECE = 11  # PLACE is a word's count of pieces at its first, then this plus 1, 2, ...

# Every character belongs to one match, and no word is longer than 40 characters.
WORD = regex.compile(
    r"""[[\s\x1c-\x1f]--\n]*+(?:
        \p{Lu}?[\p{Ll}\p{M}]{1,39}
      | (?:\p{Lu}\p{M}{0,3}){1,24}(?![\p{Ll}\p{M}])
      | \d{1,40}
      | \n(?:[^\S\n]{0,2}\n){0,12}
      | [\p{Han}\p{Hiragana}\p{Katakana}]
      | \p{Lo}[\p{Lo}\p{M}--[\p{Han}\p{Hiragana}\p{Katakana}]]{0,15}
      | [-=_.*\#~─]{2,40}
      | \S
      | \Z
    )""",
    regex.VERBOSE | regex.VERSION1,
)


class Shape(IntEnum):
    """A word's form. Those below MARK are made of letters or digits."""

    LOWER = 1
    TITLE = 3
    UPPER = 5
    CASELESS = 7
    DIGITS = 9
    MARK = 11
    LINE_BREAK = 13
    BLANK_LINE = 15


@dataclass(frozen=True)
class Encoded:
    """`starts`, `ends` and `first_piece` have a row per word, `ids` and `features` per piece."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    first_piece: NDArray[np.int64]
    ids: NDArray[np.int32]
    features: NDArray[np.uint8]


def shape_of(word: str) -> Shape:
    first = word[0]
    if first.islower():
        return Shape.LOWER
    if first.isupper():
        return Shape.UPPER if word.isupper() else Shape.TITLE
    if first.isalpha():
        return Shape.CASELESS
    if first.isdigit():
        return Shape.DIGITS
    if first == "\n":
        return Shape.LINE_BREAK if len(word) == 1 else Shape.BLANK_LINE
    return Shape.MARK


class Encoder:
    def __init__(self, vocabulary: Path, lexicon: Lexicon) -> None:
        self._pieces = SentencePieceProcessor(model_file=str(vocabulary))
        self._lexicon = lexicon

    def encode(self, text: str) -> Encoded:
        """Each distinct word is worked out once. Nothing of the text is kept between calls."""
        matches = WORD.findall(text, concurrent=False)
        while matches and not _bare(matches[-1]):
            matches.pop()
        rows: dict[str, int] = {}
        row = np.array([rows.setdefault(match, len(rows)) for match in matches], dtype=np.int64)
        words = [_bare(match) for match in rows]
        shapes = [shape_of(word) for word in words]
        # In one call: each gives up the interpreter lock, and has to queue to get it back.
        found = self._pieces.encode(list(map(_as_read, words, shapes)), num_threads=1)
        pieces = list(map(_piece_ids, found, shapes))
        widths, lengths, counts = (
            np.fromiter(map(len, items), np.int64, len(rows)) for items in (rows, words, pieces)
        )
        features = np.zeros((len(rows), FEATURES), dtype=np.uint8)
        features[:, SHAPE] = shapes
        features[:, GAP] = 5 * np.minimum(widths - lengths, 3)
        features[[match[0] == "\t" for match in rows], GAP] = 15
        features[features[:, SHAPE] >= Shape.LINE_BREAK, GAP] = 0
        features[:, LENGTH] = np.minimum(lengths, 15)
        features[:, FEATURES - TRAITS :] = self._lexicon.traits(words)

        ends = np.cumsum(widths[row])
        first_piece = np.cumsum(counts[row]) - counts[row]
        piece_row = np.repeat(row, counts[row])
        place = np.arange(len(piece_row)) - np.repeat(first_piece, counts[row])
        ids = np.fromiter(chain.from_iterable(pieces), np.int32)
        features = features[piece_row]
        features[:, PLACE] = np.where(place, FURTHER_PIECE + place, counts[piece_row])
        ids = ids[(np.cumsum(counts) - counts)[piece_row] + place]
        return Encoded(ends - lengths[row], ends, first_piece, ids, features)


def _as_read(word: str, shape: Shape) -> bytes:
    if shape == Shape.UPPER and len(word) > 3:
        word = word.title()  # Capitals fall apart into single letters; the shape keeps the case.
    elif shape == Shape.DIGITS and len(word) > 2 and not _is_year(word):
        word = "500"
    return word.encode(errors="replace")


def _piece_ids(found: list[int], shape: Shape) -> list[int]:
    if shape >= Shape.LINE_BREAK:
        return [CLOSE]
    if shape == Shape.MARK:
        found = found[-1:]
    elif len(found) > MAX_PIECES:
        found = found[: MAX_PIECES - 2] + found[-2:]
    # The embedding table has one more leading entry than the vocabulary file.
    return [piece + 1 if piece else UNKNOWN for piece in found] or [UNKNOWN]


def _bare(match: str) -> str:
    return match[match.index("\n") :] if match.endswith("\n") else match.lstrip()


def _is_year(digits: str) -> bool:
    return len(digits) == 4 and "1900" <= digits <= "2030"
