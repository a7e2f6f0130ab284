"""Turns labelled texts into batches of windows of nearly one length."""

import random
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from anonymization.engine.tagger.encoding import (
    CLOSE,
    FEATURES,
    FURTHER_PIECE,
    OPEN,
    PLACE,
    Encoder,
)
from anonymization.engine.tagger.lexicon import TRAITS
from anonymization.training.examples import Example, Label, text_of

ID, LABEL, BEGINS = range(FEATURES, FEATURES + 3)
LONGEST = 126
BATCH_PIECES = 1536
POOL_PIECES = 120_000
FORGOTTEN_NAMES = 0.1

# A row per piece: its features, then ID, LABEL (0: none) and BEGINS (-1: not known).
Window = NDArray[np.int32]


class Batch(NamedTuple):
    rows: NDArray[np.int32]
    lengths: NDArray[np.int64]


def windows_of(example: Example, encoder: Encoder, rng: random.Random) -> Iterator[Window]:
    encoded = encoder.encode(text_of(example))
    ends = np.cumsum([len(stretch.text) for stretch in example])
    stretch = np.searchsorted(ends, encoded.starts, side="right")
    labels = np.array([int(stretch.label) for stretch in example])[stretch]
    begins = np.diff(stretch, prepend=-1) != 0
    rows = np.zeros((len(encoded.ids), FEATURES + 3), dtype=np.int32)
    rows[:, :FEATURES], rows[:, ID], rows[:, BEGINS] = encoded.features, encoded.ids, -1
    rows[encoded.first_piece, LABEL] = np.where(labels == Label.ANY, 0, labels)
    rows[encoded.first_piece, BEGINS] = np.where(labels & Label.OUTSIDE, -1, begins)
    # Real names are often missing from the lexicon, and generated ones seldom are.
    forgotten = np.array([rng.random() < FORGOTTEN_NAMES for _ in example])[stretch]
    forgotten &= labels & Label.OUTSIDE == 0
    counts = np.diff(encoded.first_piece, append=len(rows))
    rows[np.repeat(forgotten, counts), FEATURES - TRAITS : FEATURES] = 0
    parts = -(-len(rows) // LONGEST)
    for window in np.array_split(rows, parts) if parts else ():
        if parts > 1 and window[0, PLACE] > FURTHER_PIECE:
            window = window[np.argmax(window[:, PLACE] < FURTHER_PIECE) :]
        yield window


def stacked(windows: list[Window]) -> Batch:
    lengths = np.array([len(window) + 2 for window in windows])
    # Few distinct shapes keep the matrix library's compiled kernels in its cache.
    rows = np.zeros((len(windows), _padded(lengths.max()), FEATURES + 3), dtype=np.int32)
    rows[:, :, ID], rows[:, :, BEGINS] = CLOSE, -1
    rows[:, 0, ID] = OPEN
    for row, window in zip(rows, windows, strict=True):
        row[1 : len(window) + 1] = window
    return Batch(rows, lengths)


def batches_of(
    examples: Iterable[Example], encoder: Encoder, rng: random.Random
) -> Iterator[Batch]:
    by_width: dict[int, list[Window]] = {}
    pool: list[Window] = []
    pieces = 0
    for example in examples:
        windows = list(windows_of(example, encoder, rng))
        pool += windows
        pieces += sum(map(len, windows))
        if pieces < POOL_PIECES:
            continue
        rng.shuffle(pool)
        for window in pool:
            width = _padded(len(window) + 2)
            by_width.setdefault(width, []).append(window)
            if len(by_width[width]) == BATCH_PIECES // width:
                yield stacked(by_width.pop(width))
        pool, pieces = [], 0


def _padded(length: int) -> int:
    step = 4 if length <= 32 else 8
    return -(-int(length) // step) * step
