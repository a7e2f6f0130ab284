"""Cuts texts into blocks that bound memory, and blocks into the windows that the network reads."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from anonymization.engine.tagger.encoding import TYPES, Encoder

# Outside, one per type, and whether a name begins at this word.
OUTPUTS = len(TYPES) + 2
BLOCK_CHARACTERS, BLOCK_MARGIN = 8000, 120
WINDOW_PIECES, WINDOW_MARGIN = 126, 8
BATCH_PIECES = 256


class Block:
    """A stretch of one text, encoded with a margin, and room for the network's outputs."""

    def __init__(self, text: str, start: int, encoder: Encoder) -> None:
        self.text = text
        self.offset = max(0, start - BLOCK_MARGIN)
        end = min(len(text), start + BLOCK_CHARACTERS)
        self.size = end - start
        self.encoded = encoded = encoder.encode(text[self.offset : end + BLOCK_MARGIN])
        self.words = slice(
            encoded.ends.searchsorted(start - self.offset, side="right"),
            encoded.starts.searchsorted(end - self.offset),
        )
        self.outputs: NDArray[np.float32] = np.empty((len(encoded.ids), OUTPUTS), np.float32)

    def windows(self) -> Iterator["Window"]:
        own = self.encoded.first_piece[self.words]
        if not len(own):
            return
        total = len(self.outputs)
        first, last = int(own[0]), int(own[-1]) + 1
        inner = WINDOW_PIECES - 2 * WINDOW_MARGIN
        count = 1 if total <= WINDOW_PIECES else -(-(last - first) // inner)
        for index in range(count):
            start, end = (first + (last - first) * i // count for i in (index, index + 1))
            read = slice(max(0, start - WINDOW_MARGIN), min(total, end + WINDOW_MARGIN))
            yield Window(self, read, slice(start, end))


class Window(NamedTuple):
    """The pieces that the network reads, and among them those whose outputs are kept."""

    block: Block
    read: slice
    kept: slice

    @property
    def length(self) -> int:
        """With the opening and closing piece."""
        return int(self.read.stop - self.read.start + 2)


def rounds_of(texts: Iterable[str], encoder: Encoder) -> Iterator[list[Block]]:
    """The texts' blocks in order, about a full block's worth at a time."""
    blocks: list[Block] = []
    size = 0
    for text in texts:
        for start in range(0, len(text), BLOCK_CHARACTERS):
            blocks.append(Block(text, start, encoder))
            size += blocks[-1].size + 10
            if size >= BLOCK_CHARACTERS:
                yield blocks
                blocks, size = [], 0
    if blocks:
        yield blocks


def batches_of(blocks: list[Block]) -> Iterator[list[Window]]:
    """Only windows of one length share a batch, so none is padded or swayed by another."""
    by_length: dict[int, list[Window]] = {}
    for block in blocks:
        for window in block.windows():
            by_length.setdefault(window.length, []).append(window)
    for length, windows in by_length.items():
        size = BATCH_PIECES // length
        yield from (windows[first : first + size] for first in range(0, len(windows), size))
