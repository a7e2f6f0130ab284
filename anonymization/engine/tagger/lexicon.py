"""What large vocabularies know of a word: how it is usually cased, and what kind of name it is."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

TRAITS = 12


def lexicon_keys(words: Sequence[str]) -> NDArray[np.uint32]:
    hashes = [zlib.crc32(word.lower().encode(errors="replace")) for word in words]
    return np.array(hashes, dtype=np.uint32)


@dataclass(frozen=True)
class Lexicon:
    """Sorted word hashes, each with TRAITS values from 0 to 15, two to a byte."""

    keys: NDArray[np.uint32]
    packed: NDArray[np.uint8]

    def traits(self, words: Sequence[str]) -> NDArray[np.uint8]:
        """A row per word; all zeros for a word that is not listed."""
        keys = lexicon_keys(words)
        rows = np.searchsorted(self.keys, keys) % len(self.keys)
        packed = self.packed[rows] * (self.keys[rows] == keys)[:, None]
        return np.concatenate([packed >> 4, packed & 15], axis=1, dtype=np.uint8)
